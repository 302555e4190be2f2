# Apply after 01-stackset.yaml. It adds the Stack my-app-v2, which gets a fifth
# of the traffic once its pods are ready.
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
  traffic:
    - stackName: my-app-v1
      weight: 80
    - stackName: my-app-v2
      weight: 20
  stackLifecycle:
    scaledownTTLSeconds: 300
    limit: 5
  stackTemplate:
    spec:
      version: v2
      replicas: 3
      podTemplate:
        spec:
          containers:
            - name: my-app
              image: my-app:v2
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
