# Kubernetes' own types of metric. They need an adapter for the custom and
# external metrics APIs, such as prometheus-adapter.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: resizer
spec:
  ingress:
    hosts:
      - resizer.example.org
    backendPort: 8080
  routeEdits: AllStacks
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      autoscaler:
        maxReplicas: 20
        metrics:
          - type: Pods
            pods:
              metric: {name: busy_threads}
              target: {type: AverageValue, averageValue: 7500m}
          - type: Object
            object:
              describedObject: {apiVersion: v1, kind: Service, name: "{{stack.service}}"}
              metric: {name: requests_per_second}
              target: {type: AverageValue, averageValue: "100"}
          - type: External
            external:
              metric:
                name: queue_wait_seconds
                selector:
                  matchLabels: {queue: resizer, version: "{{stack.version}}"}
              target: {type: Value, value: "0.5"}
      podTemplate:
        spec:
          containers:
            - name: resizer
              image: resizer:v1
              ports:
                - containerPort: 8080
