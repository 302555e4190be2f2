package groups

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const resourceTPU corev1.ResourceName = "google.com/tpu"

const (
	defaultTPUPort = 8476

	variableTPUHosts = "TPU_WORKER_HOSTNAMES"
	variableTPUID    = "TPU_WORKER_ID"
	variableTPUPort  = "TPU_PROCESS_PORT"
)

// setVariables adds to each container's environment. The group's variables go
// first, because a $(NAME) sees only earlier ones, and those for TPUs go last.
func (m *member) setVariables(spec *corev1.PodSpec) {
	first := []corev1.EnvVar{
		{Name: "LWS_LEADER_ADDRESS", Value: m.leaderName() + "." + m.subdomain() + "." + m.namespace},
		{Name: "LWS_GROUP_SIZE", Value: itoa(*m.Group.Size)},
		{Name: "LWS_WORKER_INDEX", Value: itoa(m.index)},
	}
	for _, containers := range [...][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			own := slices.DeleteFunc(containers[i].Env, func(variable corev1.EnvVar) bool { return has(first, variable.Name) })
			containers[i].Env = slices.Concat(first, own)
		}
	}
	for position, container := range tpuContainers(spec) {
		m.setTPUVariables(container, position)
	}
	// An init container is no peer of its own. It is told what the pod's first container with TPUs is.
	for _, container := range requestingTPUs(spec.InitContainers) {
		m.setTPUVariables(container, 0)
	}
}

func has(variables []corev1.EnvVar, name string) bool {
	return slices.ContainsFunc(variables, func(variable corev1.EnvVar) bool { return variable.Name == name })
}

// tpuContainers returns the containers of a pod that are peers. An init container stands for a pod that has no other.
func tpuContainers(spec *corev1.PodSpec) []*corev1.Container {
	if peers := requestingTPUs(spec.Containers); peers != nil {
		return peers
	}
	early := requestingTPUs(spec.InitContainers)
	return early[:min(len(early), 1)]
}

func requestingTPUs(containers []corev1.Container) (requesting []*corev1.Container) {
	for i := range containers {
		resources := &containers[i].Resources
		limit, request := resources.Limits[resourceTPU], resources.Requests[resourceTPU]
		if !limit.IsZero() || !request.IsZero() {
			requesting = append(requesting, &containers[i])
		}
	}
	return requesting
}

// tpuPort is the template's own, or else counts up from the default.
func tpuPort(container *corev1.Container, position int) string {
	for _, variable := range slices.Backward(container.Env) {
		if variable.Name == variableTPUPort && variable.Value != "" {
			return variable.Value
		}
	}
	return itoa(int32(defaultTPUPort + position))
}

// setTPUVariables tells a container about its peers, which are all the containers of the group that have TPUs.
// With subgroups, they are the first such container of each pod in the subgroup.
func (m *member) setTPUVariables(container *corev1.Container, position int) {
	if has(container.Env, variableTPUHosts) || has(container.Env, variableTPUID) {
		return
	}
	if m.Group.SubGroup != nil {
		position = 0
	}
	var hosts, addresses []string
	var id int32
	subgroup, inSubgroup := m.subgroup(m.index)
	for peer := range *m.Group.Size {
		theirs, in := m.subgroup(peer)
		if theirs != subgroup || in != inSubgroup {
			continue
		}
		host := podName(m.stack, m.group, peer) + "." + m.subdomain()
		for at, other := range tpuContainers(&m.template(peer).Spec) {
			if m.Group.SubGroup != nil && at > 0 {
				break
			}
			if peer == m.index && at == position {
				id = int32(len(hosts))
			}
			hosts = append(hosts, host)
			addresses = append(addresses, host+":"+tpuPort(other, at))
		}
	}
	for _, variable := range [...]corev1.EnvVar{
		{Name: variableTPUHosts, Value: strings.Join(hosts, ",")},
		{Name: variableTPUID, Value: itoa(id)},
		{Name: "TPU_NAME", Value: m.leaderName()},
		{Name: "TPU_PROCESS_ADDRESSES", Value: strings.Join(addresses, ",")},
		{Name: variableTPUPort, Value: tpuPort(container, position)},
	} {
		if !has(container.Env, variable.Name) {
			container.Env = append(container.Env, variable)
		}
	}
}
