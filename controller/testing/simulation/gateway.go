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

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Gateway sets how the simulated gateway answers for every parent of every HTTPRoute and GRPCRoute.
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

// gatewayRoute is what the gateway reads of a route of either kind.
type gatewayRoute struct {
	*metav1.ObjectMeta
	parents  []gwv1.ParentReference
	backends []gwv1.ObjectName
	status   []gwv1.RouteParentStatus
}

func (s *Simulation) answerHTTPRoute(live *gwv1.HTTPRoute) {
	route := gatewayRoute{ObjectMeta: &live.ObjectMeta, parents: live.Spec.ParentRefs, status: live.Status.Parents}
	for i := range live.Spec.Rules {
		for _, backend := range live.Spec.Rules[i].BackendRefs {
			route.backends = append(route.backends, backend.Name)
		}
	}
	if parents, due := s.runGateway(&route); due {
		Edit(s.Cluster, live.Name, func(route *gwv1.HTTPRoute) { route.Status.Parents = parents })
	}
}

func (s *Simulation) answerGRPCRoute(live *gwv1.GRPCRoute) {
	route := gatewayRoute{ObjectMeta: &live.ObjectMeta, parents: live.Spec.ParentRefs, status: live.Status.Parents}
	for i := range live.Spec.Rules {
		for _, backend := range live.Spec.Rules[i].BackendRefs {
			route.backends = append(route.backends, backend.Name)
		}
	}
	if parents, due := s.runGateway(&route); due {
		Edit(s.Cluster, live.Name, func(route *gwv1.GRPCRoute) { route.Status.Parents = parents })
	}
}

// runGateway plays the gateway: it reads a route, and has the status for what it read due after GatewayLag.
// It does not read the route again while that answer is pending.
func (s *Simulation) runGateway(live *gatewayRoute) (parents []gwv1.RouteParentStatus, due bool) {
	if s.Gateway.Silent {
		delete(s.answers, live.UID)
		return nil, false
	}
	owed, owes := s.answers[live.UID]
	if !owes {
		owed = answer{parents: s.judge(live), due: s.Now.Add(s.GatewayLag)}
		if equality.Semantic.DeepEqual(owed.parents, live.status) {
			return nil, false
		}
		s.answers[live.UID] = owed
	}
	if s.Now.Before(owed.due) {
		return nil, false
	}
	delete(s.answers, live.UID)
	return owed.parents, true
}

func (s *Simulation) judge(route *gatewayRoute) (parents []gwv1.RouteParentStatus) {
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
	for _, backend := range route.backends {
		if Get[*corev1.Service](s.Cluster, string(backend)) == nil {
			unresolved = gwv1.RouteReasonBackendNotFound
		}
	}
	for i, ref := range route.parents {
		status := gwv1.RouteParentStatus{ParentRef: ref, ControllerName: "example.org/simulation"}
		if i < len(route.status) {
			status.Conditions = slices.Clone(route.status[i].Conditions)
		}
		meta.SetStatusCondition(&status.Conditions, condition(gwv1.RouteConditionAccepted, s.Gateway.Rejects))
		meta.SetStatusCondition(&status.Conditions, condition(gwv1.RouteConditionResolvedRefs, unresolved))
		parents = append(parents, status)
	}
	return parents
}

// ViaGRPC routes with a GRPCRoute alone.
func ViaGRPC(set *v1.StackSet) {
	Unrouted(set)
	AlsoViaGRPC(set)
}

// AlsoViaGRPC puts a GRPCRoute beside the routes that there are.
func AlsoViaGRPC(set *v1.StackSet) {
	set.Spec.GRPCRoute = &v1.GRPCRoute{
		ParentRefs:  []gwv1.ParentReference{{Name: "public"}},
		Hostnames:   []gwv1.Hostname{"rpc.example.org"},
		BackendPort: 80,
	}
}
