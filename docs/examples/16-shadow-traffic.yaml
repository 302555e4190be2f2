# Until it is approved, a new version gets copies of a tenth of the requests.
# Its answers are dropped, but whatever else it does with a request takes effect.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: quotes
  labels:
    application: quotes
spec:
  ingress:
    hosts: [quotes.example.org]
    backendPort: 8080
  routeEdits: AllStacks
  release:
    steps:
      - replicas: 1
        mirror: 10
        approve: true
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      replicas: 4
      podTemplate:
        spec:
          containers:
            - name: quotes
              image: quotes:v1
              ports:
                - containerPort: 8080
              resources:
                requests:
                  cpu: 50m
                  memory: 64Mi
