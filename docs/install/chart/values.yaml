# docs/reference/installation.md describes every value.

# For a parent chart's condition.
enabled: true
global: {}

nameOverride: ""
fullnameOverride: ""
commonLabels: {}
commonAnnotations: {}

serviceAccount:
  create: true
  # The default is the Deployment's name.
  name: ""
  labels: {}
  annotations: {}
  automount: true

rbac:
  create: true
  # Let the cluster's view, edit and admin roles cover Stackshift's kinds.
  aggregate: true

clusterDomains: []
# Name each Stack's own host STACK.NAMESPACE.DOMAIN, so that namespaces cannot clash.
namespacedStackHosts: false

image:
  repository: ""
  # The default is the chart's appVersion.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

watchNamespace: ""
controllerID: ""

crds:
  install: true

# Each sets its flag, and grants its rights only while it is on.
features:
  analysis: true
  cloneSets: true
  disruptionBudgets: true
  httpRoutes: true
  grpcRoutes: true
  virtualServices: true
  routeGroups: false
  groups: false
  gangs: false
  workloadRefs: false
  configMaps: false
  secrets: false
  credentials: false
  # For spec.service.split, which labels pods. It has rights and no flag.
  serviceSplit: false

analysis:
  # A relative credential path, SECRET/KEY, mounts that Secret.
  endpoints: []
  # With watchNamespace, also grant the cluster-wide right to read ClusterStackAnalysisTemplates.
  clusterTemplates: false

notifications:
  # A relative path of a secret, SECRET/KEY, mounts that Secret.
  receivers: []

leaderElection:
  enabled: false
  replicas: 2

metrics:
  service: false
  serviceMonitor: false
  prometheusRule: false
  dashboard: false
  # For the ServiceMonitor and the PrometheusRule, which a Prometheus selects by label.
  labels: {}

# The request fits 2,000 StackSets of three Stacks, and the limit 5,000. Allow 85 KiB for each further one.
resources:
  requests:
    cpu: 50m
    memory: 256Mi
  limits:
    memory: 512Mi

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault

nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
priorityClassName: ""

podLabels: {}
podAnnotations: {}

extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
