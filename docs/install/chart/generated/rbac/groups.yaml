apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stackset-controller-groups
  labels:
    app.kubernetes.io/name: stackset-controller
rules:
  # make generate writes these rules from the declarations in core/builtin.
  - apiGroups: ["apps"]
    resources: [controllerrevisions]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [services]
    verbs: [delete]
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
