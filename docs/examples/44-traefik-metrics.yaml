# Error rate and latency of a Stack behind an HTTPRoute, as Traefik counts them.
# Traefik needs --metrics.prometheus.
# The first measures until its run ends, and the second five times.
apiVersion: zalando.org/v1
kind: StackAnalysisTemplate
metadata:
  name: traefik-error-rate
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
          (sum(rate(traefik_service_requests_total{service=~"{{namespace}}-{{args.service}}-http-[0-9]+@kubernetesgateway",code=~"5.."}[{{args.window}}])) or vector(0))
          / sum(rate(traefik_service_requests_total{service=~"{{namespace}}-{{args.service}}-http-[0-9]+@kubernetesgateway"}[{{args.window}}]))
      interval: 30s
      successCondition: result <= double(args.threshold)
      failureLimit: 1
---
apiVersion: zalando.org/v1
kind: StackAnalysisTemplate
metadata:
  name: traefik-latency
spec:
  args:
    # For an arm, pass "{{arms.NAME.service}}".
    - name: service
      value: "{{candidate.service}}"
    - name: quantile
      value: "0.95"
    # Traefik's buckets end at 0.1, 0.3, 1.2 and 5 by default. No quantile exceeds the last.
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
            sum by (le) (rate(traefik_service_request_duration_seconds_bucket{service=~"{{namespace}}-{{args.service}}-http-[0-9]+@kubernetesgateway"}[{{args.window}}])))
      interval: 1m
      count: 5
      successCondition: result <= double(args.seconds)
      failureLimit: 1
