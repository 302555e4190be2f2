apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  selector:
    matchLabels: {stack-version: v1}
  template:
    metadata:
      labels: {stack-version: v1}
    spec:
      containers:
        - {name: app, image: app}
---
apiVersion: v1
kind: Service
metadata:
  name: app
spec:
  selector: {stack-version: v1}
  ports:
    - {port: 80, targetPort: 8080}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: app
spec:
  rules:
    - host: NAMESPACE.example.org
      http:
        paths:
          - pathType: ImplementationSpecific
            backend:
              service: {name: app, port: {number: 80}}
---
apiVersion: zalando.org/v1
kind: RouteGroup
metadata:
  name: app
spec:
  hosts: [group.NAMESPACE.example.org]
  backends:
    - {name: app, type: service, serviceName: app, servicePort: 80}
  defaultBackends:
    - backendName: app
  routes:
    - pathSubtree: /
