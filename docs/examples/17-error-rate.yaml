# Fails when too many of a Stack's requests get a 5xx status. Skipper needs
# -metrics-flavour=prometheus and -serve-route-metrics.
# It has no count, so it measures until its run ends: use it in
# spec.release.analysis, or in an experiment that has a duration.
apiVersion: zalando.org/v1
kind: StackAnalysisTemplate
metadata:
  name: error-rate
spec:
  args:
    # For an arm, pass "{{arms.NAME.routeId}}".
    - name: route
      value: "{{candidate.routeId}}"
    - name: threshold
      value: "0.01"
    # At least four of Prometheus's scrape intervals.
    - name: window
      value: 1m
  metrics:
    - name: error-rate
      prometheus:
        endpoint: main
        # A Stack that has never failed has no 5xx series, which is zero errors.
        # With no requests the result is empty or NaN, which is no data.
        query: |
          (sum(rate(skipper_serve_route_duration_seconds_count{route=~"{{args.route}}",code=~"5.."}[{{args.window}}])) or vector(0))
          / sum(rate(skipper_serve_route_duration_seconds_count{route=~"{{args.route}}"}[{{args.window}}]))
      interval: 30s
      successCondition: result <= double(args.threshold)
      failureLimit: 1
