# Fails as soon as one Stack is shown to have more 5xx answers than another, and
# passes once it is shown not to. Skipper needs -metrics-flavour=prometheus and
# -serve-route-metrics.
apiVersion: zalando.org/v1
kind: StackAnalysisTemplate
metadata:
  name: compare
spec:
  # For arms, pass "{{arms.NAME.routeId}}".
  args:
    - name: baseline
      value: "{{stable.routeId}}"
    - name: candidate
      value: "{{candidate.routeId}}"
  metrics:
    - name: errors
      compare:
        endpoint: main
        baseline:
          requests: sum(skipper_serve_route_duration_seconds_count{route=~"{{args.baseline}}"})
          errors: sum(skipper_serve_route_duration_seconds_count{route=~"{{args.baseline}}",code=~"5.."}) or vector(0)
        candidate:
          requests: sum(skipper_serve_route_duration_seconds_count{route=~"{{args.candidate}}"})
          errors: sum(skipper_serve_route_duration_seconds_count{route=~"{{args.candidate}}",code=~"5.."}) or vector(0)
        # A candidate also passes once it is shown to fail less than one request in a thousand.
        negligibleRate: 0.001
      # Still undecided after an hour, it is Inconclusive.
      interval: 30s
      count: 120
