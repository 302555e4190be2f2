# Needs --enable-routegroup-support and the RouteGroup CRD.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: shop
  labels:
    application: shop
spec:
  routegroup:
    hosts: [shop.example.org]
    backendPort: 8080
    additionalBackends:
      - name: refuse
        type: shunt
    routes:
      # A route that names no backend goes to the Stack.
      - pathSubtree: /
      - pathSubtree: /admin
        filters:
          - status(403)
        backends:
          - backendName: refuse
  routeEdits: AllStacks
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      podTemplate:
        spec:
          containers:
            - name: shop
              image: shop:v1
              ports:
                - containerPort: 8080
