# Each new version must answer quickly with a quarter of the traffic. Its error
# rate is watched through all steps. Needs 17-error-rate.yaml and 18-latency.yaml.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: orders
  labels:
    application: orders
spec:
  ingress:
    hosts: [orders.example.org]
    backendPort: 8080
  routeEdits: AllStacks
  release:
    analysis:
      - template: error-rate
        args:
          threshold: "0.02"
    steps:
      - weight: 25
        analysis:
          - template: latency
      - weight: 50
        wait: 2m
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      replicas: 2
      podTemplate:
        spec:
          containers:
            - name: orders
              image: orders:v1
              ports:
                - containerPort: 8080
