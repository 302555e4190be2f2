# One application behind one host name. Each new `version` becomes a Stack,
# here my-app-v1, with a Deployment, a Service and routes of its own.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: my-app
  labels:
    application: my-app
spec:
  ingress:
    hosts: [my-app.example.org]
    backendPort: 8080
  routeEdits: AllStacks
  stackLifecycle:
    # A Stack without traffic loses its pods after five minutes.
    scaledownTTLSeconds: 300
    # Of the Stacks without pods, five are kept.
    limit: 5
  stackTemplate:
    spec:
      version: v1
      replicas: 3
      podTemplate:
        spec:
          containers:
            - name: my-app
              image: my-app:v1
              ports:
                - containerPort: 8080
              readinessProbe:
                httpGet:
                  path: /
                  port: 8080
              resources:
                requests:
                  cpu: 50m
                  memory: 64Mi
