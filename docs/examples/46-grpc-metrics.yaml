# Error rate and latency of a gRPC server, from the metrics of go-grpc-middleware
# with its histogram turned on. Prometheus must add the labels namespace and
# service, as it does for a ServiceMonitor. Health checks do not count, a
# caller's mistake such as NotFound is no error, and a stream has no latency.
# The first measures until its run ends, and the second five times.
apiVersion: zalando.org/v1
kind: StackAnalysisTemplate
metadata:
  name: grpc-error-rate
spec:
  args:
    # For an arm, pass "{{arms.NAME.service}}".
    - name: service
      value: "{{candidate.service}}"
    - name: threshold
      value: "0.01"
    # At least four of Prometheus's scrape intervals.
    - name: window
      value: 1m
  metrics:
    - name: error-rate
      prometheus:
        endpoint: main
        query: |
          (sum(rate(grpc_server_handled_total{namespace="{{namespace}}",service="{{args.service}}",grpc_service!="grpc.health.v1.Health",
            grpc_code=~"Unknown|DeadlineExceeded|Unimplemented|Internal|Unavailable|DataLoss"}[{{args.window}}])) or vector(0))
          / sum(rate(grpc_server_handled_total{namespace="{{namespace}}",service="{{args.service}}",grpc_service!="grpc.health.v1.Health"}[{{args.window}}]))
      interval: 30s
      successCondition: result <= double(args.threshold)
      failureLimit: 1
---
apiVersion: zalando.org/v1
kind: StackAnalysisTemplate
metadata:
  name: grpc-latency
spec:
  args:
    # For an arm, pass "{{arms.NAME.service}}".
    - name: service
      value: "{{candidate.service}}"
    - name: quantile
      value: "0.95"
    # Keep it below the largest bucket, 10 by default: no quantile exceeds that.
    - name: seconds
      value: "0.5"
    # At least four of Prometheus's scrape intervals.
    - name: window
      value: 1m
  metrics:
    - name: latency
      prometheus:
        endpoint: main
        query: |
          histogram_quantile({{args.quantile}},
            sum by (le) (rate(grpc_server_handling_seconds_bucket{namespace="{{namespace}}",service="{{args.service}}",grpc_service!="grpc.health.v1.Health",grpc_type="unary"}[{{args.window}}])))
      interval: 1m
      count: 5
      successCondition: result <= double(args.seconds)
      failureLimit: 1
