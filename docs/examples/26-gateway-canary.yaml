# Needs a Gateway named public in the same namespace. A new version first gets
# the requests of beta testers, then a fifth of all, and the rest once approved.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: basket
  labels:
    application: basket
spec:
  httpRoute:
    parentRefs:
      - name: public
        sectionName: http
    hostnames:
      - basket.example.org
    backendPort: 8080
  release:
    steps:
      - replicas: 1
        match:
          - headers:
              - name: X-Beta
                value: "1"
        approve: true
      - weight: 20
        approve: true
  stackLifecycle:
    drainSeconds: 3
  stackTemplate:
    spec:
      version: v1
      replicas: 4
      podTemplate:
        spec:
          containers:
            - name: basket
              image: basket:v1
              ports:
                - containerPort: 8080
              resources:
                requests:
                  cpu: 50m
                  memory: 64Mi
