# A browser that a version has answered stays on it, until the promotion or an abort.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: storefront
  labels:
    application: storefront
spec:
  ingress:
    hosts:
      - storefront.example.org
    backendPort: 8080
    metadata:
      annotations:
        # Other cookies are left alone, whether the application or a filter sets them.
        zalando.org/skipper-filter: setResponseHeader("Set-Cookie", "region=eu; Path=/")
  release:
    sticky:
      maxAge: 30m
    steps:
      - weight: 25
        approve: true
      - weight: 50
        approve: true
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      replicas: 2
      podTemplate:
        spec:
          containers:
            - name: storefront
              image: storefront:v1
              ports:
                - containerPort: 8080
              resources:
                requests:
                  cpu: 50m
                  memory: 64Mi
