# A drain evicts one pod of each serving Stack at a time, and a pod that is told
# to end goes on serving until the router has let go of it.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: tickets
spec:
  ingress:
    hosts:
      - tickets.example.org
    backendPort: 8080
  routeEdits: AllStacks
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: 1.4.2
      replicas: 2
      disruptionBudget:
        maxUnavailable: 1
      podTemplate:
        spec:
          containers:
            - name: tickets
              image: tickets:1.4.2
              ports:
                - containerPort: 8080
              lifecycle:
                preStop:
                  sleep: {seconds: 5}
