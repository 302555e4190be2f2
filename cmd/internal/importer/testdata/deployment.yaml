apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {app: web, team: red, app.kubernetes.io/managed-by: Helm}
  annotations:
    deployment.kubernetes.io/revision: "7"
    kubectl.kubernetes.io/last-applied-configuration: '{"password": "hunter2"}'
    example.org/owner: red
spec:
  replicas: 2
  minReadySeconds: 1
  revisionHistoryLimit: 10
  progressDeadlineSeconds: 600
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  selector: {matchLabels: {app: web, tier: front}}
  template:
    metadata:
      creationTimestamp: null
      labels: {app: web, tier: front}
      annotations: {example.org/scrape: "true", example.org/api-key: hunter2}
    spec:
      dnsPolicy: ClusterFirst
      securityContext: {}
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}}
      volumes: [{name: scratch, emptyDir: {}}]
      containers:
        - name: web
          image: web:3
          args: [--port=8080, --db-password=hunter2, --token, hunter2, --token-file=/run/token]
          ports: [{name: http, containerPort: 8080}]
          resources: {requests: {cpu: 100m}}
          env:
            - {name: MODE, value: fast}
            - {name: DB_PASSWORD, value: hunter2}
            - {name: CACHE, value: "redis://:hunter2@cache"}
---
apiVersion: v1
kind: Service
metadata: {name: web, labels: {team: red}, annotations: {example.org/tier: gold}}
spec:
  type: NodePort
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: http, nodePort: 30080}]
---
apiVersion: v1
kind: Service
metadata: {name: web-peers}
spec: {clusterIP: None, selector: {app: web}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 9
  behavior: {scaleDown: {stabilizationWindowSeconds: 60}}
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
    - {type: ContainerResource, containerResource: {name: memory, container: web, target: {type: Utilization, averageUtilization: 90}}}
    - {type: Pods, pods: {metric: {name: queue}, target: {type: AverageValue, averageValue: "5"}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  annotations:
    zalando.org/skipper-filter: compress()
    nginx.ingress.kubernetes.io/auth-type: basic
    cert-manager.io/cluster-issuer: public
spec:
  ingressClassName: skipper
  tls: [{hosts: [web.example.org], secretName: web-tls}]
  rules:
    - host: web.example.org
      http:
        paths:
          - {path: /app, pathType: Prefix, backend: {service: {name: web, port: {name: http}}}}
          - {path: /admin, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
          - {path: /img, pathType: Prefix, backend: {service: {name: images, port: {number: 80}}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: database}
spec:
  podSelector: {matchLabels: {app: database}}
  ingress: [{from: [{podSelector: {matchLabels: {app: web}}}]}]
---
apiVersion: v1
kind: Secret
metadata: {name: web-tls}
stringData: {key: hunter2}
