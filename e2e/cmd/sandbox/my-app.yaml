# An application whose image the real node has. It answers with its version.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: my-app
spec:
  ingress:
    hosts: [my-app.example.org]
    backendPort: 8080
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      replicas: 2
      podTemplate:
        spec:
          containers:
            - name: my-app
              image: localhost/app:sandbox
              env:
                - name: VERSION
                  valueFrom: {fieldRef: {fieldPath: "metadata.labels['stack-version']"}}
              ports: [{containerPort: 8080}]
              readinessProbe:
                httpGet: {path: /ready, port: 8080}
                periodSeconds: 2
