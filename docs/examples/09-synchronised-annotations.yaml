# Needs --sync-ingress-annotation=zalando.org/skipper-filter. An edit of that
# annotation then reaches the segments of all Stacks, with no new version.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: portal
  labels:
    application: portal
spec:
  ingress:
    metadata:
      annotations:
        zalando.org/skipper-filter: setResponseHeader("X-Frame-Options", "DENY")
    hosts:
      - portal.example.org
    backendPort: 8080
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      podTemplate:
        spec:
          containers:
            - name: portal
              image: portal:v1
              ports:
                - containerPort: 8080
