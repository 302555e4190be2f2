apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: pay}
spec:
  replicas: 2
  progressDeadlineSeconds: 300
  selector: {matchLabels: {app: pay}}
  template:
    metadata: {labels: {app: pay}}
    spec: {containers: [{name: pay, image: "pay:9"}]}
  strategy:
    canary:
      stableService: pay
      canaryService: pay-canary
      maxSurge: 25%
      trafficRouting:
        managedRoutes: [{name: beta}, {name: shadow}]
        plugins: {example/skipper: {ingress: pay}}
      analysis:
        startingStep: 2
        templates: [{templateName: success-rate}]
        args:
          - {name: service, value: pay-canary}
          - {name: namespace, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
      steps:
        - setCanaryScale: {replicas: 1}
        - setHeaderRoute: {name: beta, match: [{headerName: X-Beta, headerValue: {prefix: v1.}}]}
        - pause: {}
        - setMirrorRoute: {name: shadow, percentage: 35, match: [{path: {prefix: /}}]}
        - pause: {duration: 90}
        - setHeaderRoute: {name: beta}
        - setMirrorRoute: {name: shadow}
        - setCanaryScale: {matchTrafficWeight: true}
        - setWeight: 10
        - analysis:
            templates: [{templateName: imported-smoke, clusterScope: true}]
            args: [{name: host, value: pay-canary.shop.svc}]
        - pause: {duration: 1h}
        - experiment:
            duration: 5m
            templates:
              - {name: baseline, specRef: stable, weight: 5, metadata: {labels: {app: pay, arm: old}}}
              - {name: canary, specRef: canary, weight: 5, replicas: 2}
            analyses:
              - {name: rate, templateName: success-rate, args: [{name: service, value: checkout}, {name: namespace, value: shop}]}
        - setWeight: 40
        - analysis:
            templates: [{templateName: mixed}]
        - setWeight: 60
        - analysis:
            templates: [{templateName: imported-smoke, clusterScope: true}]
            args: [{name: host, valueFrom: {podTemplateHashValue: Latest}}]
        - setMirrorRoute: {name: shadow, match: [{method: {exact: GET}}]}
        - plugin: {name: example/gate, config: {token: hunter2}}
---
apiVersion: v1
kind: Service
metadata: {name: pay}
spec: {selector: {app: pay, rollouts-pod-template-hash: 5d8f}, ports: [{port: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: pay-canary}
spec: {selector: {app: pay}, ports: [{port: 8080}]}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: pay}
spec:
  ingressClassName: skipper
  rules:
    - host: pay.example.org
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: pay, port: {number: 8080}}}}]}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: success-rate}
spec:
  args: [{name: service}, {name: namespace}, {name: least, value: "0.95"}]
  metrics:
    - name: Success_Rate
      interval: 30s
      initialDelay: 1m
      failureLimit: 2
      consecutiveErrorLimit: 0
      successCondition: result[0] >= {{ args.least }} and result[0] <= 1
      provider:
        prometheus:
          address: http://reader:hunter2@prometheus.monitoring:9090/
          headers: [{key: X-Scope-OrgID, value: hunter2}]
          query: |
            sum(rate(requests{namespace="{{args.namespace}}",service="{{args.service}}",code!~"5.."}[1m]))
            / sum(rate(requests{namespace="{{args.namespace}}",service="{{args.service}}"}[1m]))
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: mixed}
spec:
  args: [{name: api-token, valueFrom: {secretKeyRef: {name: judge, key: token}}}]
  dryRun: [{metricName: ping}]
  metrics:
    - name: verdict
      count: "3"
      interval: 10s
      successCondition: result == true
      provider:
        web:
          url: https://judge.example.org/api/verdict?app=pay
          method: POST
          timeoutSeconds: 20
          jsonBody: {strict: true}
          jsonPath: "{$.ok}"
          headers: [{key: Authorization, value: "Bearer {{args.api-token}}"}, {key: X-Team, value: red}]
    - name: ping
      provider: {web: {url: "https://judge.example.org/ping"}}
    - name: vendor
      successCondition: result < 1
      provider: {wavefront: {query: "ts(errors)"}}
    - name: lenient
      successCondition: len(result) == 0 || result[0] < 1
      provider: {prometheus: {address: "http://prometheus.monitoring:9090", query: errors}}
---
apiVersion: argoproj.io/v1alpha1
kind: ClusterAnalysisTemplate
metadata: {name: imported-smoke}
spec:
  args: [{name: host, value: localhost}]
  metrics:
    - name: smoke
      provider:
        job:
          spec:
            backoffLimit: 0
            template:
              spec:
                restartPolicy: Never
                containers: [{name: smoke, image: "smoke:1", args: ["--host={{args.host}}"]}]
