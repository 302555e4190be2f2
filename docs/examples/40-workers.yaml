# A worker has no route and no Service. Each new version gets a quarter of the
# pods, and all of them once somebody approves.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: mailer
  labels:
    application: mailer
spec:
  replicas: 4
  release:
    split: Replicas
    steps:
      - weight: 25
        approve: true
  stackLifecycle: {}
  stackTemplate:
    onChange: NewStack
    spec:
      version: v1
      podTemplate:
        spec:
          containers:
            - name: mailer
              image: mailer:v1
              resources:
                requests:
                  cpu: 50m
                  memory: 64Mi
