{{- /* The controller's flags, as a YAML list. */}}
{{- define "stackshift.args" -}}
{{- $switches := dict
  "analysis" "enable-analysis-support"
  "cloneSets" "enable-cloneset-support"
  "disruptionBudgets" "enable-pdb-support"
  "grpcRoutes" "enable-grpcroute-support"
  "httpRoutes" "enable-httproute-support"
  "virtualServices" "enable-virtualservice-support"
  "routeGroups" "enable-routegroup-support"
  "groups" "enable-group-support"
  "gangs" "enable-gang-support"
  "workloadRefs" "enable-workloadref-support"
  "configMaps" "enable-configmap-support"
  "secrets" "enable-secret-support"
  "credentials" "enable-pcs-support" }}
{{- /* Given as extra arguments, these would part from the rights, mounts and probes that go with them. */}}
{{- $reserved := dict
  "cluster-domain" "set clusterDomains"
  "namespaced-stack-hosts" "set namespacedStackHosts"
  "namespace" "set watchNamespace"
  "controller-id" "set controllerID"
  "leader-elect" "set leaderElection.enabled"
  "leader-elect-namespace" "the Lease is in the release's namespace"
  "analysis-endpoints" "set analysis.endpoints"
  "notification-receivers" "set notifications.receivers"
  "metrics-address" "the probes need port 7979" }}

{{- $args := list }}
{{- range .Values.clusterDomains }}
  {{- $args = append $args (print "--cluster-domain=" .) }}
{{- else }}
  {{- fail "clusterDomains is empty: give the domain under which each Stack gets a host, such as --set 'clusterDomains={apps.example.org}'" }}
{{- end }}
{{- if .Values.namespacedStackHosts }}{{ $args = append $args "--namespaced-stack-hosts" }}{{ end }}
{{- with .Values.watchNamespace }}{{ $args = append $args (print "--namespace=" .) }}{{ end }}
{{- with .Values.controllerID }}{{ $args = append $args (print "--controller-id=" .) }}{{ end }}
{{- range $feature, $flag := $switches }}
  {{- $args = append $args (print (index $.Values.features $feature | default false | ternary "--" "--no-") $flag) }}
  {{- $_ := set $reserved $flag (print "set features." $feature) }}
{{- end }}
{{- if .Values.leaderElection.enabled }}
  {{- $args = concat $args (list "--leader-elect" (print "--leader-elect-namespace=" .Release.Namespace)) }}
{{- end }}
{{- if .Values.analysis.endpoints }}
  {{- if not .Values.features.analysis }}
    {{- fail "analysis.endpoints is set, but features.analysis is off: turn it on, or remove the endpoints" }}
  {{- end }}
  {{- $args = append $args "--analysis-endpoints=/etc/stackshift/endpoints.yaml" }}
{{- end }}
{{- if (.Values.notifications).receivers }}
  {{- $args = append $args "--notification-receivers=/etc/stackshift-receivers/receivers.yaml" }}
{{- end }}
{{- range $arg := .Values.extraArgs }}
  {{- with splitList "=" $arg | first | trimPrefix "--" | trimPrefix "no-" | get $reserved }}
    {{- fail (printf "extraArgs has %s: remove it; %s" $arg .) }}
  {{- end }}
{{- end }}
{{- concat $args .Values.extraArgs | toYaml }}
{{- end }}
