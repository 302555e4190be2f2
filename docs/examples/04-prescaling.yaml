# Apply after 01-stackset.yaml. my-app-v3 takes all traffic, but only once it has
# as many pods as serve that traffic now, although its autoscaler would allow one.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: my-app
  labels:
    application: my-app
  annotations:
    alpha.stackset-controller.zalando.org/prescale-stacks: "true"
    alpha.stackset-controller.zalando.org/reset-hpa-min-replicas-delay: 15m
spec:
  ingress:
    hosts: [my-app.example.org]
    backendPort: 8080
  routeEdits: AllStacks
  traffic:
    - stackName: my-app-v3
      weight: 100
  stackLifecycle:
    scaledownTTLSeconds: 300
    limit: 5
  stackTemplate:
    spec:
      version: v3
      autoscaler:
        minReplicas: 1
        maxReplicas: 10
        metrics:
          - type: CPU
            averageUtilization: 70
      podTemplate:
        spec:
          containers:
            - name: my-app
              image: my-app:v3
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
