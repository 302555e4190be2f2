# An experiment with no release: a Job puts load on two pods of a new image,
# and the pods are removed when it ends.
apiVersion: zalando.org/v1
kind: StackAnalysisTemplate
metadata:
  name: load-test
spec:
  args:
    - name: service
  metrics:
    - name: load
      job:
        backoffLimit: 0
        template:
          spec:
            restartPolicy: Never
            containers:
              - name: load
                image: load-test:v1
                args: ["http://$(ARGS_SERVICE):8080"]
---
apiVersion: zalando.org/v1
kind: StackExperiment
metadata:
  name: new-allocator
spec:
  arms:
    - name: trial
      replicas: 2
      podTemplate:
        spec:
          containers:
            - name: indexer
              image: indexer:new-allocator
              ports:
                - containerPort: 8080
  analysis:
    - template: load-test
      args:
        service: "{{arms.trial.service}}"
