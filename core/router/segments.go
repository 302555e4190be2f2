package router

import (
	"slices"
	"strings"
	"time"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// segments routes with an Ingress, a RouteGroup or both for each Stack, which match a part of [0, 1).
type segments struct {
	c       *model.Container
	stacks  []stackSegment
	layout  traffic.Layout
	carried []Share
	// hole is the share of the traffic that no live segment of a lasting Stack covers.
	hole traffic.Weight
}

// stackSegment is one Stack's segment objects.
type stackSegment struct {
	name    string
	ingress *networkingv1.Ingress
	group   *rgv1.RouteGroup
	// forms is in the order of routeKinds.
	forms [2]segmentForm
	// live is what all the readable objects match.
	live traffic.Segment
}

// segmentForm is a Stack's segment as one kind of object.
type segmentForm struct {
	wanted   bool
	object   model.Object
	readable bool
	segment  traffic.Segment
}

func (f *segmentForm) at(target traffic.Segment) bool { return f.readable && f.segment == target }

func readSegments(c *model.Container, recorded traffic.Weights) router {
	n := len(c.Stacks)
	r := &segments{c: c, stacks: make([]stackSegment, n), carried: make([]Share, n), hole: traffic.Total}
	live := make([]traffic.Segment, n)
	for i := range c.Stacks {
		r.carried[i] = r.stacks[i].read(c, &c.Stacks[i])
		live[i] = r.stacks[i].live
	}
	r.layout = traffic.NewLayout(live)

	weights := make(traffic.Weights, n)
	for i := range weights {
		if !c.Stacks[i].Leaving() {
			weights[i] = r.layout.Owned(i).Width()
			r.hole -= weights[i]
		}
	}
	// The recorded weights can only fill a hole, or a stale status would get past the gate.
	// Stacks that have lost their routes come before those whose routes were narrowed.
	unclaimed := r.hole
	for _, lost := range [2]bool{true, false} {
		for i := range weights {
			if forms := &r.stacks[i].forms; lost == (!forms[0].readable && !forms[1].readable) {
				claim := min(max(recorded[i]-weights[i], 0), unclaimed)
				weights[i], unclaimed = weights[i]+claim, unclaimed-claim
			}
		}
	}
	for i, weight := range fillUp(c, weights) {
		share := &r.carried[i]
		share.Weight, share.Serving = weight, share.Serving || weight > 0
		share.Ungated = max(share.Ungated, weight)
		for _, form := range r.stacks[i].forms {
			share.Uncertain = share.Uncertain || form.segment.Width() > weight && !c.Stacks[i].Leaving()
		}
	}
	return r
}

func (g *stackSegment) read(c *model.Container, s *model.Stack) Share {
	g.name = s.Name + model.SegmentSuffix
	g.forms[0].wanted, g.forms[1].wanted = s.Spec.Ingress != nil, usesRouteGroups(c, &s.Spec.Routing)
	if g.ingress = model.Find[*networkingv1.Ingress](s.Owned, g.name); g.ingress != nil {
		g.forms[0].object = g.ingress
		g.forms[0].segment, g.forms[0].readable = traffic.ParseSegment(g.ingress.Annotations[annotationPredicate])
	}
	if g.group = model.Find[*rgv1.RouteGroup](s.Owned, g.name); g.group != nil {
		g.forms[1].object = g.group
		g.forms[1].segment, g.forms[1].readable = groupSegment(g.group)
	}

	var share Share
	first := true
	for _, form := range g.forms {
		if form.object == nil {
			continue
		}
		// A route that has lost its predicate matches everything.
		share.Serving = share.Serving || !form.at(traffic.Segment{})
		share.ChangedAt = latest(share.ChangedAt, annotatedTime(form.object, v1.AnnotationSegmentChanged))
		switch {
		case !form.readable:
		case first:
			g.live, share.Ungated, first = form.segment, form.segment.Width(), false
		default:
			g.live, share.Ungated = g.live.Intersect(form.segment), min(share.Ungated, form.segment.Width())
		}
	}
	return share
}

// groupSegment returns the segment that all routes of a RouteGroup agree on.
func groupSegment(group *rgv1.RouteGroup) (traffic.Segment, bool) {
	var agreed traffic.Segment
	for i, route := range group.Spec.Routes {
		at := segmentPredicate(route.Predicates)
		if at < 0 {
			return traffic.Segment{}, false
		}
		segment, readable := traffic.ParseSegment(route.Predicates[at])
		if !readable || i > 0 && segment != agreed {
			return traffic.Segment{}, false
		}
		agreed = segment
	}
	return agreed, len(group.Spec.Routes) > 0
}

// segmentPredicate returns the position of the last TrafficSegment, which is ours, or -1.
func segmentPredicate(predicates []string) int {
	for i, predicate := range slices.Backward(predicates) {
		if before, _, _, found := traffic.CutPredicate(predicate); found && strings.TrimSpace(before) == "" {
			return i
		}
	}
	return -1
}

// annotatedTime returns the zero time for an annotation that is missing or mangled.
func annotatedTime(obj model.Object, key string) time.Time {
	if text, present := obj.GetAnnotations()[key]; present {
		if stamp, err := time.Parse(time.RFC3339, text); err == nil {
			return stamp
		}
	}
	return time.Time{}
}

func (r *segments) shares() []Share { return r.carried }

func (r *segments) reaches(stack int) bool {
	return r.stacks[stack].forms[0].wanted || r.stacks[stack].forms[1].wanted
}

func (r *segments) routeName(stack int) string { return r.stacks[stack].name }

func (r *segments) segment(stack int) (traffic.Segment, bool) {
	return r.layout.Owned(stack), r.reaches(stack)
}

func (r *segments) pending(stack int) string {
	s, g := &r.c.Stacks[stack], &r.stacks[stack]
	for form, kind := range routeKinds() {
		if live := g.forms[form].object; blockHosts(&s.Spec.Routing, kind) != nil && (live == nil || !change.Current(live, s)) {
			return string(kind) + " " + g.name
		}
	}
	return ""
}

func (r *segments) completeSince() (since time.Time, complete bool) {
	for i := range r.stacks {
		for _, form := range r.stacks[i].forms {
			if form.object != nil {
				since = latest(since, form.object.GetCreationTimestamp().Time)
			} else if form.wanted && !r.c.Stacks[i].Leaving() {
				return since, false
			}
		}
	}
	return since, r.hole == 0
}

func (r *segments) retire(b *change.Builder, after change.Step) {
	for i := range r.stacks {
		for form, live := range r.stacks[i].forms {
			if live.object != nil {
				b.Remove(live.object, r.c.Stacks[i].Stack, segmentTopic(form), after)
			}
		}
	}
}

func segmentTopic(form int) change.Topic {
	return [2]change.Topic{change.TopicIngressSegment, change.TopicRouteGroupSegment}[form]
}
