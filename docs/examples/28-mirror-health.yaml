# Fails when the candidate answers mirrored requests slowly, or not at all.
# Skipper needs -metrics-flavour=prometheus and -route-backend-metrics.
apiVersion: zalando.org/v1
kind: StackAnalysisTemplate
metadata:
  name: mirror-health
spec:
  args:
    - name: route
      value: "{{candidate.routeId}}"
    - name: seconds
      value: "0.5"
    - name: threshold
      value: "0.01"
    - name: window
      value: 1m
  metrics:
    - name: latency
      prometheus:
        endpoint: main
        query: |
          histogram_quantile(0.95,
            sum by (le) (rate(skipper_backend_duration_seconds_bucket{route=~"{{args.route}}"}[{{args.window}}])))
      interval: 1m
      count: 5
      successCondition: result <= double(args.seconds)
      failureLimit: 1
    - name: unanswered
      prometheus:
        endpoint: main
        # The share of requests that got no answer. Only the others have a duration.
        query: |
          (sum(rate(skipper_backend_error_total{route=~"{{args.route}}"}[{{args.window}}])) or vector(0))
          / ((sum(rate(skipper_backend_error_total{route=~"{{args.route}}"}[{{args.window}}])) or vector(0))
            + (sum(rate(skipper_backend_duration_seconds_count{route=~"{{args.route}}"}[{{args.window}}])) or vector(0)))
      interval: 1m
      count: 5
      successCondition: result <= double(args.threshold)
      failureLimit: 1
