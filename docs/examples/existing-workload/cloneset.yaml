# Needs OpenKruise and --enable-workloadref-support. Each new pod template of the CloneSet grows in batches.
# The CloneSet has no replicas, as a release borrows that field.
apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata:
  name: matcher
  labels:
    stackset-controller.zalando.org/released-by: matcher
spec:
  selector:
    matchLabels: {app: matcher}
  template:
    metadata:
      labels: {app: matcher}
    spec:
      containers:
        - name: matcher
          image: matcher:v1
          ports: [{containerPort: 8080}]
          resources:
            requests: {cpu: 50m}
---
apiVersion: v1
kind: Service
metadata:
  name: matcher
spec:
  selector: {app: matcher}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: matcher
spec:
  scaleTargetRef: {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, name: matcher}
  minReplicas: 4
  maxReplicas: 12
---
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: matcher
spec:
  workloadRef: {kind: CloneSet, name: matcher, service: matcher}
  ingress:
    hosts: [matcher.example.org]
    backendPort: 80
  routeEdits: AllStacks
  release:
    steps:
      - replicas: 1
      - replicas: 50%
      - replicas: 100%
        weight: 20
        approve: true
