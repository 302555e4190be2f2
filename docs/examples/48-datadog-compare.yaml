# Sets the candidate's error rate against the stable version's, as Datadog's APM
# counts them. The pods need the tags env, service and version.
apiVersion: zalando.org/v1
kind: StackAnalysisTemplate
metadata:
  name: datadog-compare
spec:
  args:
    - name: env
      value: production
  metrics:
    - name: errors
      compare:
        endpoint: datadog
        datadog:
          delay: 2m
        baseline:
          requests: sum:trace.http.request.hits{env:{{args.env}},service:{{stackset}},version:{{stable.version}}}.as_count()
          errors: sum:trace.http.request.errors{env:{{args.env}},service:{{stackset}},version:{{stable.version}}}.as_count()
        candidate:
          requests: sum:trace.http.request.hits{env:{{args.env}},service:{{stackset}},version:{{candidate.version}}}.as_count()
          errors: sum:trace.http.request.errors{env:{{args.env}},service:{{stackset}},version:{{candidate.version}}}.as_count()
      # Still undecided after an hour, it is Inconclusive.
      interval: 1m
      count: 60
