package invariants

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"
)

func TestAGRPCRouteIsRead(t *testing.T) {
	to := func(weights map[gwv1.ObjectName]int32) (rule gwv1.GRPCRouteRule) {
		for name, weight := range weights {
			backend := gwv1.GRPCBackendRef{}
			backend.Name, backend.Weight = name, &weight
			rule.BackendRefs = append(rule.BackendRefs, backend)
		}
		return rule
	}
	split := to(map[gwv1.ObjectName]int32{"a": 3, "b": 1})
	split.Filters = []gwv1.GRPCRouteFilter{
		{RequestMirror: &gwv1.HTTPRequestMirrorFilter{BackendRef: gwv1.BackendObjectReference{Name: "c"}}},
	}
	object := &gwv1.GRPCRoute{}
	object.Spec.ParentRefs = []gwv1.ParentReference{{Name: "public"}}
	object.Spec.Rules = []gwv1.GRPCRouteRule{split, to(map[gwv1.ObjectName]int32{"d": 1})}

	r := asGatewayRoute(object).read()
	if r.kind != grpcRoute || r.shareOf("b").width() != whole/4 || !equal(r.trials, []string{"c", "d"}) {
		t.Errorf("the route reads as %+v", r)
	}
	if !r.unserved || r.unreadable {
		t.Errorf("without a status, unserved is %v and unreadable is %v", r.unserved, r.unreadable)
	}

	object.Spec.Rules = append(object.Spec.Rules, gwv1.GRPCRouteRule{})
	object.Status.Parents = []gwv1.RouteParentStatus{{ParentRef: object.Spec.ParentRefs[0], Conditions: []metav1.Condition{
		{Type: "Accepted", Status: metav1.ConditionTrue}, {Type: "ResolvedRefs", Status: metav1.ConditionTrue},
	}}}
	if r := asGatewayRoute(object).read(); r.unserved || !r.unreadable {
		t.Errorf("accepted with a dead rule, unserved is %v and unreadable is %v", r.unserved, r.unreadable)
	}
}
