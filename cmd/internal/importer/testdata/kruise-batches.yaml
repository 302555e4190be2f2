apiVersion: rollouts.kruise.io/v1alpha1
kind: Rollout
metadata: {name: tiles}
spec:
  objectRef:
    workloadRef: {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, name: tiles}
  strategy:
    canary:
      steps: [{replicas: 1}, {weight: 50, pause: {duration: 0}}]
---
apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: tiles}
spec:
  replicas: 4
  selector: {matchLabels: {app: tiles}}
  template:
    metadata: {labels: {app: tiles}}
    spec: {containers: [{name: tiles, image: "tiles:3", ports: [{name: web, containerPort: 8080}]}]}
---
apiVersion: v1
kind: Service
metadata: {name: tiles}
spec: {selector: {app: tiles}, ports: [{port: 80, targetPort: web}]}
