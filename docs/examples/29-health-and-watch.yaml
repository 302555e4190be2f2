# A new version loses its traffic while too few of its pods are ready, and is
# rolled back if that happens in the half hour after its promotion.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: orders
  labels:
    application: orders
spec:
  ingress:
    hosts: [orders.example.org]
    backendPort: 8080
  routeEdits: AllStacks
  release:
    steps:
      - weight: 50
        approve: true
    # These are the defaults.
    health:
      minReadyPercent: 50
      lossLimit: 2
    watch:
      duration: 30m
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      replicas: 4
      podTemplate:
        spec:
          containers:
            - name: orders
              image: orders:v1
              ports:
                - containerPort: 8080
              readinessProbe:
                httpGet:
                  path: /
                  port: 8080
