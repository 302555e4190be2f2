package apirules

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

func readinessProbe(path string, p *corev1.Probe) error {
	return cmp.Or(
		probe(path, p),
		Refuse(p.TerminationGracePeriodSeconds != nil, path+".terminationGracePeriodSeconds",
			"is for probes that restart a container: remove it"),
	)
}

// restartingProbe checks a liveness or startup probe.
func restartingProbe(path string, p *corev1.Probe) error {
	return cmp.Or(
		probe(path, p),
		Refuse(p.SuccessThreshold > 1, path+".successThreshold", "can only be 1 for this probe: remove it"),
		AtLeast(path+".terminationGracePeriodSeconds", p.TerminationGracePeriodSeconds, 1),
	)
}

func probe(path string, p *corev1.Probe) error {
	return cmp.Or(
		Refuse(alternatives(p.ProbeHandler) != 1, path, "needs exactly one of exec, httpGet, tcpSocket and grpc: keep one"),
		IfSet(path+".exec", p.Exec, execAction),
		IfSet(path+".httpGet", p.HTTPGet, httpAction),
		IfSet(path+".tcpSocket", p.TCPSocket, tcpAction),
		IfSet(path+".grpc", p.GRPC, func(path string, action *corev1.GRPCAction) error {
			return PortNumber(path+".port", action.Port)
		}),
		AtLeast(path+".initialDelaySeconds", &p.InitialDelaySeconds, 0),
		AtLeast(path+".timeoutSeconds", &p.TimeoutSeconds, 0),
		AtLeast(path+".periodSeconds", &p.PeriodSeconds, 0),
		AtLeast(path+".successThreshold", &p.SuccessThreshold, 0),
		AtLeast(path+".failureThreshold", &p.FailureThreshold, 0),
	)
}

func lifecycle(path string, hooks *corev1.Lifecycle) error {
	return cmp.Or(IfSet(path+".postStart", hooks.PostStart, hook), IfSet(path+".preStop", hooks.PreStop, hook))
}

func hook(path string, h *corev1.LifecycleHandler) error {
	return cmp.Or(
		Refuse(alternatives(*h) != 1, path, "needs exactly one of exec, httpGet and sleep: keep one"),
		IfSet(path+".exec", h.Exec, execAction),
		IfSet(path+".httpGet", h.HTTPGet, httpAction),
		IfSet(path+".tcpSocket", h.TCPSocket, tcpAction),
	)
}

// sleeps checks the hooks that sleep, which must end within the pod's grace period.
func sleeps(path string, hooks *corev1.Lifecycle, grace int64) error {
	within := func(path string, h *corev1.LifecycleHandler) error {
		return Refuse(h.Sleep != nil && (h.Sleep.Seconds < 0 || h.Sleep.Seconds > grace), path+".sleep.seconds",
			"is not within terminationGracePeriodSeconds, which is 30 by default: change one of them")
	}
	return cmp.Or(IfSet(path+".postStart", hooks.PostStart, within), IfSet(path+".preStop", hooks.PreStop, within))
}

func execAction(path string, action *corev1.ExecAction) error {
	return Refuse(len(action.Command) == 0, path+".command", "is empty: add one")
}

func tcpAction(path string, action *corev1.TCPSocketAction) error {
	return Port(path+".port", action.Port)
}

func httpAction(path string, action *corev1.HTTPGetAction) error {
	return cmp.Or(
		Port(path+".port", action.Port),
		OneOf(path+".scheme", action.Scheme, corev1.URISchemeHTTP, corev1.URISchemeHTTPS),
		Each(path+".httpHeaders", action.HTTPHeaders, func(path string, header *corev1.HTTPHeader) error {
			return Format(path+".name", header.Name, validation.IsHTTPHeaderName(header.Name),
				"use letters, digits and dashes")
		}),
	)
}
