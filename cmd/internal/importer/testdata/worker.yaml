apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: mailer}
spec:
  replicas: 4
  selector: {matchLabels: {app: mailer}}
  template:
    metadata: {labels: {app: mailer}}
    spec: {containers: [{name: mailer, image: "mailer:3"}]}
  strategy:
    canary:
      steps:
        - pause: {duration: 30}
        - setWeight: 25
        - pause: {}
        - pause: {duration: 1m}
        - setWeight: 75
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: mailer}
spec:
  scaleTargetRef: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, name: mailer}
  minReplicaCount: 2
  triggers: [{type: rabbitmq, metadata: {host: "amqp://mail:hunter2@broker"}}]
