# Each Stack gets a HorizontalPodAutoscaler. The Ingress metric needs a metrics
# adapter that knows Skipper's request rates.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: search
  labels:
    application: search
spec:
  ingress:
    hosts: [search.example.org]
    backendPort: 8080
  routeEdits: AllStacks
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      replicas: 2
      autoscaler:
        minReplicas: 2
        maxReplicas: 20
        metrics:
          - type: CPU
            averageUtilization: 70
          - type: Ingress
            average: 100
      podTemplate:
        spec:
          containers:
            - name: search
              image: search:v1
              ports:
                - containerPort: 8080
              resources:
                requests:
                  cpu: 50m
                  memory: 64Mi
