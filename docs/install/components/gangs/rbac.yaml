apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stackset-controller-gangs
  labels:
    app.kubernetes.io/name: stackset-controller
rules:
  # make generate writes these rules from the declarations in core/builtin.
  - apiGroups: ["scheduling.k8s.io"]
    resources: [podgroups]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["scheduling.volcano.sh"]
    resources: [podgroups]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["scheduling.x-k8s.io"]
    resources: [podgroups]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: stackset-controller-gangs
  labels:
    app.kubernetes.io/name: stackset-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stackset-controller-gangs
subjects:
  - kind: ServiceAccount
    name: stackset-controller
    namespace: kube-system
