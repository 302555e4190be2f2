apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: wiki}
spec:
  replicas: 4
  selector: {matchLabels: {app: wiki}}
  template:
    metadata: {labels: {app: wiki}}
    spec: {containers: [{name: wiki, image: "wiki:3", ports: [{name: web, containerPort: 8080}]}]}
  strategy:
    canary:
      stableService: wiki
      canaryService: wiki-next
      trafficRouting: {nginx: {stableIngress: wiki}}
      steps:
        - setCanaryScale: {replicas: 1}
        - pause: {}
        - setCanaryScale: {matchTrafficWeight: true}
        - setWeight: 25
        - pause: {}
---
apiVersion: v1
kind: Service
metadata: {name: wiki}
spec: {selector: {app: wiki}, ports: [{port: 80, targetPort: web}]}
---
apiVersion: v1
kind: Service
metadata: {name: wiki-next}
spec: {selector: {app: wiki}, ports: [{port: 80, targetPort: web}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: wiki
  annotations: {nginx.ingress.kubernetes.io/auth-type: basic}
spec:
  ingressClassName: nginx
  rules:
    - host: wiki.example.org
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: wiki, port: {number: 80}}}}
