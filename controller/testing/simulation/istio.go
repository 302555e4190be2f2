package simulation

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/controller/testing/invariants"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/istio"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// ViaIstio routes with a VirtualService alone, in the mesh.
func ViaIstio(set *v1.StackSet) {
	Unrouted(set)
	AlsoViaIstio(set)
}

// AlsoViaIstio puts a VirtualService beside the routes that there are.
func AlsoViaIstio(set *v1.StackSet) {
	set.Spec.VirtualService = &v1.VirtualService{Hosts: []string{App}, BackendPort: 80}
}

// Sidecar returns what the slowest of Istio's proxies follows now: the VirtualService App as it was one push time ago.
func (c *Cluster) Sidecar() *invariants.VirtualService {
	for _, r := range slices.Backward(c.history) {
		route, is := r.object.(*istio.VirtualService)
		if !is || route.Name != App || r.at.Add(invariants.IstioPushTime).After(c.Now) {
			continue
		}
		if r.deleted {
			break
		}
		return invariants.ReadVirtualService(route)
	}
	return &invariants.VirtualService{}
}

// skipToPush moves an idle cluster on to the daemon's next deadline, or to the end of a push by Istio if that
// is sooner. It reports false if no push is under way. So a story awaits Istio as it does a gateway's answer.
func (s *Simulation) skipToPush() bool {
	next := s.pushEnd()
	if !next.After(s.Now) || len(s.Outages) > 0 {
		return false
	}
	if s.daemon != nil && !s.daemon.wakeAt.IsZero() && s.daemon.wakeAt.Before(next) {
		next = s.daemon.wakeAt
	}
	s.Now = model.Later(s.Now, next.Add(-Round))
	return true
}

// pushEnd returns by when the proxies will know of every Service and of every change that the daemon awaits.
func (c *Cluster) pushEnd() (end time.Time) {
	var newest time.Time
	meshed := false
	for _, obj := range c.objects {
		switch obj := obj.(type) {
		case *v1.StackSet:
			meshed = meshed || obj.Spec.VirtualService != nil
		case *corev1.Service:
			newest = model.Later(newest, model.EndOfSecond(obj.CreationTimestamp.Time))
		case *istio.VirtualService:
			if model.Annotated(obj, v1.AnnotationAwaited) && len(obj.OwnerReferences) > 0 {
				return c.Now.Add(invariants.IstioPushTime)
			}
		}
	}
	if !meshed {
		return time.Time{}
	}
	return newest.Add(invariants.IstioPushTime)
}
