{{- if and (include "stackshift.on" .Values.enabled) (include "stackshift.on" (.Values.rbac).create) }}
{{- /* The rules are those of the kustomize base and its components. The chart only chooses among them. */}}
{{- $clusterTemplates := "clusterstackanalysistemplates" }}
{{- $optionalInBase := dict
  "analysis" (list "stackexperiments" "stackanalysistemplates" $clusterTemplates "jobs")
  "cloneSets" (list "clonesets")
  "disruptionBudgets" (list "poddisruptionbudgets")
  "grpcRoutes" (list "grpcroutes")
  "httpRoutes" (list "httproutes")
  "virtualServices" (list "virtualservices")
  "routeGroups" (list "routegroups") }}
{{- $components := dict "groups" "groups" "configMaps" "configmaps" "secrets" "secrets" "credentials" "credentials"
  "gangs" "gangs" "serviceSplit" "service-split" "workloadRefs" "workloadref" }}

{{- $without := empty .Values.watchNamespace | ternary (list) (list $clusterTemplates) }}
{{- range $feature, $resources := $optionalInBase }}
  {{- if not (index $.Values.features $feature) }}{{ $without = concat $without $resources }}{{ end }}
{{- end }}
{{- $rules := include "stackshift.rules" (dict "root" . "file" "base" "without" $without) | fromJsonArray }}
{{- range $feature, $file := $components }}
  {{- if index $.Values.features $feature }}
    {{- $rules = concat $rules (include "stackshift.rules" (dict "root" $ "file" $file "without" (list)) | fromJsonArray) }}
  {{- end }}
{{- end }}
{{- include "stackshift.grant" (dict "root" . "suffix" "" "namespace" .Values.watchNamespace "rules" $rules) }}

{{- if and .Values.watchNamespace .Values.features.analysis .Values.analysis.clusterTemplates }}
  {{- $rules = list }}
  {{- range include "stackshift.rules" (dict "root" . "file" "base" "without" (list)) | fromJsonArray }}
    {{- if has $clusterTemplates .resources }}{{ $rules = append $rules (set . "resources" (list $clusterTemplates)) }}{{ end }}
  {{- end }}
  {{- include "stackshift.grant" (dict "root" . "suffix" ":cluster-templates" "namespace" "" "rules" $rules) }}
{{- end }}

{{- if .Values.leaderElection.enabled }}
  {{- $rules = include "stackshift.rules" (dict "root" . "file" "leader-election" "without" (list)) | fromJsonArray }}
  {{- include "stackshift.grant" (dict "root" . "suffix" ":leader-election" "namespace" .Release.Namespace "rules" $rules) }}
{{- end }}
{{- end }}
