{{- if include "stackshift.on" .Values.enabled }}
{{- with .Values.analysis.endpoints }}
apiVersion: v1
kind: ConfigMap
{{ include "stackshift.metadata" (dict "root" $ "suffix" "-endpoints") }}
data:
  endpoints.yaml: |
    {{- dict "endpoints" . | toYaml | nindent 4 }}
{{- end }}
{{- end }}
