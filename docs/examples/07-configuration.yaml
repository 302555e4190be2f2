# Needs --enable-configmap-support, --enable-secret-support and --enable-pcs-support.
# All four objects are deleted with the Stack billing-v1.
apiVersion: v1
kind: ConfigMap
metadata:
  name: billing-v1-rates
data:
  VAT: "19"
---
apiVersion: v1
kind: Secret
metadata:
  name: billing-v1-database
stringData:
  PASSWORD: example
---
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: billing
  labels:
    application: billing
spec:
  ingress:
    hosts: [billing.example.org]
    backendPort: 8080
  routeEdits: AllStacks
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v1
      configurationResources:
        - configMapRef:
            name: billing-v1-rates
        - secretRef:
            name: billing-v1-database
        - configMap:
            name: billing-v1-settings
            data:
              LOG_LEVEL: info
        - platformCredentialsSet:
            name: billing-v1-tokens
            tokens:
              orders:
                privileges:
                  - orders.read
      podTemplate:
        spec:
          containers:
            - name: billing
              image: billing:v1
              ports:
                - containerPort: 8080
              envFrom:
                - configMapRef:
                    name: billing-v1-rates
                - secretRef:
                    name: billing-v1-database
                - configMapRef:
                    name: billing-v1-settings
