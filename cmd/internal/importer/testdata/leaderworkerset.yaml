apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata:
  name: llm
  annotations:
    leaderworkerset.sigs.k8s.io/exclusive-topology: example.org/rack
    leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology: kubernetes.io/hostname
spec:
  replicas: 1
  startupPolicy: LeaderReady
  networkConfig: {subdomainPolicy: UniquePerReplica}
  rolloutStrategy:
    type: RollingUpdate
    rollingUpdateConfiguration: {maxUnavailable: 1, maxSurge: 50%, partition: 0}
  leaderWorkerTemplate:
    size: 2
    restartPolicy: Default
    subGroupPolicy: {subGroupSize: 2, subGroupPolicyType: LeaderWorker}
    persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
    volumeClaimTemplates:
      - metadata: {name: weights}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    leaderTemplate:
      metadata: {labels: {role: leader}}
      spec:
        containers:
          - name: server
            image: model:1
            env:
              - {name: SET, valueFrom: {fieldRef: {fieldPath: "metadata.labels['leaderworkerset.sigs.k8s.io/name']"}}}
    workerTemplate:
      spec: {containers: [{name: worker, image: "model:1"}]}
---
apiVersion: v1
kind: Service
metadata: {name: llm}
spec: {clusterIP: None, selector: {leaderworkerset.sigs.k8s.io/name: llm}}
---
apiVersion: v1
kind: Service
metadata: {name: llm-leader}
spec:
  selector: {leaderworkerset.sigs.k8s.io/name: llm, role: leader}
  ports: [{port: 8000}]
