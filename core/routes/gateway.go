package routes

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/world"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// gateway routes with one HTTPRoute for the whole StackSet. One write moves all weights, but the
// gateways have the last word: until each has acknowledged a generation, it may still follow an earlier one.
type gateway struct {
	c       *world.Container
	live    *gwv1.HTTPRoute
	carried []Share
	// hash is that of the StackSet's block, once it is needed.
	hash string
	// weighed means that the weights are the live route's own.
	weighed bool

	// rejection or silence says why the live generation is not acknowledged.
	rejection, silence string
	// acknowledgedAt is zero until the acknowledgement has been noted on the route.
	acknowledgedAt time.Time
}

// readGateway returns nil for a container that neither has nor wants an HTTPRoute.
func readGateway(c *world.Container, recorded traffic.Weights) *gateway {
	live := world.Find[*gwv1.HTTPRoute](c.Owned, c.StackSet.Name)
	if live == nil && c.StackSet.Spec.HTTPRoute == nil {
		return nil
	}
	r := &gateway{c: c, live: live, carried: make([]Share, len(c.Stacks))}
	weights := fillUp(c, recorded)
	if live != nil {
		r.readAcknowledgement()
		if own := r.weights(); own.Sum() > 0 {
			weights, r.weighed = own, true
		}
		for _, name := range r.reached() {
			if i, exists := stackBehind(c, name); exists {
				r.carried[i].Serving = true
			}
		}
	}
	for i, weight := range weights {
		r.carried[i] = Share{Weight: weight, Ungated: weight, Serving: r.carried[i].Serving || weight > 0, ChangedAt: r.acknowledgedAt}
	}
	return r
}

// weights reads the first rule that has backends. Those of a trial come after all others.
func (r *gateway) weights() traffic.Weights {
	amounts := make([]v1.Weight, len(r.c.Stacks))
	precision := traffic.Finest
	for _, backend := range weightedBackends(r.live) {
		if i, exists := stackBehind(r.c, string(backend.Name)); exists && !r.c.Stacks[i].Leaving() {
			amounts[i] += v1.Weight(ptr.Deref(backend.Weight, 1))
		} else {
			precision = traffic.PrecisionOf(r.c.StackSet)
		}
	}
	return traffic.Normalise(amounts, precision)
}

func weightedBackends(route *gwv1.HTTPRoute) []gwv1.HTTPBackendRef {
	for i := range route.Spec.Rules {
		if backends := route.Spec.Rules[i].BackendRefs; len(backends) > 0 {
			return backends
		}
	}
	return nil
}

