package apirules

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	netutils "k8s.io/utils/net"
	"k8s.io/utils/ptr"
)

// PodTemplate checks a template for pods of any owner. Claims names the volumes that the owner adds to each pod.
func PodTemplate(path string, template *corev1.PodTemplateSpec, claims ...string) error {
	spec, specPath := &template.Spec, path+".spec"
	return cmp.Or(
		Metadata(path+".metadata", template.Labels, template.Annotations),
		Refuse(len(spec.Containers) == 0, specPath+".containers", "is empty: add one"),
		Refuse(len(spec.EphemeralContainers) > 0, specPath+".ephemeralContainers", "is for running pods: remove it"),
		volumes(specPath+".volumes", spec.Volumes, claims),
		containers(specPath, spec, claims),
		podNames(specPath, spec),
		podNetwork(specPath, spec),
		scheduling(specPath, spec),
		IfSet(specPath+".securityContext", spec.SecurityContext, podSecurity),
		AtLeast(specPath+".activeDeadlineSeconds", spec.ActiveDeadlineSeconds, 1),
	)
}

// ReplicatedPodTemplate checks a template for pods that a controller keeps running, as a ReplicaSet does.
func ReplicatedPodTemplate(path string, template *corev1.PodTemplateSpec, claims ...string) error {
	return cmp.Or(
		PodTemplate(path, template, claims...),
		OneOf(path+".spec.restartPolicy", template.Spec.RestartPolicy, corev1.RestartPolicyAlways),
		Refuse(template.Spec.ActiveDeadlineSeconds != nil, path+".spec.activeDeadlineSeconds",
			"is for pods that run to an end: remove it"),
	)
}

func podNames(path string, spec *corev1.PodSpec) error {
	return cmp.Or(
		IfNotZero(path+".serviceAccountName", spec.ServiceAccountName, ObjectName),
		IfNotZero(path+".priorityClassName", spec.PriorityClassName, ObjectName),
		IfNotZero(path+".runtimeClassName", ptr.Deref(spec.RuntimeClassName, ""), ObjectName),
		IfNotZero(path+".nodeName", spec.NodeName, ObjectName),
		IfNotZero(path+".hostname", spec.Hostname, DNSLabel),
		IfNotZero(path+".subdomain", spec.Subdomain, DNSLabel),
		Each(path+".readinessGates", spec.ReadinessGates, func(path string, gate *corev1.PodReadinessGate) error {
			return QualifiedName(path+".conditionType", string(gate.ConditionType))
		}),
	)
}

func podNetwork(path string, spec *corev1.PodSpec) error {
	const maxNameservers = 3
	servers := ptr.Deref(spec.DNSConfig, corev1.PodDNSConfig{}).Nameservers
	return cmp.Or(
		OneOf(path+".dnsPolicy", spec.DNSPolicy,
			corev1.DNSClusterFirst, corev1.DNSClusterFirstWithHostNet, corev1.DNSDefault, corev1.DNSNone),
		Refuse(spec.DNSPolicy == corev1.DNSNone && len(servers) == 0, path+".dnsConfig.nameservers",
			"is empty, but dnsPolicy is None: add a server"),
		Refuse(len(servers) > maxNameservers, path+".dnsConfig.nameservers", "has more than 3 items: remove some"),
		Each(path+".dnsConfig.nameservers", servers, ipAddress),
		Each(path+".hostAliases", spec.HostAliases, func(path string, alias *corev1.HostAlias) error {
			hostname := func(path string, name *string) error { return ObjectName(path, *name) }
			return cmp.Or(ipAddress(path+".ip", &alias.IP), Each(path+".hostnames", alias.Hostnames, hostname))
		}),
	)
}

func ipAddress(path string, address *string) error {
	return Refuse(netutils.ParseIPSloppy(*address) == nil, path, "is no IP address: give one such as 192.0.2.1")
}

func podSecurity(path string, security *corev1.PodSecurityContext) error {
	return cmp.Or(
		IfSet(path+".runAsUser", security.RunAsUser, unixID),
		IfSet(path+".runAsGroup", security.RunAsGroup, unixID),
		IfSet(path+".fsGroup", security.FSGroup, unixID),
		Each(path+".supplementalGroups", security.SupplementalGroups, unixID),
		OneOf(path+".fsGroupChangePolicy", ptr.Deref(security.FSGroupChangePolicy, ""),
			corev1.FSGroupChangeAlways, corev1.FSGroupChangeOnRootMismatch),
		IfSet(path+".seccompProfile", security.SeccompProfile, seccomp),
	)
}

func containerSecurity(path string, security *corev1.SecurityContext) error {
	added := ptr.Deref(security.Capabilities, corev1.Capabilities{}).Add
	escalates := ptr.Deref(security.Privileged, false) || slices.Contains(added, "CAP_SYS_ADMIN")
	return cmp.Or(
		IfSet(path+".runAsUser", security.RunAsUser, unixID),
		IfSet(path+".runAsGroup", security.RunAsGroup, unixID),
		IfSet(path+".seccompProfile", security.SeccompProfile, seccomp),
		Refuse(escalates && !ptr.Deref(security.AllowPrivilegeEscalation, true), path+".allowPrivilegeEscalation",
			"is false, but the container is privileged or has CAP_SYS_ADMIN: drop one of them"),
	)
}

func unixID(path string, id *int64) error { return Between(path, *id, 0, math.MaxInt32) }

func seccomp(path string, profile *corev1.SeccompProfile) error {
	isLocal := profile.Type == corev1.SeccompProfileTypeLocalhost
	return cmp.Or(
		Required(path+".type", string(profile.Type)),
		OneOf(path+".type", profile.Type, corev1.SeccompProfileTypeRuntimeDefault, corev1.SeccompProfileTypeUnconfined,
			corev1.SeccompProfileTypeLocalhost),
		Refuse(isLocal != (profile.LocalhostProfile != nil), path+".localhostProfile",
			"goes with the type Localhost: set both or neither"),
	)
}

// volumeNames returns the volumes that a pod's containers may mount.
func volumeNames(spec *corev1.PodSpec, claims []string) sets.Set[string] {
	names := sets.New(claims...)
	for i := range spec.Volumes {
		names.Insert(spec.Volumes[i].Name)
	}
	return names
}
