apiVersion: rollouts.kruise.io/v1beta1
kind: Rollout
metadata: {name: maps-release}
spec:
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: maps}
  strategy:
    canary:
      trafficRoutings: [{service: maps, gateway: {httpRouteName: maps-public}}]
      steps:
        - replicas: 1
          matches: [{headers: [{name: X-Tester, type: RegularExpression, value: "a|b"}]}]
        - {replicas: 50%, traffic: 20%, pause: {duration: 60}}
        - {replicas: 100%}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: maps}
spec:
  replicas: 4
  selector: {matchLabels: {app: maps}}
  template:
    metadata: {labels: {app: maps}}
    spec: {containers: [{name: maps, image: "maps:3", ports: [{name: web, containerPort: 8080}]}]}
---
apiVersion: v1
kind: Service
metadata: {name: maps}
spec: {selector: {app: maps}, ports: [{port: 80, targetPort: web}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: maps-public}
spec:
  parentRefs: [{name: public}]
  rules: [{backendRefs: [{name: maps, port: 80}]}]
