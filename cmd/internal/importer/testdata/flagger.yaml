apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: news}
spec:
  provider: istio
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: news}
  progressDeadlineSeconds: 90
  service:
    port: 80
    targetPort: 8080
    hosts: [news.example.org]
    gateways: [edge/public]
    timeout: 3s
    apex: {labels: {team: desk}}
  analysis:
    interval: 30s
    threshold: 3
    stepWeight: 20
    maxWeight: 60
    sessionAffinity: {cookieName: edition, maxAge: 600}
    metrics:
      - {name: request-success-rate, interval: 2m, thresholdRange: {min: 99.5}}
      - name: backlog
        templateRef: {name: backlog}
        templateVariables: {queue: articles}
        thresholdRange: {max: 40}
    webhooks:
      - {name: smoke, type: pre-rollout, url: "http://tester/", metadata: {token: hunter2}}
      - {name: tell, type: event, url: "http://chat/"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: news}
spec:
  replicas: 0
  selector: {matchLabels: {app: news}}
  template:
    metadata: {labels: {app: news}}
    spec: {containers: [{name: news, image: "news:3", ports: [{name: web, containerPort: 8080}]}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: news-primary}
spec:
  replicas: 5
  selector: {matchLabels: {app: news-primary}}
  template:
    metadata: {labels: {app: news-primary}}
    spec: {containers: [{name: news, image: "news:3", ports: [{name: web, containerPort: 8080}]}]}
---
apiVersion: v1
kind: Service
metadata: {name: news}
spec: {selector: {app: news-primary}, ports: [{port: 80, targetPort: web}]}
---
apiVersion: v1
kind: Service
metadata: {name: news-primary}
spec: {selector: {app: news-primary}, ports: [{port: 80, targetPort: web}]}
---
apiVersion: v1
kind: Service
metadata: {name: news-canary}
spec: {selector: {app: news}, ports: [{port: 80, targetPort: web}]}
---
apiVersion: flagger.app/v1beta1
kind: MetricTemplate
metadata: {name: backlog}
spec:
  provider: {type: prometheus, address: "http://metrics.monitoring:9090"}
  query: max(max_over_time(backlog{namespace="{{ namespace }}",pod=~"{{ target }}-.*",queue="{{ variables.queue }}"}[{{ interval }}]))
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: news}
spec:
  minAvailable: 50%
  selector: {matchLabels: {app: news-primary}}
