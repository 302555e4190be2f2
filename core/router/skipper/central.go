package skipper

import (
	"encoding/json"
	"math"
	"slices"
	"time"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// central is the mode with one Ingress, one RouteGroup or both for the whole StackSet.
// One write moves all of an object's weights, so there is no order to keep.
type central struct {
	in      *router.Input
	ingress *networkingv1.Ingress
	group   *rgv1.RouteGroup
	// Each object keeps its own weights while no traffic may move.
	ingressWeights, groupWeights traffic.Weights
	carried                      []router.Share
}

func readCentral(in *router.Input, assumed traffic.Weights) mode {
	r := &central{
		in:      in,
		ingress: model.Find[*networkingv1.Ingress](in.Owned, in.StackSet.Name),
		group:   model.Find[*rgv1.RouteGroup](in.Owned, in.StackSet.Name),
		carried: make([]router.Share, len(in.Stacks)),
	}
	var changedAt time.Time
	for _, live := range r.objects() {
		changedAt = model.Later(changedAt, model.EndOfSecond(annotatedTime(live, v1.AnnotationUpdated)))
	}
	assumed = router.FillUp(in.Container, assumed)
	byIngress, byGroup := r.ingressAmounts(), r.groupAmounts()
	ofIngress, ofGroup := r.weigh(byIngress, assumed), r.weigh(byGroup, assumed)
	r.ingressWeights = orElse(ofIngress, orElse(ofGroup, assumed))
	r.groupWeights = orElse(ofGroup, r.ingressWeights)
	for i := range r.carried {
		name, first, second := in.Stacks[i].Name, r.ingressWeights[i], r.groupWeights[i]
		r.carried[i] = router.Share{
			Weight:    first,
			Ungated:   min(first, second),
			Uncertain: second > first,
			Serving:   first > 0 || second > 0 || byIngress[name] > 0 || byGroup[name] > 0,
			ChangedAt: changedAt,
		}
	}
	return r
}

func orElse(weights, assumed traffic.Weights) traffic.Weights {
	if weights == nil {
		return assumed
	}
	return weights
}

func (r *central) objects() model.Objects {
	var objects model.Objects
	if r.ingress != nil {
		objects = append(objects, r.ingress)
	}
	if r.group != nil {
		objects = append(objects, r.group)
	}
	return objects
}

// amounts holds relative weights by the name of a Stack.
type amounts map[string]v1.Weight

func (r *central) weightsKey() string { return r.in.Options.Flags.Text(FlagBackendWeightsKey) }

func (r *central) ingressAmounts() amounts {
	var byService amounts
	if r.ingress == nil || json.Unmarshal([]byte(r.ingress.Annotations[r.weightsKey()]), &byService) != nil {
		return nil
	}
	found := make(amounts, len(byService))
	for name, amount := range byService {
		if i, exists := router.StackBehind(r.in.Container, name); exists {
			name = r.in.Stacks[i].Name
		}
		found[name] += amount
	}
	return found
}

func (r *central) groupAmounts() amounts {
	if r.group == nil {
		return nil
	}
	found := amounts{}
	for _, backend := range r.group.Spec.DefaultBackends {
		found[backend.BackendName] += v1.Weight(backend.Weight)
	}
	return found
}

// weigh turns an object's amounts into weights. It returns nil if they give no lasting Stack any traffic.
func (r *central) weigh(found amounts, assumed traffic.Weights) traffic.Weights {
	relative := make([]v1.Weight, len(r.in.Stacks))
	var sum v1.Weight
	known := 0
	nearAssumed := true
	for i := range r.in.Stacks {
		if s := &r.in.Stacks[i]; !s.Leaving() && found[s.Name] > 0 {
			relative[i] = found[s.Name]
			known++
			sum += relative[i]
		}
		nearAssumed = nearAssumed && math.Abs(float64(assumed[i].AsPercent()-relative[i])) <= 1
	}
	switch {
	case known == 0:
		return nil
	case known < len(found):
		return traffic.Normalise(relative, traffic.PrecisionOf(r.in.StackSet))
	case sum < 99.999 && nearAssumed:
		// Zalando's controller writes 28.999999999999996 as 28. The status still knows that it meant 29.
		return assumed
	}
	return traffic.Normalise(relative, traffic.Finest)
}

func (r *central) shares() []router.Share { return r.carried }

// reaches is false for a forwarding Stack, as one object cannot forward for some of its backends only.
func (r *central) reaches(stack int) bool {
	routing := &r.in.StackSet.Spec.Routing
	awaitsGroup := routing.RouteGroup != nil && r.ingress != nil
	hasObject := routing.Ingress != nil || usesRouteGroups(r.in.Container, routing) || awaitsGroup
	return hasObject && !r.in.Stacks[stack].Forwards()
}

func (*central) segment(int) (traffic.Segment, bool) { return traffic.Segment{}, false }

func (*central) pending(int) string { return "" }

func (r *central) routeName(int) string { return r.in.StackSet.Name }

func (r *central) completeSince() (since time.Time, complete bool) {
	for _, live := range r.objects() {
		since = model.Later(since, live.GetCreationTimestamp().Time)
	}
	for i := range r.carried {
		if r.carried[i].Weight > 0 && !r.reaches(i) {
			return since, false
		}
	}
	routing := &r.in.StackSet.Spec.Routing
	missing := routing.Ingress != nil && r.ingress == nil || routing.RouteGroup != nil && r.group == nil
	return since, !missing && slices.Equal(r.ingressWeights, r.groupWeights)
}

func (r *central) planRemoval(b *change.Builder, after change.Task) {
	for _, live := range r.objects() {
		b.Remove(live, r.in.StackSet, change.Topic(model.KindOf(live)), after)
	}
}
