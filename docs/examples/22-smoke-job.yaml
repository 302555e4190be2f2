# A Job tries each new version through its Service, before it gets any traffic.
apiVersion: zalando.org/v1
kind: StackAnalysisTemplate
metadata:
  name: smoke
spec:
  args:
    - name: path
      value: /health
  metrics:
    - name: smoke
      job:
        backoffLimit: 0
        activeDeadlineSeconds: 120
        template:
          spec:
            restartPolicy: Never
            containers:
              - name: smoke
                image: curlimages/curl
                args: [--fail, "http://$(CANDIDATE_SERVICE):8080$(ARGS_PATH)"]
---
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: accounts
  labels:
    application: accounts
spec:
  ingress:
    hosts: [accounts.example.org]
    backendPort: 8080
  routeEdits: AllStacks
  release:
    steps:
      - replicas: 1
        analysis:
          - template: smoke
            args:
              path: /login
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      replicas: 2
      podTemplate:
        spec:
          containers:
            - name: accounts
              image: accounts:v1
              ports:
                - containerPort: 8080
