# Needs --enable-group-support. A drain takes one of the three groups at a time,
# and a pod that is told to end goes on until the router has let go of its group.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: speech
spec:
  ingress:
    hosts: [speech.example.org]
    backendPort: 8080
  routeEdits: AllStacks
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      replicas: 3
      group:
        size: 2
      disruptionBudget:
        maxUnavailable: 1
      podTemplate:
        spec:
          containers:
            - name: server
              image: speech:v1
              ports:
                - containerPort: 8080
              lifecycle:
                preStop:
                  sleep: {seconds: 10}
