apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: quiz}
spec:
  provider: gatewayapi:v1
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: quiz}
  service:
    port: 8080
    hosts: [quiz.example.org]
    gatewayRefs: [{name: public, namespace: edge}]
    match: [{uri: {prefix: /play}}]
  analysis:
    iterations: 4
    match:
      - headers: {user-agent: {suffix: Beta}}
      - headers: {cookie: {regex: "(.*; )?tester=1(;.*)?"}}
      - sourceLabels: {app: robot}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: quiz}
spec:
  replicas: 2
  selector: {matchLabels: {app: quiz}}
  template:
    metadata: {labels: {app: quiz}}
    spec: {containers: [{name: quiz, image: "quiz:3", ports: [{name: web, containerPort: 8080}]}]}
