# No routes are made. Another controller reads status.traffic and makes them.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: ledger
  labels:
    application: ledger
spec:
  externalIngress:
    backendPort: 8080
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      podTemplate:
        spec:
          containers:
            - name: ledger
              image: ledger:v1
              ports:
                - containerPort: 8080
