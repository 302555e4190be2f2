# Fresh copies of the old and the new version get a tenth of the traffic each,
# so that neither has warmer caches. Needs 19-compare.yaml.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: pricing
  labels:
    application: pricing
spec:
  ingress:
    hosts: [pricing.example.org]
    backendPort: 8080
  routeEdits: AllStacks
  release:
    steps:
      - experiment:
          arms:
            - name: baseline
              from: Stable
              weight: 10
            - name: canary
              from: Candidate
              weight: 10
          analysis:
            - template: compare
              args:
                baseline: "{{arms.baseline.routeId}}"
                candidate: "{{arms.canary.routeId}}"
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      replicas: 2
      podTemplate:
        spec:
          containers:
            - name: pricing
              image: pricing:v1
              ports:
                - containerPort: 8080
