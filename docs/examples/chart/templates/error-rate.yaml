apiVersion: zalando.org/v1
kind: StackAnalysisTemplate
metadata:
  name: {{ .Release.Name }}-error-rate
spec:
  args:
    - name: job
      value: {{ .Values.job | quote }}
    - name: threshold
      value: {{ .Values.threshold | quote }}
    - name: version
      value: "{{ `{{candidate.version}}` }}"
  metrics:
    - name: error-rate
      prometheus:
        endpoint: main
        query: |
          {{`(sum(rate(http_requests_total{job="{{args.job}}",version="{{args.version}}",code=~"5.."}[1m])) or vector(0))
          / sum(rate(http_requests_total{job="{{args.job}}",version="{{args.version}}"}[1m]))`}}
      interval: 30s
      successCondition: result <= double(args.threshold)
