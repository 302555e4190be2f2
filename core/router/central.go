package router

import (
	"encoding/json"
	"math"
	"slices"
	"time"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// central routes with one Ingress, one RouteGroup or both for the whole StackSet.
// One write moves all of an object's weights, so there is no order to keep.
type central struct {
	c       *model.Container
	ingress *networkingv1.Ingress
	group   *rgv1.RouteGroup
	// Each object keeps its own weights while no traffic may move.
	ingressWeights, groupWeights traffic.Weights
	carried                      []Share
}

func readCentral(c *model.Container, recorded traffic.Weights) router {
	name := c.StackSet.Name
	r := &central{
		c:       c,
		ingress: model.Find[*networkingv1.Ingress](c.Owned, name),
		group:   model.Find[*rgv1.RouteGroup](c.Owned, name),
		carried: make([]Share, len(c.Stacks)),
	}
	var changedAt time.Time
	byIngress, byGroup := r.ingressAmounts(), r.groupAmounts()
	for _, live := range r.objects() {
		changedAt = latest(changedAt, model.EndOfSecond(annotatedTime(live, v1.AnnotationUpdated)))
	}
	recorded = fillUp(c, recorded)
	r.groupWeights = r.weigh(byGroup, recorded)
	r.ingressWeights = r.weigh(byIngress, recorded)
	if r.ingressWeights == nil {
		r.ingressWeights = orElse(r.groupWeights, recorded)
	}
	r.groupWeights = orElse(r.groupWeights, r.ingressWeights)
	for i := range r.carried {
		first, second := r.ingressWeights[i], r.groupWeights[i]
		r.carried[i] = Share{Weight: first, Ungated: min(first, second), Uncertain: second > first, ChangedAt: changedAt}
		r.carried[i].Serving = first > 0 || second > 0 || byIngress[c.Stacks[i].Name] > 0 || byGroup[c.Stacks[i].Name] > 0
	}
	return r
}

func orElse(weights, fallback traffic.Weights) traffic.Weights {
	if weights == nil {
		return fallback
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

func (r *central) ingressAmounts() amounts {
	var byService amounts
	if r.ingress == nil || json.Unmarshal([]byte(r.ingress.Annotations[r.c.Options.BackendWeightsKey]), &byService) != nil {
		return nil
	}
	found := make(amounts, len(byService))
	for name, amount := range byService {
		if i, exists := stackBehind(r.c, name); exists {
			name = r.c.Stacks[i].Name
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
func (r *central) weigh(found amounts, recorded traffic.Weights) traffic.Weights {
	relative := make([]v1.Weight, len(r.c.Stacks))
	known, cutShort := 0, true
	var sum v1.Weight
	for i := range r.c.Stacks {
		if s := &r.c.Stacks[i]; !s.Leaving() && found[s.Name] > 0 {
			relative[i] = found[s.Name]
			known++
			sum += relative[i]
		}
		cutShort = cutShort && math.Abs(float64(recorded[i].AsPercent()-relative[i])) <= 1
	}
	switch {
	case known == 0:
		return nil
	case known < len(found):
		return traffic.Normalise(relative, traffic.PrecisionOf(r.c.StackSet))
	case sum < 99.999 && cutShort:
		// 28.999999999999996 was once written as 28. The status still knows that it meant 29.
		return recorded
	}
	return traffic.Normalise(relative, traffic.Finest)
}

func (r *central) shares() []Share { return r.carried }

// reaches is false for a forwarding Stack, as one object cannot forward for some of its backends only.
func (r *central) reaches(stack int) bool {
	routing := &r.c.StackSet.Spec.Routing
	awaitsGroup := routing.RouteGroup != nil && r.ingress != nil
	return (routing.Ingress != nil || usesRouteGroups(r.c, routing) || awaitsGroup) && !r.c.Stacks[stack].Forwards()
}

func (*central) segment(int) (traffic.Segment, bool) { return traffic.Segment{}, false }

func (*central) pending(int) string { return "" }

func (r *central) routeName(int) string { return r.c.StackSet.Name }

func (r *central) completeSince() (since time.Time, complete bool) {
	routing := &r.c.StackSet.Spec.Routing
	for _, live := range r.objects() {
		since = latest(since, live.GetCreationTimestamp().Time)
	}
	for i := range r.carried {
		if r.carried[i].Weight > 0 && !r.reaches(i) {
			return since, false
		}
	}
	missing := routing.Ingress != nil && r.ingress == nil || routing.RouteGroup != nil && r.group == nil
	return since, !missing && slices.Equal(r.ingressWeights, r.groupWeights)
}

func (r *central) retire(b *change.Builder, after change.Step) {
	for _, live := range r.objects() {
		b.Remove(live, r.c.StackSet, change.Topic(model.KindOf(live)), after)
	}
}
