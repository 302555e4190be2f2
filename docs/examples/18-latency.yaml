# Fails when a quantile of a Stack's response times is too long. Skipper needs
# -metrics-flavour=prometheus and -serve-route-metrics.
# It ends after five measurements, so it suits the analysis of a step.
apiVersion: zalando.org/v1
kind: StackAnalysisTemplate
metadata:
  name: latency
spec:
  args:
    # For an arm, pass "{{arms.NAME.routeId}}".
    - name: route
      value: "{{candidate.routeId}}"
    - name: quantile
      value: "0.95"
    # Keep it below Skipper's largest histogram bucket, 10 by default: no quantile exceeds that.
    - name: seconds
      value: "0.5"
    - name: window
      value: 1m
  metrics:
    - name: latency
      prometheus:
        endpoint: main
        query: |
          histogram_quantile({{args.quantile}},
            sum by (le) (rate(skipper_serve_route_duration_seconds_bucket{route=~"{{args.route}}"}[{{args.window}}])))
      interval: 1m
      count: 5
      successCondition: result <= double(args.seconds)
      failureLimit: 1
