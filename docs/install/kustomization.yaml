apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crds/stacksets.yaml
  - crds/stacks.yaml
  - crds/stackexperiments.yaml
  - crds/stackanalysistemplates.yaml
  - crds/clusterstackanalysistemplates.yaml
  - rbac.yaml
  - user-roles.yaml
  - deployment.yaml
