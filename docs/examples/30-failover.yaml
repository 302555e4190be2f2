# A Stack with no ready pod lends its share to the other weighted Stacks.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: prices
  labels:
    application: prices
spec:
  ingress:
    hosts: [prices.example.org]
    backendPort: 8080
  routeEdits: AllStacks
  failover: true
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      replicas: 2
      podTemplate:
        spec:
          containers:
            - name: prices
              image: prices:v1
              ports:
                - containerPort: 8080
              readinessProbe:
                httpGet:
                  path: /
                  port: 8080
