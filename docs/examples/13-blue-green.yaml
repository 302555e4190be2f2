# A new version starts at full size with no traffic. Try it under its own host,
# catalog-v2.<cluster domain>, and approve it to switch.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: catalog
  labels:
    application: catalog
spec:
  ingress:
    hosts: [catalog.example.org]
    backendPort: 8080
  routeEdits: AllStacks
  release:
    keepPrevious: 30m
    steps:
      - replicas: 100%
        approve: true
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      replicas: 4
      podTemplate:
        spec:
          containers:
            - name: catalog
              image: catalog:v1
              ports:
                - containerPort: 8080
              resources:
                requests:
                  cpu: 50m
                  memory: 64Mi
