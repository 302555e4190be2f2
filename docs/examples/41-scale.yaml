# One autoscaler sizes the application, whichever versions run. Its metric needs
# an adapter that serves external metrics.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: thumbnails
  labels:
    application: thumbnails
spec:
  replicas: 2
  release:
    split: Replicas
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      podTemplate:
        spec:
          containers:
            - name: thumbnails
              image: thumbnails:v1
              resources:
                requests:
                  cpu: 50m
                  memory: 64Mi
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: thumbnails
spec:
  scaleTargetRef:
    apiVersion: zalando.org/v1
    kind: StackSet
    name: thumbnails
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: External
      external:
        metric:
          name: queue-length
        target:
          type: AverageValue
          averageValue: 10
