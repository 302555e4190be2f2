apiVersion: zalando.org/v1
kind: StackAnalysisTemplate
metadata:
  name: answers
spec:
  metrics:
    - name: answers
      prometheus:
        endpoint: main
        query: sum(rate(http_requests_total{version="{{candidate.version}}"}[1m]))
      successCondition: result > 0.0
