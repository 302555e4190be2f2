# Skipper and the Gateway named public both serve the host, with the same
# weights. Once all clients come through the Gateway, remove ingress.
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
  httpRoute:
    parentRefs:
      - name: public
    hostnames:
      - orders.example.org
    backendPort: 8080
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
              resources:
                requests:
                  cpu: 50m
                  memory: 64Mi
