apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stackset-controller-groups
  labels:
    app.kubernetes.io/name: stackset-controller
rules:
  - apiGroups: [""]
    resources: [pods, persistentvolumeclaims]
    verbs: [get, list, watch, create, patch, delete]
  # The headless Service of one group goes with it.
  - apiGroups: [""]
    resources: [services]
    verbs: [delete]
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [get, list, watch, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: stackset-controller-groups
  labels:
    app.kubernetes.io/name: stackset-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stackset-controller-groups
subjects:
  - kind: ServiceAccount
    name: stackset-controller
    namespace: kube-system
