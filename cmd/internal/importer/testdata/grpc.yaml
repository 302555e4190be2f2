apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: geo}
spec:
  replicas: 4
  selector: {matchLabels: {app: geo}}
  template:
    metadata: {labels: {app: geo}}
    spec: {containers: [{name: geo, image: "geo:3", ports: [{name: web, containerPort: 8080}]}]}
  strategy:
    canary:
      stableService: geo
      canaryService: geo-next
      trafficRouting: {plugins: {example/gateway: {grpcRoute: geo-calls}}}
      steps: [{setWeight: 20}, {pause: {}}]
---
apiVersion: v1
kind: Service
metadata: {name: geo}
spec: {selector: {app: geo}, ports: [{port: 80, targetPort: web}]}
---
apiVersion: v1
kind: Service
metadata: {name: geo-next}
spec: {selector: {app: geo}, ports: [{port: 80, targetPort: web}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: geo-calls}
spec:
  parentRefs: [{name: inner}]
  hostnames: [geo.example.org]
  rules:
    - matches: [{method: {service: geo.Lookup}}]
      backendRefs: [{name: geo, port: 80}, {name: geo-next, port: 80}]
