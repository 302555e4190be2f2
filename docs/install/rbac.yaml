apiVersion: v1
kind: ServiceAccount
metadata:
  name: stackset-controller
  namespace: kube-system
  labels:
    app.kubernetes.io/name: stackset-controller
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: stackset-controller
  labels:
    app.kubernetes.io/name: stackset-controller
rules:
  # make generate writes these rules from the declarations in core/builtin.
  - apiGroups: ["zalando.org"]
    resources: [stacksets]
    verbs: [get, list, watch, patch]
  - apiGroups: ["zalando.org"]
    resources: [stacksets/status]
    verbs: [patch]
  - apiGroups: ["zalando.org"]
    resources: [stackexperiments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["zalando.org"]
    resources: [stackexperiments/status]
    verbs: [patch]
  - apiGroups: ["zalando.org"]
    resources: [stacks]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["zalando.org"]
    resources: [stacks/status]
    verbs: [patch]
  - apiGroups: ["apps"]
    resources: [deployments]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["apps.kruise.io"]
    resources: [clonesets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["autoscaling"]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["policy"]
    resources: [poddisruptionbudgets]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
  - apiGroups: ["networking.k8s.io"]
    resources: [ingresses]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["zalando.org"]
    resources: [routegroups]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["gateway.networking.k8s.io"]
    resources: [httproutes]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["gateway.networking.k8s.io"]
    resources: [grpcroutes]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["networking.istio.io"]
    resources: [virtualservices]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: ["zalando.org"]
    resources: [stackanalysistemplates]
    verbs: [get, list, watch]
  - apiGroups: ["zalando.org"]
    resources: [clusterstackanalysistemplates]
    verbs: [get, list, watch]
  - apiGroups: ["batch"]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: stackset-controller
  labels:
    app.kubernetes.io/name: stackset-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: stackset-controller
subjects:
  - kind: ServiceAccount
    name: stackset-controller
    namespace: kube-system
