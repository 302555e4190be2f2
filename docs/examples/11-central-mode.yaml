# One Ingress, named after the StackSet, carries the weights of all Stacks.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: wiki
  labels:
    application: wiki
  annotations:
    stackset-controller.zalando.org/use-traffic-segments: central
spec:
  ingress:
    hosts: [wiki.example.org]
    backendPort: 8080
  routeEdits: AllStacks
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      podTemplate:
        spec:
          containers:
            - name: wiki
              image: wiki:v1
              ports:
                - containerPort: 8080
