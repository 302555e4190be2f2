{{- /* Templates, because Helm never upgrades a crds/ folder. Kept, because deleting a CRD deletes every application. */}}
{{- range $path, $_ := .Files.Glob "generated/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
{{- $_ := set $crd.metadata.annotations "argocd.argoproj.io/sync-options" "Delete=false,Prune=false" }}
---
{{ toYaml $crd }}
{{- end }}
