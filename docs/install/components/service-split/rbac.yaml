apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stackset-controller-service-split
  labels:
    app.kubernetes.io/name: stackset-controller
rules:
  # make generate writes these rules from the declarations in core/builtin.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: stackset-controller-service-split
  labels:
    app.kubernetes.io/name: stackset-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stackset-controller-service-split
subjects:
  - kind: ServiceAccount
    name: stackset-controller
    namespace: kube-system
