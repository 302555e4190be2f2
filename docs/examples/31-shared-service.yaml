# Callers dial one Service, and a canary gets a quarter of its pods. It needs the role service-split.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: stock
  labels:
    application: stock
spec:
  service:
    split: Replicas
    ports:
      - port: 80
        targetPort: http
  release:
    steps:
      - weight: 25
        approve: true
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      replicas: 4
      podTemplate:
        spec:
          containers:
            - name: stock
              image: stock:v1
              ports:
                - name: http
                  containerPort: 8080
              readinessProbe:
                httpGet:
                  path: /
                  port: http
