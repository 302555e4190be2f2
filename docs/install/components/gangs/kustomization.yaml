apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
patches:
  - target:
      kind: Deployment
      name: stackset-controller
    patch: |-
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --enable-gang-support
