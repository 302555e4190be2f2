apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: tickets}
spec:
  replicas: 4
  selector: {matchLabels: {app: tickets}}
  template:
    metadata: {labels: {app: tickets}}
    spec: {containers: [{name: tickets, image: "tickets:3", ports: [{name: web, containerPort: 8080}]}]}
  strategy:
    canary:
      stableService: tickets-stable
      canaryService: tickets-next
      trafficRouting:
        alb:
          ingress: tickets
          rootService: tickets-root
          servicePort: 80
          stickinessConfig: {enabled: true, durationSeconds: 600}
      steps: [{setWeight: 10}, {pause: {}}]
---
apiVersion: v1
kind: Service
metadata: {name: tickets-stable}
spec: {selector: {app: tickets}, ports: [{port: 80, targetPort: web}]}
---
apiVersion: v1
kind: Service
metadata: {name: tickets-next}
spec: {selector: {app: tickets}, ports: [{port: 80, targetPort: web}]}
---
apiVersion: v1
kind: Service
metadata: {name: tickets-root}
spec: {selector: {app: tickets}, ports: [{port: 80, targetPort: web}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: tickets
  annotations: {alb.ingress.kubernetes.io/scheme: internet-facing}
spec:
  ingressClassName: alb
  rules:
    - host: tickets.example.org
      http:
        paths:
          - {path: /*, pathType: ImplementationSpecific, backend: {service: {name: tickets-root, port: {name: use-annotation}}}}
