package skipper

import (
	"time"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// segments is the mode with an Ingress, a RouteGroup or both for each Stack, which match a part of [0, 1).
type segments struct {
	in      *router.Input
	stacks  []stackSegment
	layout  traffic.Layout
	carried []router.Share
	// hole is the share of the traffic that no live segment of a lasting Stack covers.
	hole traffic.Weight
}

// form is a kind of object in which a segment can be written.
type form int

// The forms, in the order of routeKinds.
const (
	asIngress form = iota
	asGroup
	forms
)

func (f form) other() form { return asIngress + asGroup - f }

func (f form) topic() change.Topic {
	if f == asIngress {
		return TopicIngressSegment
	}
	return TopicRouteGroupSegment
}

// stackSegment is one Stack's segment, in each form.
type stackSegment struct {
	name    string
	ingress *networkingv1.Ingress
	group   *rgv1.RouteGroup
	objects [forms]segmentObject
	// live is what all the readable objects match.
	live traffic.Segment
}

// segmentObject is a Stack's segment in one form.
type segmentObject struct {
	// live is nil if the object does not exist.
	live model.Object
	// segment is the one that the object matches, if it is readable.
	segment  traffic.Segment
	readable bool
	// wanted means that the Stack's spec asks for this form.
	wanted bool
}

func (o *segmentObject) at(target traffic.Segment) bool { return o.readable && o.segment == target }

func readSegments(in *router.Input, assumed traffic.Weights) mode {
	n := len(in.Stacks)
	r := &segments{in: in, stacks: make([]stackSegment, n), carried: make([]router.Share, n), hole: traffic.Total}
	live := make([]traffic.Segment, n)
	for i := range in.Stacks {
		r.stacks[i] = readStackSegment(in.Container, &in.Stacks[i])
		r.stacks[i].live, r.carried[i] = r.stacks[i].overlap()
		live[i] = r.stacks[i].live
	}
	r.layout = traffic.NewLayout(live)

	weights := make(traffic.Weights, n)
	for i := range weights {
		if !in.Stacks[i].Leaving() {
			weights[i] = r.layout.Owned(i).Width()
			r.hole -= weights[i]
		}
	}
	r.fillHole(weights, assumed)
	for i, weight := range router.FillUp(in.Container, weights) {
		share := &r.carried[i]
		share.Weight = weight
		share.Serving = share.Serving || weight > 0
		share.Ungated = max(share.Ungated, weight)
		share.Uncertain = r.stacks[i].widest() > weight && !in.Stacks[i].Leaving()
	}
	return r
}

// fillHole adds to the weights what the assumed ones say is missing. It can do no more than fill the hole, or a stale
// status would get past the gate. Stacks that have lost their routes come before those whose routes were narrowed.
func (r *segments) fillHole(weights, assumed traffic.Weights) {
	unclaimed := r.hole
	for _, lost := range [2]bool{true, false} {
		for i := range weights {
			if r.stacks[i].lost() == lost {
				claim := min(max(assumed[i]-weights[i], 0), unclaimed)
				weights[i] += claim
				unclaimed -= claim
			}
		}
	}
}

func readStackSegment(c *model.Container, s *model.Stack) stackSegment {
	g := stackSegment{name: s.Name + SegmentSuffix}
	g.ingress = model.Find[*networkingv1.Ingress](s.Owned, g.name)
	g.group = model.Find[*rgv1.RouteGroup](s.Owned, g.name)
	ingress, group := &g.objects[asIngress], &g.objects[asGroup]
	ingress.wanted = s.Routing().Ingress != nil
	group.wanted = usesRouteGroups(c, s.Routing())
	if g.ingress != nil {
		ingress.live = g.ingress
		ingress.segment, ingress.readable = ParseSegment(g.ingress.Annotations[annotationPredicate])
	}
	if g.group != nil {
		group.live = g.group
		group.segment, group.readable = groupSegment(g.group)
	}
	return g
}

// overlap returns what all the readable objects match, and what the objects say of the Stack short of its weight.
func (g *stackSegment) overlap() (traffic.Segment, router.Share) {
	var common traffic.Segment
	var share router.Share
	first := true
	for _, object := range g.objects {
		if object.live == nil {
			continue
		}
		// A route that has lost its predicate matches everything.
		share.Serving = share.Serving || !object.at(traffic.Segment{})
		share.ChangedAt = model.Later(share.ChangedAt, annotatedTime(object.live, v1.AnnotationSegmentChanged))
		if !object.readable {
			continue
		}
		if first {
			common, share.Ungated = object.segment, object.segment.Width()
			first = false
		}
		common = common.Intersect(object.segment)
		share.Ungated = min(share.Ungated, object.segment.Width())
	}
	return common, share
}

// lost reports whether the Stack has no object with a segment.
func (g *stackSegment) lost() bool {
	return !g.objects[asIngress].readable && !g.objects[asGroup].readable
}

func (g *stackSegment) widest() traffic.Weight {
	return max(g.objects[asIngress].segment.Width(), g.objects[asGroup].segment.Width())
}

func (r *segments) shares() []router.Share { return r.carried }

func (r *segments) reaches(stack int) bool {
	return r.stacks[stack].objects[asIngress].wanted || r.stacks[stack].objects[asGroup].wanted
}

func (r *segments) routeName(stack int) string { return r.stacks[stack].name }

func (r *segments) segment(stack int) (traffic.Segment, bool) {
	return r.layout.Owned(stack), r.reaches(stack)
}

// pending goes by the Stack's spec, as an overlay closes no gate. The order of the writes still leaves no gap.
func (r *segments) pending(stack int) string {
	s, g := &r.in.Stacks[stack], &r.stacks[stack]
	for f, kind := range routeKinds() {
		live := g.objects[f].live
		if blockHosts(&s.Spec.Routing, kind) != nil && (live == nil || !change.Current(live, s)) {
			return string(kind) + " " + g.name
		}
	}
	return ""
}

func (r *segments) completeSince() (since time.Time, complete bool) {
	for i := range r.stacks {
		for _, object := range r.stacks[i].objects {
			if object.live != nil {
				since = model.Later(since, object.live.GetCreationTimestamp().Time)
			} else if object.wanted && !r.in.Stacks[i].Leaving() {
				return since, false
			}
		}
	}
	return since, r.hole == 0
}

func (r *segments) planRemoval(b *change.Builder, after change.Task) {
	for i := range r.stacks {
		for f := range forms {
			if live := r.stacks[i].objects[f].live; live != nil {
				b.Remove(live, r.in.Stacks[i].Stack, f.topic(), after)
			}
		}
	}
}
