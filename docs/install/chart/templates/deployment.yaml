{{- if include "stackshift.on" .Values.enabled }}
{{- $values := .Values }}
{{- $annotations := deepCopy $values.podAnnotations }}
{{- $volumes := $values.extraVolumes }}
{{- $mounts := $values.extraVolumeMounts }}
{{- with $values.analysis.endpoints }}
  {{- /* No subPath here: it would hide an edit. The kubelet makes the mount points of the Secrets below it. */}}
  {{- $volumes = append $volumes (dict "name" "endpoints" "configMap" (dict "name" (print (include "stackshift.fullname" $) "-endpoints"))) }}
  {{- $mount := dict "name" "endpoints" "mountPath" "/etc/stackshift" "readOnly" true }}
  {{- /* It makes none for a user's own file there. Beside one, the endpoints are a file too, and an edit replaces the pod. */}}
  {{- range $values.extraVolumeMounts }}
    {{- if hasPrefix "/etc/stackshift/" (print .mountPath "/") }}
      {{- $mount = merge (dict "mountPath" "/etc/stackshift/endpoints.yaml" "subPath" "endpoints.yaml") $mount }}
      {{- $_ := set $annotations "checksum/endpoints" (toJson $values.analysis.endpoints | sha256sum) }}
    {{- end }}
  {{- end }}
  {{- $mounts = append $mounts $mount }}
{{- end }}
{{- /* No subPath here: it would hide a rotated Secret. */}}
{{- range $i, $secret := include "stackshift.endpointSecrets" . | fromJsonArray }}
  {{- $name := printf "endpoint-secret-%d" $i }}
  {{- $volumes = append $volumes (dict "name" $name "secret" (dict "secretName" $secret)) }}
  {{- $mounts = append $mounts (dict "name" $name "mountPath" (print "/etc/stackshift/" $secret) "readOnly" true) }}
{{- end }}
{{- if ($values.notifications).receivers }}
  {{- $volumes = append $volumes (dict "name" "notification-receivers" "configMap" (dict "name" (print (include "stackshift.fullname" $) "-receivers"))) }}
  {{- $mounts = append $mounts (dict "name" "notification-receivers" "mountPath" "/etc/stackshift-receivers" "readOnly" true) }}
{{- end }}
{{- range $i, $secret := include "stackshift.receiverSecrets" . | fromJsonArray }}
  {{- $name := printf "receiver-secret-%d" $i }}
  {{- $volumes = append $volumes (dict "name" $name "secret" (dict "secretName" $secret)) }}
  {{- $mounts = append $mounts (dict "name" $name "mountPath" (print "/etc/stackshift-receivers/" $secret) "readOnly" true) }}
{{- end }}
{{- $selector := include "stackshift.selector" . | fromYaml }}
{{- $spread := $values.topologySpreadConstraints }}
{{- if and $values.leaderElection.enabled (not $spread) }}
  {{- $spread = list (dict "maxSkew" 1 "topologyKey" "kubernetes.io/hostname" "whenUnsatisfiable" "ScheduleAnyway" "labelSelector" (dict "matchLabels" $selector)) }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
{{ include "stackshift.metadata" (dict "root" .) }}
spec:
  replicas: {{ $values.leaderElection.enabled | ternary $values.leaderElection.replicas 1 }}
  # Two processes must never write at once, not even in the upgrade that turns leader election on or off.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (dict) $selector $values.podLabels ($values.commonLabels | default dict) | toYaml | nindent 8 }}
      {{- with $annotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "stackshift.serviceAccount" . | quote }}
      {{- /* The controller needs its token, also from an account that mounts none by default. */}}
      {{- if not (and (include "stackshift.on" ($values.serviceAccount).create) (include "stackshift.on" ($values.serviceAccount).automount)) }}
      automountServiceAccountToken: true
      {{- end }}
      {{- range $field, $value := dict "securityContext" $values.podSecurityContext "topologySpreadConstraints" $spread "volumes" $volumes
        | merge (pick $values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName") }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: stackset-controller
          image: {{ include "stackshift.image" . | quote }}
          imagePullPolicy: {{ $values.image.pullPolicy }}
          args:
            {{- include "stackshift.args" . | nindent 12 }}
          {{- range $field, $value := dict "env" $values.extraEnv "resources" $values.resources "volumeMounts" $mounts }}
          {{- if $value }}
          {{- dict $field $value | toYaml | nindent 10 }}
          {{- end }}
          {{- end }}
          ports:
            - name: metrics
              containerPort: 7979
          livenessProbe:
            httpGet:
              path: /healthz
              port: metrics
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: metrics
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
{{- if and $values.leaderElection.enabled (gt (int $values.leaderElection.replicas) 1) }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "stackshift.metadata" (dict "root" .) }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
{{- end }}
{{- end }}
