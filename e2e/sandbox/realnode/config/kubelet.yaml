apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix://{{.Socket}}
volumePluginDir: /var/lib/kubelet/volumeplugins

# The node's ids have no right to the host's cgroups and sysctls.
featureGates: {KubeletInUserNamespace: true}
cgroupDriver: cgroupfs
cgroupsPerQOS: false
enforceNodeAllocatable: []
makeIPTablesUtilChains: false

# The host's swap, memory and disks must cost the node no pod, and no image, which it could not pull again.
failSwapOn: false
localStorageCapacityIsolation: false
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 0%, nodefs.available: 0%, imagefs.available: 0%}

# Only the sandbox's own network reaches the kubelet's port.
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}

clusterDNS: [{{.Address}}]
clusterDomain: cluster.local
resolvConf: ""
