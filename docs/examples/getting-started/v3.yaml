apiVersion: apps/v1
kind: Deployment
metadata:
  name: hello
  labels:
    stackset-controller.zalando.org/released-by: hello
spec:
  replicas: 4
  selector:
    matchLabels: {app: hello}
  template:
    metadata:
      labels: {app: hello}
      annotations:
        sandbox.stackshift.io/fault: crash
    spec:
      containers:
        - name: hello
          image: hello:v3
          ports: [{containerPort: 8080}]
