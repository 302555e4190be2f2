# Needs OpenKruise. A new version grows in batches beside the stable one, with
# both autoscalers held, and takes the traffic once it is approved.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: ranker
  labels:
    application: ranker
spec:
  ingress:
    hosts: [ranker.example.org]
    backendPort: 8080
  routeEdits: AllStacks
  release:
    autoscaling: Hold
    steps:
      - replicas: 1
        approve: true
      - replicas: 50%
      - replicas: 100%
        approve: true
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      workload: CloneSet
      cloneSet:
        updateStrategy:
          type: InPlaceIfPossible
      replicas: 4
      autoscaler:
        minReplicas: 4
        maxReplicas: 12
        metrics:
          - type: CPU
            averageUtilization: 70
      podTemplate:
        spec:
          containers:
            - name: ranker
              image: ranker:v1
              ports:
                - containerPort: 8080
              resources:
                requests:
                  cpu: 50m
                  memory: 64Mi