// reached returns the Services that some gateway may be sending requests to, sorted.
func (r *gateway) reached() []string {
	var names []string
	if !r.acknowledged() {
		names = strings.Fields(r.live.Annotations[v1.AnnotationEarlierBackends])
	}
	for i := range r.live.Spec.Rules {
		rule := &r.live.Spec.Rules[i]
		for _, backend := range rule.BackendRefs {
			names = append(names, string(backend.Name))
		}
		for _, filter := range rule.Filters {
			if filter.RequestMirror != nil {
				names = append(names, string(filter.RequestMirror.BackendRef.Name))
			}
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { _, exists := stackBehind(r.c, name); return !exists })
}

func (r *gateway) acknowledged() bool { return !r.acknowledgedAt.IsZero() }

func (r *gateway) readAcknowledgement() {
	for i := range r.live.Spec.ParentRefs {
		parent := r.parentName(&r.live.Spec.ParentRefs[i])
		answered := false
		for _, status := range r.live.Status.Parents {
			if r.parentName(&status.ParentRef) != parent {
				continue
			}
			accepts, rejection := r.answer(status.Conditions)
			if answered = answered || accepts; rejection != nil && r.rejection == "" {
				r.rejection = fmt.Sprintf("%s rejects HTTPRoute %s: %s: %s", parent, r.live.Name, rejection.Reason, rejection.Message)
			}
		}
		if !answered && r.silence == "" {
			r.silence = parent + " has yet to acknowledge HTTPRoute " + r.live.Name
		}
	}
	generation, at, _ := strings.Cut(r.live.Annotations[v1.AnnotationAcknowledged], " ")
	if r.rejection == "" && r.silence == "" && generation == strconv.FormatInt(r.live.Generation, 10) {
		r.acknowledgedAt, _ = time.Parse(time.RFC3339, at)
	}
}

// answer counts only what a gateway has said of the present generation.
func (r *gateway) answer(conditions []metav1.Condition) (accepts bool, rejection *metav1.Condition) {
	is := func(kind gwv1.RouteConditionType, status metav1.ConditionStatus) *metav1.Condition {
		if found := meta.FindStatusCondition(conditions, string(kind)); found != nil && found.ObservedGeneration == r.live.Generation && found.Status == status {
			return found
		}
		return nil
	}
	rejection = cmp.Or(is(gwv1.RouteConditionAccepted, metav1.ConditionFalse), is(gwv1.RouteConditionResolvedRefs, metav1.ConditionFalse),
		is(gwv1.RouteConditionPartiallyInvalid, metav1.ConditionTrue))
	return is(gwv1.RouteConditionAccepted, metav1.ConditionTrue) != nil && is(gwv1.RouteConditionResolvedRefs, metav1.ConditionTrue) != nil, rejection
}

func (r *gateway) parentName(ref *gwv1.ParentReference) string {
	name := fmt.Sprintf("%s %s/%s", ptr.Deref(ref.Kind, "Gateway"), ptr.Deref(ref.Namespace, gwv1.Namespace(r.live.Namespace)), ref.Name)
	if ref.SectionName != nil {
		name += " (" + string(*ref.SectionName) + ")"
	}
	if ref.Port != nil {
		name += fmt.Sprintf(" port %d", *ref.Port)
	}
	return name
}

// unconfirmed says why the gateways may not be doing what the route says. It is empty if they are.
func (r *gateway) unconfirmed() string {
	switch {
	case r == nil || r.acknowledged():
		return ""
	case r.live == nil && !r.wanted():
		return ""
	case r.live == nil:
		return "HTTPRoute " + r.c.StackSet.Name + " does not exist yet"
	}
	return cmp.Or(r.rejection, r.silence, "the acknowledgement of HTTPRoute "+r.live.Name+" is not noted yet")
}

// noteAcknowledgement stores the moment, as no gateway does. The drain time counts from it.
func (r *gateway) noteAcknowledgement(b *change.Builder) {
	set := r.c.StackSet
	switch {
	case r.rejection != "":
		b.Stall(set, v1.ReasonRouteRejected, change.TopicHTTPRoute.Failure(), "%s. See spec.httpRoute and the Gateway", r.rejection)
	case r.silence != "":
		b.Wait(set, v1.ReasonRouteUnacknowledged, "", "%s", r.silence)
	case !r.acknowledged():
		change.Edit(b, r.live, change.Desired{Owner: set, Topic: change.TopicAcknowledgement}, func(want *gwv1.HTTPRoute) {
			change.Annotate(want, change.Annotation{Key: v1.AnnotationAcknowledged, Value: fmt.Sprintf("%d %s", r.live.Generation, b.Now.UTC().Format(time.RFC3339Nano))})
			change.Annotate(want, change.Annotation{Key: v1.AnnotationEarlierBackends, Absent: true})
		})
	}
}

func (r *gateway) wanted() bool {
	return r != nil && r.c.StackSet.Spec.HTTPRoute != nil && r.c.Off(world.KindHTTPRoute) == ""
}

func (r *gateway) shares() []Share { return r.carried }

func (r *gateway) reaches(stack int) bool {
	return (r.wanted() || r != nil && r.live != nil) && !r.c.Stacks[stack].Forwards()
}

func (*gateway) pending(int) string { return "" }

func (r *gateway) routeName(int) string { return r.c.StackSet.Name }

func (*gateway) segment(int) (traffic.Segment, bool) { return traffic.Segment{}, false }

func (r *gateway) completeSince() (time.Time, bool) {
	if !r.acknowledged() {
		return time.Time{}, false
	}
	// Each generation is acknowledged anew, but a condition's time is when the route was first accepted.
	since := r.live.CreationTimestamp.Time
	for _, status := range r.live.Status.Parents {
		if accepted := meta.FindStatusCondition(status.Conditions, string(gwv1.RouteConditionAccepted)); accepted != nil && accepted.LastTransitionTime.Before(&metav1.Time{Time: r.acknowledgedAt}) {
			since = latest(since, accepted.LastTransitionTime.Time)
		}
	}
	return since, true
}

func (r *gateway) retire(b *change.Builder, after change.Step) {
	if r.live != nil {
		b.Remove(r.live, r.c.StackSet, change.TopicHTTPRoute, after)
	}
}
