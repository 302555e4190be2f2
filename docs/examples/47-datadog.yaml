# Fails when too many of the candidate's requests end in an error, as Datadog's
# APM counts them. The pods need the tags env, service and version.
apiVersion: zalando.org/v1
kind: StackAnalysisTemplate
metadata:
  name: datadog-error-rate
spec:
  args:
    - name: env
      value: production
    - name: threshold
      value: "0.01"
  metrics:
    - name: error-rate
      datadog:
        endpoint: datadog
        queries:
          - name: errors
            query: sum:trace.http.request.errors{env:{{args.env}},service:{{stackset}},version:{{candidate.version}}}.as_count()
            aggregator: sum
          - name: hits
            query: sum:trace.http.request.hits{env:{{args.env}},service:{{stackset}},version:{{candidate.version}}}.as_count()
            aggregator: sum
        # A version that has never failed has no series of errors.
        formula: default_zero(errors) / hits
        window: 2m
        delay: 1m
      # The window and the delay, so that the first window lies within the step.
      initialDelay: 3m
      interval: 1m
      count: 3
      successCondition: result <= double(args.threshold)
