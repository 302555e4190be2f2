# Needs a mesh that implements the Gateway API. Callers dial the Service prices,
# and their proxies send a quarter of the requests to a new version.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: prices
  labels:
    application: prices
spec:
  service: {}
  httpRoute:
    parentRefs:
      - group: ""
        kind: Service
        name: prices
        port: 8080
    backendPort: 8080
    acknowledgeAfterSeconds: 5
  release:
    steps:
      - weight: 25
        approve: true
  stackLifecycle:
    limit: 5
  stackTemplate:
    spec:
      version: v1
      replicas: 4
      podTemplate:
        spec:
          containers:
            - name: prices
              image: prices:v1
              ports:
                - containerPort: 8080
              resources:
                requests:
                  cpu: 50m
                  memory: 64Mi
