# With routeEdits, an edit of this ingress reaches all Stacks at once.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: library
  labels:
    application: library
spec:
  ingress:
    className: skipper
    hosts: [library.example.org]
    paths:
      - path: /books
        pathType: Prefix
      - path: /
        pathType: Exact
    tls:
      - hosts: [library.example.org]
        secretName: library-certificate
    backendPort: 8080
  routeEdits: AllStacks
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      podTemplate:
        spec:
          containers:
            - name: library
              image: library:v1
              ports:
                - containerPort: 8080
