# Needs --enable-group-support, --enable-gang-support and Volcano. Each of the
# two groups gets its four machines at once, or waits without holding any.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: llm
spec:
  ingress:
    hosts: [llm.example.org]
    backendPort: 8080
  routeEdits: AllStacks
  stackLifecycle: {}
  stackTemplate:
    onChange: Update
    spec:
      version: v1
      replicas: 2
      group:
        size: 4
        gang:
          provider: Volcano
          queue: serving
      podTemplate:
        spec:
          containers:
            - name: server
              image: model-server:v1
              ports:
                - containerPort: 8080
              resources:
                limits:
                  nvidia.com/gpu: 8
