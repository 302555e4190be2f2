{{- $rbac := .Values.rbac | default dict }}
{{- $wanted := and (include "stackshift.on" .Values.enabled) (include "stackshift.on" $rbac.create) (include "stackshift.on" $rbac.aggregate) }}
{{- /* A release for one namespace that leaves the CRDs to another needs no cluster-wide right to be installed. */}}
{{- if and $wanted (or .Values.crds.install (not .Values.watchNamespace)) }}
{{- range .Files.Get "generated/rbac/user-roles.yaml" | splitList "\n---\n" }}
{{- $role := fromYaml . }}
{{- $name := print (include "stackshift.roleName" $) ":" (trimPrefix "stackset-controller-" $role.metadata.name) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "stackshift.metadata" (dict "root" $ "name" $name "namespace" "" "labels" $role.metadata.labels) }}
rules:
  {{- toYaml $role.rules | nindent 2 }}
{{- end }}
{{- end }}
