# A stand-in: the real definition belongs to another project.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: platformcredentialssets.zalando.org
spec:
  group: zalando.org
  scope: Namespaced
  names:
    kind: PlatformCredentialsSet
    plural: platformcredentialssets
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
