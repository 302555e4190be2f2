# Needs --notification-receivers, with the receivers shop-chat and shop-pager.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: basket
  labels:
    application: basket
spec:
  ingress:
    hosts: [basket.example.org]
    backendPort: 8080
  notify:
    - receiver: shop-chat
    - receiver: shop-pager
      occasions: [Started, Promoted, Aborted, RolledBack, Stalled]
  release:
    steps:
      - weight: 50
        approve: true
  stackLifecycle:
    drainSeconds: 1
  stackTemplate:
    spec:
      version: v1
      replicas: 2
      podTemplate:
        spec:
          containers:
            - name: basket
              image: basket:v1
              ports:
                - containerPort: 8080
