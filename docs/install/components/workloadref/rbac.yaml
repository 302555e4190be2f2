apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stackset-controller-workloadref
  labels:
    app.kubernetes.io/name: stackset-controller
rules:
  # make generate writes these rules from the declarations in core/builtin.
  - apiGroups: ["apps"]
    resources: [replicasets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["keda.sh"]
    resources: [scaledobjects]
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: stackset-controller-workloadref
  labels:
    app.kubernetes.io/name: stackset-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stackset-controller-workloadref
subjects:
  - kind: ServiceAccount
    name: stackset-controller
    namespace: kube-system
