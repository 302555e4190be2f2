apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: hello
spec:
  ingress:
    hosts: [hello.example.org]
    backendPort: 8080
  routeEdits: AllStacks
  release:
    steps:
      - weight: 25     # A new version gets a quarter of the traffic,
        approve: true  # and the rest once you approve it.
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      replicas: 4
      podTemplate:
        spec:
          containers:
            - name: hello
              image: hello:v1
              ports: [{containerPort: 8080}]
