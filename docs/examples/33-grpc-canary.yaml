# Needs a Gateway named public in the same namespace. A new version first gets
# the calls of beta testers, then a quarter of all, and the rest once approved.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: stock
  labels:
    application: stock
spec:
  grpcRoute:
    parentRefs:
      - name: public
    hostnames:
      - stock.example.org
    backendPort: 8080
    rules:
      - matches:
          - method:
              service: shop.v1.Stock
          - method:
              service: grpc.health.v1.Health
              method: Check
  release:
    keepPrevious: 1m
    steps:
      - replicas: 1
        match:
          - headers:
              - name: x-beta
                value: "1"
        approve: true
      - weight: 25
        approve: true
  stackLifecycle:
    limit: 5
  stackTemplate:
    spec:
      version: v1
      replicas: 2
      service:
        ports:
          - name: grpc
            port: 8080
            appProtocol: kubernetes.io/h2c
      podTemplate:
        spec:
          containers:
            - name: stock
              image: stock:v1
              ports:
                - containerPort: 8080
              resources:
                requests:
                  cpu: 50m
                  memory: 64Mi
