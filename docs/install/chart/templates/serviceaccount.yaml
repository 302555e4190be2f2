{{- $account := .Values.serviceAccount | default dict }}
{{- if and (include "stackshift.on" .Values.enabled) (include "stackshift.on" $account.create) }}
apiVersion: v1
kind: ServiceAccount
{{ include "stackshift.metadata" (dict "root" . "name" (include "stackshift.serviceAccount" .) "labels" $account.labels "annotations" $account.annotations) }}
{{- if not (include "stackshift.on" $account.automount) }}
automountServiceAccountToken: false
{{- end }}
{{- end }}
