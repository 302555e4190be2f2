# Callers in the mesh dial the Service reviews. A new version first gets the staff's
# requests and copies of a tenth of the others, then a fifth of the browsers.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: reviews
  labels:
    application: reviews
spec:
  service: {}
  virtualService:
    hosts:
      - reviews
    backendPort: 8080
    rules:
      - timeout: 5s
        retries:
          attempts: 0
  release:
    sticky: {}
    steps:
      - replicas: 1
        match:
          - cookies:
              - name: group
                value: staff
        mirror: 10
        approve: true
      - weight: 20
        approve: true
  stackLifecycle:
    limit: 5
  stackTemplate:
    spec:
      version: v1
      replicas: 2
      podTemplate:
        spec:
          containers:
            - name: reviews
              image: reviews:v1
              ports:
                - name: http
                  containerPort: 8080
              resources:
                requests:
                  cpu: 50m
                  memory: 64Mi
