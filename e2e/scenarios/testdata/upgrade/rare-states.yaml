# Statuses that a running cluster has only for a moment, or only after a fault. They bring out the optional keys of
# the plugin's JSON. They are made up, go straight into etcd, and belong to a controller that does not run.
apiVersion: zalando.org/v1
kind: StackSet
metadata:
  name: rare
  namespace: released
  uid: rare
  generation: 1
  creationTimestamp: &time "2026-01-01T00:00:00Z"
  annotations: {stackset-controller.zalando.org/controller: absent}
spec:
  ingress: {hosts: [rare.example.org], backendPort: 8080}
  release: &plan {steps: [{weight: 33}]}
  stackLifecycle: {}
  stackTemplate:
    spec: {version: v2, group: {size: 3}, podTemplate: {spec: {containers: [{name: app, image: app}]}}}
status:
  stacks: 2
  traffic:
  - {stackName: rare-v1, serviceName: rare-v1, servicePort: 8080, weight: 66.67}
  - {stackName: rare-v2, serviceName: rare-v2, servicePort: 8080, weight: 33.33}
  release:
    phase: Paused
    reason: AnalysisInconclusive
    stable: rare-v1
    candidate: rare-v2
    target: rare-v2
    attempt: 3
    step: 1
    plan: *plan
    stepRun: {experiment: rare-3-1, uid: rare-3-1, phase: Inconclusive, since: *time, message: why, overridden: true}
    history:
    - {stack: rare-v0, uid: rare-v0, outcome: Aborted, reason: Superseded, message: why, attempt: 2}
---
apiVersion: zalando.org/v1
kind: Stack
metadata:
  name: rare-v1
  namespace: released
  uid: rare-v1
  generation: 1
  labels: {stackset: rare, stack-version: v1}
  ownerReferences: [{apiVersion: zalando.org/v1, kind: StackSet, name: rare, uid: rare}]
spec:
  podTemplate: {spec: {containers: [{name: app, image: app}]}}
status:
  observedGeneration: 1
  conditions:
  - {type: Ready, status: "False", reason: InvalidSpec, message: why, lastTransitionTime: &time "2026-01-01T00:00:00Z"}
  - {type: Stalled, status: "True", reason: InvalidSpec, message: why, lastTransitionTime: *time}
  - {type: Warning, status: "True", reason: Drifted, message: why, lastTransitionTime: *time}
---
apiVersion: zalando.org/v1
kind: Stack
metadata:
  name: rare-v2
  namespace: released
  uid: rare-v2
  generation: 1
  labels: {stackset: rare, stack-version: v2}
  ownerReferences: [{apiVersion: zalando.org/v1, kind: StackSet, name: rare, uid: rare}]
spec:
  group: {size: 3}
  podTemplate: {spec: {containers: [{name: app, image: app}]}}
status:
  group:
    groups:
    - index: 0
      revision: a
      phase: Restarting
      message: why
      surge: true
      restarts: 1
      lastRestart: {at: &time "2026-01-01T00:00:00Z", cause: why, leader: gone, inARow: 1, nextAttempt: *time}
---
apiVersion: v1
kind: Pod
metadata:
  name: rare-v2-0
  namespace: released
  uid: rare-v2-0
  labels:
    stackset: rare
    stack-version: v2
    stackset-controller.zalando.org/group-index: "0"
    stackset-controller.zalando.org/member-index: "0"
  ownerReferences: [{apiVersion: zalando.org/v1, kind: Stack, name: rare-v2, uid: rare-v2, controller: true}]
spec: {nodeName: sandbox, containers: [{name: app, image: app}]}
status: {phase: Failed}
---
apiVersion: zalando.org/v1
kind: StackExperiment
metadata:
  name: rare-3-1
  namespace: released
  uid: rare-3-1
  generation: 1
  labels: {stackset: rare}
  annotations: {stackset-controller.zalando.org/controller: absent}
  ownerReferences: [{apiVersion: zalando.org/v1, kind: StackSet, name: rare, uid: rare}]
spec: {}
status:
  phase: Inconclusive
  metrics:
  - template: watch
    name: score
    phase: Inconclusive
    message: why
    dryRun: true
    measurements: [{at: "2026-01-01T00:00:00.000000Z", verdict: Inconclusive, value: "0", message: why}]
