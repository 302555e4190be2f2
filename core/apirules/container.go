package apirules

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

// IsSidecar reports whether an init container keeps running beside the others.
func IsSidecar(initContainer *corev1.Container) bool {
	return ptr.Deref(initContainer.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

func containers(path string, spec *corev1.PodSpec, claims []string) error {
	names, mountable := sets.New[string](), volumeNames(spec, claims)
	grace := ptr.Deref(spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	check := func(path string, c *corev1.Container, hostPorts sets.Set[string]) error {
		return cmp.Or(
			DNSLabel(path+".name", c.Name),
			Unique(path+".name", c.Name, names),
			container(path, c),
			sleeps(path+".lifecycle", new(ptr.Deref(c.Lifecycle, corev1.Lifecycle{})), grace),
			containerPorts(path+".ports", c.Ports, spec.HostNetwork, hostPorts),
			mounts(path+".volumeMounts", c.VolumeMounts, mountable),
		)
	}
	hostPorts := sets.New[string]()
	return cmp.Or(
		Each(path+".containers", spec.Containers, func(path string, c *corev1.Container) error {
			return check(path, c, hostPorts)
		}),
		// Init containers start one at a time, so each has the node's ports to itself.
		Each(path+".initContainers", spec.InitContainers, func(path string, c *corev1.Container) error {
			watched := cmp.Or(c.LivenessProbe, c.ReadinessProbe, c.StartupProbe) != nil || c.Lifecycle != nil
			return cmp.Or(
				check(path, c, sets.New[string]()),
				Refuse(watched && !IsSidecar(c), path,
					"has a probe or a lifecycle hook, which only a sidecar may: remove it, or set restartPolicy: Always"),
			)
		}),
	)
}

func container(path string, c *corev1.Container) error {
	return cmp.Or(
		Required(path+".image", c.Image),
		Refuse(c.Image != strings.TrimSpace(c.Image), path+".image", "starts or ends with white space: remove that"),
		OneOf(path+".imagePullPolicy", c.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever),
		OneOf(path+".terminationMessagePolicy", c.TerminationMessagePolicy,
			corev1.TerminationMessageReadFile, corev1.TerminationMessageFallbackToLogsOnError),
		OneOf(path+".restartPolicy", ptr.Deref(c.RestartPolicy, ""), "Always", "OnFailure", "Never"),
		Each(path+".env", c.Env, variable),
		Each(path+".envFrom", c.EnvFrom, variableSource),
		resources(path+".resources", &c.Resources),
		IfSet(path+".readinessProbe", c.ReadinessProbe, readinessProbe),
		IfSet(path+".livenessProbe", c.LivenessProbe, restartingProbe),
		IfSet(path+".startupProbe", c.StartupProbe, restartingProbe),
		IfSet(path+".lifecycle", c.Lifecycle, lifecycle),
		IfSet(path+".securityContext", c.SecurityContext, containerSecurity),
	)
}

// Protocol checks the protocol of a port.
func Protocol(path string, protocol corev1.Protocol) error {
	return OneOf(path, protocol, corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP)
}

func containerPorts(path string, ports []corev1.ContainerPort, hostNetwork bool, hostPorts sets.Set[string]) error {
	names := sets.New[string]()
	name := func(path, name string) error { return cmp.Or(PortName(path, name), Unique(path, name, names)) }
	return Each(path, ports, func(path string, port *corev1.ContainerPort) error {
		onHost := port.HostPort
		if hostNetwork {
			onHost = cmp.Or(onHost, port.ContainerPort)
		}
		claim := func(path string, number int32) error {
			address := fmt.Sprintf("%s:%d/%s", port.HostIP, number, cmp.Or(port.Protocol, corev1.ProtocolTCP))
			return cmp.Or(PortNumber(path, number), Unique(path, address, hostPorts))
		}
		return cmp.Or(
			IfNotZero(path+".name", port.Name, name),
			PortNumber(path+".containerPort", port.ContainerPort),
			Protocol(path+".protocol", port.Protocol),
			IfNotZero(path+".hostPort", onHost, claim),
			Refuse(hostNetwork && onHost != port.ContainerPort, path+".hostPort",
				"differs from containerPort, but hostNetwork is set: remove it"),
		)
	})
}
