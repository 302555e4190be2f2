# For kubectl stackset plan, against the apps of upgrade_apps_test.go: a switch, a release and a foreign document.
apiVersion: zalando.org/v1
kind: StackSet
metadata: {name: external}
spec:
  externalIngress: {backendPort: 8080}
  traffic: [{stackName: external-v1, weight: 100}]
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v2
      podTemplate: {spec: {containers: [{name: app, image: external, ports: [{containerPort: 8080}]}]}}
---
apiVersion: zalando.org/v1
kind: StackSet
metadata: {name: aborted}
spec:
  ingress: {hosts: [aborted.released.example.org], backendPort: 8080}
  release: {analysis: [{template: watch}], steps: [{weight: 50, approve: true}]}
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: v3
      podTemplate: {spec: {containers: [{name: app, image: aborted, ports: [{containerPort: 8080}]}]}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: foreign, namespace: released}
