{{- /*
Whether a switch that is on by default is on: "true" or nothing. Takes the value.
An upgrade with --reuse-values lacks the values that are newer than the release, so a missing one is on.
*/}}
{{- define "stackshift.on" -}}
{{- if ne (toString .) "false" }}true{{ end }}
{{- end }}

{{- /*
The name of the Deployment, and the start of all others. Without an override it is the release's name alone, which
installed releases rely on. It is cut to that name's 53 characters, to leave room for a suffix.
*/}}
{{- define "stackshift.fullname" -}}
{{- $name := .Release.Name }}
{{- with .Values.nameOverride }}
  {{- if not (contains . $name) }}{{ $name = print $name "-" . }}{{ end }}
{{- end }}
{{- regexReplaceAll "-+$" (.Values.fullnameOverride | default $name | trunc 53) "" }}
{{- end }}

{{- define "stackshift.serviceAccount" -}}
{{- (.Values.serviceAccount).name | default (include "stackshift.fullname" .) }}
{{- end }}

{{- define "stackshift.selector" -}}
app.kubernetes.io/name: {{ .Values.nameOverride | default "stackset-controller" | quote }}
app.kubernetes.io/instance: {{ quote .Release.Name }}
{{- end }}

{{- /*
The metadata of an object. Takes root, and optionally suffix, labels and annotations. A name replaces the usual one,
and a namespace the release's; an empty namespace is for a cluster-wide object. The chart's own labels win.
*/}}
{{- define "stackshift.metadata" -}}
{{- $root := .root }}
{{- $labels := include "stackshift.selector" $root | fromYaml }}
{{- $_ := set $labels "app.kubernetes.io/managed-by" $root.Release.Service }}
{{- range $key, $value := dict "app.kubernetes.io/version" $root.Chart.AppVersion "helm.sh/chart" (print $root.Chart.Name "-" $root.Chart.Version) }}
  {{- $_ := set $labels $key (regexReplaceAll "[-_.]+$" ($value | replace "+" "_" | trunc 63) "") }}
{{- end -}}
metadata:
  name: {{ .name | default (print (include "stackshift.fullname" $root) (.suffix | default "")) | quote }}
  {{- with hasKey . "namespace" | ternary .namespace $root.Release.Namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- merge $labels (.labels | default dict) ($root.Values.commonLabels | default dict) | toYaml | nindent 4 }}
  {{- with merge (dict) (.annotations | default dict) ($root.Values.commonAnnotations | default dict) }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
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
  {{- $paths := list .bearerTokenFile (.basicAuth).passwordFile (.oauth2).clientSecretFile ((.oauth2).google).keyFile }}
  {{- $paths = concat $paths (list (.sigv4).accessKeyFile (.sigv4).secretKeyFile (.sigv4).sessionTokenFile) }}
  {{- range list .tls (.oauth2).tls | compact }}{{ $paths = concat $paths (list .caFile .certFile .keyFile) }}{{ end }}
  {{- range .headerFiles }}{{ $paths = append $paths . }}{{ end }}
  {{- range compact $paths }}
    {{- if not (isAbs .) }}{{ $secrets = append $secrets (dir .) }}{{ end }}
  {{- end }}
{{- end }}
{{- /* Sorted, so that moving an endpoint does not replace the pod. */}}
{{- $secrets | sortAlpha | uniq | toJson }}
{{- end }}

{{- /* The same for the receivers. */}}
{{- define "stackshift.receiverSecrets" -}}
{{- $secrets := list }}
{{- range (.Values.notifications).receivers }}
  {{- range list .urlFile .tokenFile .routingKeyFile (.tls).caFile (.tls).certFile (.tls).keyFile | compact }}
    {{- if not (isAbs .) }}{{ $secrets = append $secrets (dir .) }}{{ end }}
  {{- end }}
{{- end }}
{{- $secrets | sortAlpha | uniq | toJson }}
{{- end }}
