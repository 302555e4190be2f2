# A stand-in: the real definition belongs to OpenKruise. The defaults and rules
# take the place of Kruise's webhooks, as they too act within the write.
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
              x-kubernetes-validations:
                - rule: >-
                    has(self.template.metadata) && has(self.template.metadata.labels) &&
                    self.selector.matchLabels.all(key, key in self.template.metadata.labels &&
                      self.template.metadata.labels[key] == self.selector.matchLabels[key])
                  message: selector does not match the template's labels
                - rule: >-
                    self.replicas == 0 || !(string(self.updateStrategy.maxSurge) in ['0', '0%']) ||
                    !(string(self.updateStrategy.maxUnavailable) in ['0', '0%'])
                  message: maxUnavailable and maxSurge cannot both be 0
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
                template:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    metadata:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        labels: {type: object, additionalProperties: {type: string, maxLength: 63}}
                    spec:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        restartPolicy: {type: string, enum: [Always]}
                        activeDeadlineSeconds:
                          type: integer
                          x-kubernetes-validations: [{rule: "false", message: is not supported}]
                volumeClaimTemplates:
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                scaleStrategy:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  default: {}
                  properties:
                    maxUnavailable: {x-kubernetes-int-or-string: true, pattern: '^\d+%$'}
                    podsToDelete:
                      type: array
                      maxItems: 256
                      items: {type: string, maxLength: 253}
                      x-kubernetes-validations:
                        - {rule: "self.all(a, self.exists_one(b, a == b))", message: names a pod twice}
                updateStrategy:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  default: {}
                  properties:
                    type: {type: string, enum: [ReCreate, InPlaceIfPossible, InPlaceOnly], default: ReCreate}
                    partition: {x-kubernetes-int-or-string: true, minimum: 0, pattern: '^\d+%$', default: 0}
                    maxUnavailable: {x-kubernetes-int-or-string: true, minimum: 0, pattern: '^\d+%$', default: 20%}
                    maxSurge: {x-kubernetes-int-or-string: true, minimum: 0, pattern: '^\d+%$', default: 0}
                    paused: {type: boolean}
                  x-kubernetes-validations:
                    - rule: >-
                        !has(self.type) || self.type != 'InPlaceOnly' || string(self.maxSurge) in ['0', '0%']
                      message: InPlaceOnly allows no maxSurge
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
                expectedUpdatedReplicas: {type: integer, format: int32}
                currentRevision: {type: string}
                updateRevision: {type: string}
                labelSelector: {type: string}
                conditions:
                  type: array
                  items: {type: object, x-kubernetes-preserve-unknown-fields: true}
