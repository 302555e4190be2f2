# Each new version, and each edit of the template, gets a tenth of the traffic,
# then half, and all of it once somebody approves.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: checkout
  labels:
    application: checkout
spec:
  ingress:
    hosts: [checkout.example.org]
    backendPort: 8080
  routeEdits: AllStacks
  release:
    steps:
      - weight: 10
        wait: 5s
      - weight: 50
        approve: true
  stackLifecycle: {}
  stackTemplate:
    onChange: NewStack
    spec:
      version: v1
      replicas: 4
      podTemplate:
        spec:
          containers:
            - name: checkout
              image: checkout:v1
              ports:
                - containerPort: 8080
              resources:
                requests:
                  cpu: 50m
                  memory: 64Mi
