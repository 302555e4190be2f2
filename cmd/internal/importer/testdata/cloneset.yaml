apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: worker}
spec:
  replicas: 2
  selector:
    matchLabels: {app: worker}
  updateStrategy: {type: InPlaceIfPossible, maxUnavailable: 20%, partition: 1, paused: false}
  scaleStrategy: {maxUnavailable: 1, podsToDelete: [worker-abcde]}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  template:
    metadata: {labels: {app: worker}}
    spec: {containers: [{name: worker, image: "worker:2"}]}
