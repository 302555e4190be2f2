# Kubernetes adds these rules to its roles view, edit and admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stackset-controller-view
  labels:
    app.kubernetes.io/name: stackset-controller
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: ["zalando.org"]
    resources: [stacksets, stacks, stackexperiments, stackanalysistemplates, clusterstackanalysistemplates]
    verbs: [get, list, watch]
  - apiGroups: ["zalando.org"]
    resources: [stacksets/status, stacksets/scale, stacks/status, stacks/scale, stackexperiments/status]
    verbs: [get]
---
# Writing a status forges a verdict, and a cluster template decides other namespaces' releases. Neither is granted.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stackset-controller-edit
  labels:
    app.kubernetes.io/name: stackset-controller
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: ["zalando.org"]
    resources: [stacksets, stacks, stackexperiments, stackanalysistemplates]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: ["zalando.org"]
    resources: [stacksets/scale, stacks/scale]
    verbs: [update, patch]
