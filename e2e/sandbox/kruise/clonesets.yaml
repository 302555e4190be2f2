# A stand-in: the real definition belongs to OpenKruise. The defaults take the
# place of Kruise's webhook, as they too are added within the write.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clonesets.apps.kruise.io
spec:
  group: apps.kruise.io
  scope: Namespaced
  names:
    kind: CloneSet
    plural: clonesets
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.replicas
          statusReplicasPath: .status.replicas
          labelSelectorPath: .status.labelSelector
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [selector, template]
              properties:
                replicas: {type: integer, format: int32, minimum: 0, default: 1}
                minReadySeconds: {type: integer, format: int32, minimum: 0}
                selector:
                  type: object
                  required: [matchLabels]
                  properties:
                    matchLabels:
                      type: object
                      minProperties: 1
                      maxProperties: 64
                      additionalProperties: {type: string, maxLength: 63}
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: is immutable}
                template: {type: object, x-kubernetes-preserve-unknown-fields: true}
                volumeClaimTemplates:
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                scaleStrategy: {type: object, x-kubernetes-preserve-unknown-fields: true}
                updateStrategy:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  default: {}
                  properties:
                    type: {type: string, enum: [ReCreate, InPlaceIfPossible, InPlaceOnly], default: ReCreate}
                    partition: {x-kubernetes-int-or-string: true, default: 0}
                    maxUnavailable: {x-kubernetes-int-or-string: true, default: 20%}
                    maxSurge: {x-kubernetes-int-or-string: true, default: 0}
                    paused: {type: boolean}
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                replicas: {type: integer, format: int32}
                readyReplicas: {type: integer, format: int32}
                availableReplicas: {type: integer, format: int32}
                updatedReplicas: {type: integer, format: int32}
                updatedReadyReplicas: {type: integer, format: int32}
                updatedAvailableReplicas: {type: integer, format: int32}
                labelSelector: {type: string}
