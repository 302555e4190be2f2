# Needs --enable-group-support. Four groups on four racks, with none to spare.
# During a release, three groups carry all the traffic.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: chat
  labels:
    application: chat
spec:
  ingress:
    hosts: [assistant.example.org]
    backendPort: 8080
  routeEdits: AllStacks
  release:
    maxSurge: 0
    maxUnavailable: 1
    steps:
      - weight: 25
        approve: true
      - weight: 75
        approve: true
  stackLifecycle:
    drainSeconds: 2
  stackTemplate:
    spec:
      version: v1
      replicas: 4
      group:
        size: 2
        exclusiveTopology: example.org/rack
      podTemplate:
        spec:
          containers:
            - name: server
              image: model-server:v1
              ports:
                - containerPort: 8080
              resources:
                limits:
                  nvidia.com/gpu: 8
