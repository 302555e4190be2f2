{{- if include "stackshift.on" .Values.enabled }}
{{- with (.Values.notifications).receivers }}
apiVersion: v1
kind: ConfigMap
{{ include "stackshift.metadata" (dict "root" $ "suffix" "-receivers") }}
data:
  receivers.yaml: |
    {{- dict "receivers" . | toYaml | nindent 4 }}
{{- end }}
{{- end }}
