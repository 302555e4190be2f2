# Until it is approved, a new version gets only the requests of beta testers and staff.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: profile
  labels:
    application: profile
spec:
  ingress:
    hosts:
      - profile.example.org
    backendPort: 8080
  routeEdits: AllStacks
  release:
    steps:
      - replicas: 1
        match:
          - headers:
              - name: X-Beta
                value: "1"
          - cookies:
              - name: group
                regex: ^staff$
        approve: true
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      replicas: 4
      podTemplate:
        spec:
          containers:
            - name: profile
              image: profile:v1
              ports:
                - containerPort: 8080
              resources:
                requests:
                  cpu: 50m
                  memory: 64Mi
