package simulation

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// Gateway sets how the simulated gateway answers for every parent of every HTTPRoute.
// With the zero value it accepts every route, and reports backends whose Service is missing.
type Gateway struct {
	// Silent keeps the gateway from writing any status.
	Silent bool
	// OmitsGeneration leaves observedGeneration out of the conditions, as some meshes do.
	OmitsGeneration bool
	// Rejects, if set, is the reason with which the gateway rejects every route.
	Rejects gwv1.RouteConditionReason
}

// answer is what the gateway will say of the generation that it has read, even if the route changes meanwhile.
type answer struct {
	parents []gwv1.RouteParentStatus
	due     time.Time
}

// runGateway plays the gateway: it reads a route, and writes the status for what it read after GatewayLag.
// It does not read the route again while that answer is pending.
func (s *Simulation) runGateway(live *gwv1.HTTPRoute) {
	if s.Gateway.Silent {
		delete(s.answers, live.UID)
		return
	}
	owed, owes := s.answers[live.UID]
	if !owes {
		owed = answer{parents: s.judge(live), due: s.Now.Add(s.GatewayLag)}
		if equality.Semantic.DeepEqual(owed.parents, live.Status.Parents) {
			return
		}
		s.answers[live.UID] = owed
	}
	if !s.Now.Before(owed.due) {
		delete(s.answers, live.UID)
		Edit(s.Cluster, live.Name, func(route *gwv1.HTTPRoute) { route.Status.Parents = owed.parents })
	}
}

func (s *Simulation) judge(route *gwv1.HTTPRoute) (parents []gwv1.RouteParentStatus) {
	condition := func(kind gwv1.RouteConditionType, objection gwv1.RouteConditionReason) metav1.Condition {
		c := metav1.Condition{
			Type:               string(kind),
			Status:             metav1.ConditionTrue,
			Reason:             cmp.Or(string(objection), string(kind)),
			ObservedGeneration: route.Generation,
			LastTransitionTime: metav1.NewTime(s.Now.Add(s.GatewayLag).Truncate(time.Second)),
		}
		if s.Gateway.OmitsGeneration {
			c.ObservedGeneration = 0
		}
		if objection != "" {
			c.Status = metav1.ConditionFalse
			c.Message = "simulated"
		}
		return c
	}
	var unresolved gwv1.RouteConditionReason
	for i := range route.Spec.Rules {
		for _, backend := range route.Spec.Rules[i].BackendRefs {
			if Get[*corev1.Service](s.Cluster, string(backend.Name)) == nil {
				unresolved = gwv1.RouteReasonBackendNotFound
			}
		}
	}
	for i, ref := range route.Spec.ParentRefs {
		status := gwv1.RouteParentStatus{ParentRef: ref, ControllerName: "example.org/simulation"}
		if i < len(route.Status.Parents) {
			status.Conditions = slices.Clone(route.Status.Parents[i].Conditions)
		}
		meta.SetStatusCondition(&status.Conditions, condition(gwv1.RouteConditionAccepted, s.Gateway.Rejects))
		meta.SetStatusCondition(&status.Conditions, condition(gwv1.RouteConditionResolvedRefs, unresolved))
		parents = append(parents, status)
	}
	return parents
}
