package invariants

import (
	"slices"
	"strings"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// asWorkload turns a CloneSet into the Deployment that it resembles, so that one set of rules judges both.
func asWorkload(object runtime.Object) runtime.Object {
	cloneSet, is := object.(*unstructured.Unstructured)
	if !is || cloneSet.GetKind() != "CloneSet" {
		return object
	}
	deployment := &appsv1.Deployment{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(cloneSet.Object, deployment); err != nil {
		panic(err) // An oracle must not pass over what it cannot read.
	}
	fit, _, _ := unstructured.NestedInt64(cloneSet.Object, "status", "updatedReadyReplicas")
	// The gate counts the first, and health the second.
	deployment.Status.ReadyReplicas, deployment.Status.AvailableReplicas = int32(fit), deployment.Status.ReadyReplicas
	return deployment
}

// followTrial reports whether w is to a route that sends s matched, mirrored or pinned requests, and judges it if so.
func followTrial(w *write, s *stack) bool {
	switch w.subject().(type) {
	case *networkingv1.Ingress, *rgv1.RouteGroup:
	default:
		return false
	}
	name, ofStack := strings.CutPrefix(w.subject().GetName(), s.name+"-traffic-")
	if !ofStack || name == "segment" {
		return false
	}
	s.trials = slices.DeleteFunc(s.trials, func(uid types.UID) bool { return uid == w.subject().GetUID() })
	if w.new != nil {
		s.trials = append(s.trials, w.new.GetUID())
	}
	if name == "pin" || name == "draw" {
		s.followPin(w)
	}
	if w.ours && w.old == nil && !w.late {
		checkTrial(w, s)
	}
	return true
}

// checkTrial judges a write that starts to send s matched, mirrored or pinned requests.
func checkTrial(w *write, s *stack) {
	if s.servesAsStable() {
		return
	}
	s.gated = max(s.gated, 1)
	if !s.ready.heldSince(w.horizon) {
		w.violatef(CapacityGate, "sends %s matched or mirrored requests, but %s", s.name, s.pods())
	}
}

// editable returns a Stack's old spec with those fields of the new one that the controller may write:
// what onChange covers, the budget, larger sizes under a release, and the replicas of groups under an autoscaler.
func (f *family) editable(old, next *v1.Stack) *v1.StackSpec {
	allowed := old.Spec
	if old.Spec.Group != nil && old.Spec.Autoscaler != nil {
		allowed.Replicas = next.Spec.Replicas
	}
	if f == nil || f.set == nil || owner(old, "StackExperiment") != nil {
		return &allowed
	}
	allowed.DisruptionBudget = next.Spec.DisruptionBudget
	if f.set.Spec.Release != nil {
		allowRaises(&allowed.Application, &next.Spec.Application)
	}
	switch f.set.Spec.StackTemplate.OnChange {
	case v1.OnChangeUpdate:
		if f.set.Spec.Release == nil {
			allowed.Application = next.Spec.Application
		}
	case v1.OnChangeNewStack:
		allowed.Replicas, allowed.Autoscaler = next.Spec.Replicas, next.Spec.Autoscaler
		if old.Spec.Group != nil && next.Spec.Group != nil {
			allowed.Group = new(*old.Spec.Group)
			allowed.Group.RollingUpdate = next.Spec.Group.RollingUpdate
		}
	default:
	}
	return &allowed
}

func allowRaises(allowed, next *v1.Application) {
	if ptr.Deref(next.Replicas, 1) >= ptr.Deref(allowed.Replicas, 1) {
		allowed.Replicas = next.Replicas
	}
	was, is := allowed.Autoscaler, next.Autoscaler
	if was != nil && is != nil && is.MaxReplicas >= was.MaxReplicas &&
		ptr.Deref(is.MinReplicas, 1) >= ptr.Deref(was.MinReplicas, 1) {
		allowed.Autoscaler = new(*was)
		allowed.Autoscaler.MinReplicas, allowed.Autoscaler.MaxReplicas = is.MinReplicas, is.MaxReplicas
	}
}
