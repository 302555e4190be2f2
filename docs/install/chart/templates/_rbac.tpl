{{- /* The rules in generated/rbac/FILE.yaml that are not about resources in "without", as a JSON list. Takes root, file and without. */}}
{{- define "stackshift.rules" -}}
{{- $rules := list }}
{{- range .root.Files.Get (printf "generated/rbac/%s.yaml" .file) | splitList "\n---\n" }}
  {{- range $rule := (fromYaml .).rules }}
    {{- $kept := list }}
    {{- range $rule.resources }}
      {{- if not (has (splitList "/" . | first) $.without) }}{{ $kept = append $kept . }}{{ end }}
    {{- end }}
    {{- if $kept }}{{ $rules = append $rules (set $rule "resources" $kept) }}{{ end }}
  {{- end }}
{{- end }}
{{- toJson $rules }}
{{- end }}

{{- /* The start of a role's name. Releases in two namespaces may have one name. */}}
{{- define "stackshift.roleName" -}}
{{ .Release.Namespace }}:{{ include "stackshift.fullname" . }}
{{- end }}

{{- /* A role and its binding, cluster-wide if the namespace is empty. Takes root, suffix, namespace and rules. */}}
{{- define "stackshift.grant" }}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
{{- $name := print (include "stackshift.roleName" .root) .suffix }}
{{- $metadata := include "stackshift.metadata" (dict "root" .root "name" $name "namespace" .namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ $metadata }}
rules:
  {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ $metadata }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ quote $name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "stackshift.serviceAccount" .root | quote }}
    namespace: {{ quote .root.Release.Namespace }}
{{- end }}
