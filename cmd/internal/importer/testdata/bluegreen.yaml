apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: cart}
spec:
  replicas: 2
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: cart, scaleDown: onsuccess}
  strategy:
    blueGreen:
      activeService: cart
      previewReplicaCount: 1
      autoPromotionSeconds: 30
      scaleDownDelaySeconds: 600
      prePromotionAnalysis: {templates: [{templateName: latency}]}
      postPromotionAnalysis: {templates: [{templateName: latency}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cart}
spec:
  replicas: 0
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec: {containers: [{name: cart, image: "cart:4"}]}
---
apiVersion: v1
kind: Service
metadata: {name: cart}
spec: {selector: {app: cart}, ports: [{port: 8080}]}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: latency}
spec:
  metrics:
    - name: p99
      count: 5
      interval: 20s
      inconclusiveLimit: 1
      successCondition: result[0] < 0.3
      failureCondition: result[0] > 1
      provider: {prometheus: {address: "http://prometheus.monitoring:9090", query: "latency:p99"}}
