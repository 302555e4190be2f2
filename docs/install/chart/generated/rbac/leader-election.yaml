apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: stackset-controller-leader-election
  namespace: kube-system
  labels:
    app.kubernetes.io/name: stackset-controller
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: stackset-controller-leader-election
  namespace: kube-system
  labels:
    app.kubernetes.io/name: stackset-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: stackset-controller-leader-election
subjects:
  - kind: ServiceAccount
    name: stackset-controller
    namespace: kube-system
