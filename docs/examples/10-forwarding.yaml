# Needs --enable-forward-support. The Stack has no pods: Skipper sends its share
# to the forward backend that Skipper is configured with.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: archive
  labels:
    application: archive
  annotations:
    zalando.org/forward-backend: "true"
spec:
  ingress:
    hosts: [archive.example.org]
    backendPort: 8080
  routeEdits: AllStacks
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      podTemplate:
        spec:
          containers:
            - name: archive
              image: archive:v1
              ports:
                - containerPort: 8080
