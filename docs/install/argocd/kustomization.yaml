# A component for the kustomization that installs Argo CD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: argocd-cm
    behavior: merge
    files:
      - resource.customizations.health.zalando.org_StackSet=health.lua
      - resource.customizations.health.zalando.org_Stack=health.lua
      - resource.customizations.health.zalando.org_StackExperiment=health.lua
