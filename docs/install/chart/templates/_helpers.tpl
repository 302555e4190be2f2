{{- define "stackshift.selector" -}}
app.kubernetes.io/name: stackset-controller
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{- define "stackshift.labels" -}}
{{ include "stackshift.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- /* The metadata of an object in the release's namespace. Takes root, and optionally suffix and labels. */}}
{{- define "stackshift.metadata" -}}
metadata:
  name: {{ print .root.Release.Name (.suffix | default "") | quote }}
  namespace: {{ quote .root.Release.Namespace }}
  labels:
    {{- merge (include "stackshift.labels" .root | fromYaml) (.labels | default dict) | toYaml | nindent 4 }}
{{- end }}

{{- define "stackshift.image" -}}
{{- $image := .Values.image }}
{{- required "image.repository is empty: no image is published, so push the one from `make image` and name it here" $image.repository }}
{{- if $image.digest }}@{{ $image.digest }}{{ else }}:{{ $image.tag | default .Chart.AppVersion }}{{ end }}
{{- end }}

{{- /* The Secrets that the endpoints' relative paths name, as a JSON list. */}}
{{- define "stackshift.endpointSecrets" -}}
{{- $secrets := list }}
{{- range .Values.analysis.endpoints }}
  {{- range list .bearerTokenFile (.basicAuth).passwordFile (.tls).caFile (.tls).certFile (.tls).keyFile | compact }}
    {{- if not (isAbs .) }}{{ $secrets = append $secrets (dir .) }}{{ end }}
  {{- end }}
{{- end }}
{{- $secrets | uniq | toJson }}
{{- end }}
