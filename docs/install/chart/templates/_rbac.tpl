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

{{- /* A role and its binding, cluster-wide if the namespace is empty. Takes root, suffix, namespace and rules. */}}
{{- define "stackshift.grant" }}
{{- $release := .root.Release }}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
{{- /* Releases in two namespaces may have one name. */}}
{{- $name := print $release.Namespace ":" $release.Name .suffix }}
{{- $metadata := dict "name" $name "labels" (include "stackshift.labels" .root | fromYaml) }}
{{- with .namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ quote $name }}
subjects:
  - kind: ServiceAccount
    name: {{ quote $release.Name }}
    namespace: {{ quote $release.Namespace }}
{{- end }}
