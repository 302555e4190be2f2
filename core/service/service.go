// Package service plans the Service that takes a Stack's traffic.
package service

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
)

// Live returns a Stack's Service, or nil.
func Live(s *model.Stack) *corev1.Service { return model.Find[*corev1.Service](s.Owned, s.ServiceName) }

// Current reports whether a Stack's Service exists, is to stay, and was made from the Stack's present spec.
func Current(s *model.Stack) bool {
	live := Live(s)
	return live != nil && live.DeletionTimestamp == nil && change.Current(live, s)
}

// Plan plans a Stack's Service.
func Plan(b *change.Builder, s *model.Stack, state *workload.State, ports []corev1.ServicePort) change.Task {
	selector := state.TrafficSelector()
	live := Live(s)
	desired := change.ForStack(s, s.ServiceName, change.TopicService)
	if s.Spec.Service != nil {
		desired.Annotations = s.Spec.Service.Metadata.Annotations
	}
	desired.Drifted = live != nil && (live.Spec.Type != corev1.ServiceTypeClusterIP ||
		!maps.Equal(live.Spec.Selector, selector) || !slices.EqualFunc(live.Spec.Ports, ports, SamePort))
	return change.Sync(b, live, desired, func(want *corev1.Service) {
		want.Spec.Type = corev1.ServiceTypeClusterIP
		want.Spec.Selector = selector
		want.Spec.Ports = ports
	})
}

// SamePort compares all of two ports but the node port, which is the API server's to set.
func SamePort(a, b corev1.ServicePort) bool {
	sameProtocol := ptr.Equal(a.AppProtocol, b.AppProtocol)
	a.AppProtocol, a.NodePort = b.AppProtocol, b.NodePort
	return sameProtocol && a == b
}
