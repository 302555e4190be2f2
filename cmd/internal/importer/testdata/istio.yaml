apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: rates}
spec:
  replicas: 4
  selector: {matchLabels: {app: rates}}
  template:
    metadata: {labels: {app: rates}}
    spec: {containers: [{name: rates, image: "rates:3", ports: [{name: web, containerPort: 8080}]}]}
  strategy:
    canary:
      stableService: rates
      canaryService: rates-next
      trafficRouting:
        managedRoutes: [{name: staff}]
        istio: {virtualService: {name: rates-routes}}
      steps:
        - setCanaryScale: {replicas: 2}
          setHeaderRoute: {name: staff, match: [{headerName: X-Staff, headerValue: {exact: "yes"}}]}
        - pause: {}
        - setWeight: 30
        - pause: {}
---
apiVersion: v1
kind: Service
metadata: {name: rates}
spec: {selector: {app: rates}, ports: [{port: 80, targetPort: web}]}
---
apiVersion: v1
kind: Service
metadata: {name: rates-next}
spec: {selector: {app: rates}, ports: [{port: 80, targetPort: web}]}
---
apiVersion: networking.istio.io/v1beta1
kind: VirtualService
metadata: {name: rates-routes}
spec:
  hosts: [rates, rates.example.org]
  gateways: [mesh, edge/public]
  http:
    - match: [{headers: {x-next: {exact: "1"}}}]
      route: [{destination: {host: rates-next}}]
    - name: main
      match: [{uri: {prefix: /v2/}, headers: {accept: {regex: ".*json"}}}]
      rewrite: {uri: /}
      timeout: 5s
      retries: {attempts: 3, perTryTimeout: 1s, retryOn: 5xx}
      corsPolicy: {allowMethods: [GET]}
      route:
        - {destination: {host: rates, port: {number: 80}}, weight: 100}
        - {destination: {host: rates-next, port: {number: 80}}, weight: 0}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: rates}
spec:
  host: rates
  trafficPolicy: {tls: {mode: ISTIO_MUTUAL}}
