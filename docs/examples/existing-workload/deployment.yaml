# Needs --enable-workloadref-support. Each new pod template of the Deployment gets a canary.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gallery
  labels:
    stackset-controller.zalando.org/released-by: gallery
spec:
  replicas: 4
  selector:
    matchLabels: {app: gallery}
  template:
    metadata:
      labels: {app: gallery}
    spec:
      containers:
        - name: gallery
          image: gallery:v1
          ports: [{containerPort: 8080}]
---
apiVersion: v1
kind: Service
metadata:
  name: gallery
spec:
  selector: {app: gallery}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: gallery
spec:
  workloadRef: {kind: Deployment, name: gallery, service: gallery}
  ingress:
    hosts: [gallery.example.org]
    backendPort: 80
  routeEdits: AllStacks
  release:
    steps:
      - weight: 25     # A new pod template gets a quarter of the traffic,
        approve: true  # and the rest once you approve it.
