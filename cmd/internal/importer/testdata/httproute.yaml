apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec: {containers: [{name: api, image: "api:1"}]}
---
apiVersion: v1
kind: Service
metadata: {name: api}
spec: {selector: {app: api}, ports: [{port: 8080}]}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: api}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}, maxReplicas: 4, targetCPUUtilizationPercentage: 60}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: api, labels: {exposure: public}}
spec:
  parentRefs: [{name: public, namespace: infra, sectionName: https}]
  hostnames: [api.example.org]
  rules:
    - name: main
      matches: [{path: {type: PathPrefix, value: /v1}}]
      timeouts: {request: 5s}
      filters:
        - type: RequestHeaderModifier
          requestHeaderModifier:
            set: [{name: X-Edge, value: "1"}, {name: Authorization, value: Bearer hunter2}]
      backendRefs: [{name: api, port: 8080}]
    - matches: [{path: {type: PathPrefix, value: /docs}}]
      backendRefs: [{name: docs, port: 80}]
    - matches: [{headers: [{name: X-Api-Key, value: hunter2}]}]
      backendRefs: [{name: api, port: 8080}]
