# Needs --enable-group-support. Two copies of a model that spans two machines
# each. An edit of the template replaces them in place, with one to spare.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: llm
  labels:
    application: llm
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
        size: 2
        rollingUpdate:
          maxUnavailable: 0
          maxSurge: 1
        volumeClaimTemplates:
          - metadata:
              name: weights
            spec:
              accessModes: [ReadWriteOnce]
              resources:
                requests:
                  storage: 500Gi
        leaderTemplate:
          spec:
            containers:
              - name: server
                image: model-server:v1
                command: [vllm, serve, /weights]
                args:
                  - --port=8080
                  - --tensor-parallel-size=8
                  - --pipeline-parallel-size=$(LWS_GROUP_SIZE)
                  - --nnodes=$(LWS_GROUP_SIZE)
                  - --node-rank=$(LWS_WORKER_INDEX)
                  - --master-addr=$(LWS_LEADER_ADDRESS)
                ports:
                  - containerPort: 8080
                readinessProbe:
                  httpGet:
                    path: /health
                    port: 8080
                resources:
                  limits:
                    nvidia.com/gpu: 8
                volumeMounts:
                  - name: weights
                    mountPath: /weights
      podTemplate:
        spec:
          containers:
            - name: worker
              image: model-server:v1
              command: [vllm, serve, /weights]
              args:
                - --headless
                - --tensor-parallel-size=8
                - --pipeline-parallel-size=$(LWS_GROUP_SIZE)
                - --nnodes=$(LWS_GROUP_SIZE)
                - --node-rank=$(LWS_WORKER_INDEX)
                - --master-addr=$(LWS_LEADER_ADDRESS)
              resources:
                limits:
                  nvidia.com/gpu: 8
              volumeMounts:
                - name: weights
                  mountPath: /weights
