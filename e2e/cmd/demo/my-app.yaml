# The demo's application. Each new version gets a tenth of the traffic, then half,
# and goes on only while the router counts few errors for it.
apiVersion: zalando.org/v1
kind: StackAnalysisTemplate
metadata:
  name: errors
spec:
  metrics:
    - name: rate
      web:
        endpoint: router
        path: "/{{namespace}}/{{candidate.service}}"
        jsonPath: "{.errorRate}"
      initialDelay: 2s
      interval: 1s
      count: 4
      successCondition: result < 0.02
      failureLimit: 2
---
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: my-app
  labels:
    application: my-app
spec:
  ingress:
    hosts:
      - my-app.example.org
    backendPort: 8080
  release:
    steps:
      - weight: 10
        analysis: [{template: errors}]
      - weight: 50
        analysis: [{template: errors}]
  stackLifecycle:
    drainSeconds: 3
  stackTemplate:
    spec:
      version: v1
      replicas: 4
      podTemplate:
        spec:
          containers:
            - name: my-app
              image: my-app:v1
              ports:
                - containerPort: 8080
