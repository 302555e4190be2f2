{{- if include "stackshift.on" .Values.enabled }}
{{- $metrics := .Values.metrics }}
{{- if or $metrics.service $metrics.serviceMonitor }}
---
apiVersion: v1
kind: Service
{{ include "stackshift.metadata" (dict "root" . "suffix" "-metrics" "labels" (dict "app.kubernetes.io/component" "stackset-controller")) }}
spec:
  selector:
    {{- include "stackshift.selector" . | nindent 4 }}
  ports:
    - name: metrics
      port: 7979
      targetPort: metrics
{{- end }}
{{- if $metrics.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "stackshift.metadata" (dict "root" . "labels" $metrics.labels) }}
spec:
  # The alerts and the dashboard look for the job stackset-controller, whatever nameOverride is.
  jobLabel: app.kubernetes.io/component
  selector:
    matchLabels:
      {{- include "stackshift.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      # The namespace of a Stack's series is the Stack's, not the controller's.
      honorLabels: true
{{- end }}
{{- if $metrics.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "stackshift.metadata" (dict "root" . "labels" $metrics.labels) }}
spec:
  {{- .Files.Get "generated/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if $metrics.dashboard }}
---
apiVersion: v1
kind: ConfigMap
{{ include "stackshift.metadata" (dict "root" . "suffix" "-dashboard" "labels" (dict "grafana_dashboard" "1")) }}
data:
  stackshift.json: |
    {{- .Files.Get "generated/dashboard.json" | trim | nindent 4 }}
{{- end }}
{{- end }}
