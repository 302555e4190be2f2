# Error rate and latency of a Stack, as the proxies of its callers count them in
# Istio's standard metrics. Those also see the requests that reach no pod.
# The first measures until its run ends, and the second five times.
apiVersion: zalando.org/v1
kind: StackAnalysisTemplate
metadata:
  name: istio-error-rate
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
          (sum(rate(istio_requests_total{reporter="source",destination_service_namespace="{{namespace}}",destination_service_name="{{args.service}}",response_code=~"5.."}[{{args.window}}])) or vector(0))
          / sum(rate(istio_requests_total{reporter="source",destination_service_namespace="{{namespace}}",destination_service_name="{{args.service}}"}[{{args.window}}]))
      interval: 30s
      successCondition: result <= double(args.threshold)
      failureLimit: 1
---
apiVersion: zalando.org/v1
kind: StackAnalysisTemplate
metadata:
  name: istio-latency
spec:
  args:
    # For an arm, pass "{{arms.NAME.service}}".
    - name: service
      value: "{{candidate.service}}"
    - name: quantile
      value: "0.95"
    # The query turns Istio's milliseconds into seconds.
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
            sum by (le) (rate(istio_request_duration_milliseconds_bucket{reporter="source",destination_service_namespace="{{namespace}}",destination_service_name="{{args.service}}"}[{{args.window}}]))) / 1000
      interval: 1m
      count: 5
      successCondition: result <= double(args.seconds)
      failureLimit: 1
