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
    stepDeadline: 15s
    steps:
      - weight: 25     # A new version gets a quarter of the traffic,
        approve: true  # and the rest once you approve it.
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v3
      replicas: 4
      podTemplate:
        metadata:
          annotations:
            sandbox.stackshift.io/fault: crash
        spec:
          containers:
            - name: hello
              image: hello:v3
              ports: [{containerPort: 8080}]
