package skipper

import (
	"fmt"
	"slices"
	"strings"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// cookieOpening starts the filter that sets a Stack's cookie beside the application's own. Skipper's
// responseCookie would not do: it adds Secure, and a Domain that takes in the neighbouring hosts.
const cookieOpening = `appendResponseHeader("Set-Cookie", `

// cookieFilter must be a route's first filter. That is the last to see the response, so no other can drop the cookie.
func cookieFilter(sticky router.Sticky, s *model.Stack) string {
	return cookieOpening + quote(sticky.SetCookie(s.Name)) + ")"
}

// cookieFilterOf returns the filter that a Stack's segment is to have, if any.
func (p *segmentPlan) cookieFilterOf(stack int) string {
	if !p.pinned.Sticky.On() || stack != p.pinned.Stable && stack != p.pinned.Candidate {
		return ""
	}
	return cookieFilter(p.pinned.Sticky, &p.in.Stacks[stack])
}

// withCookie adds the filters of a segment's Ingress to the computed annotations, while they have to set a cookie or
// still do. own is the user's annotations, and those that follow the StackSet must not have been added yet.
func (p *segmentPlan) withCookie(computed []change.Annotation, stack int, own map[string]string) []change.Annotation {
	filter := p.cookieFilterOf(stack)
	if filter == "" && !hasOurCookie(p.stacks[stack].ingress) {
		return computed
	}
	if slices.Contains(syncedKeys(p.in.Container), annotationFilter) {
		own = blockAnnotations(&p.in.StackSet.Spec.Routing, KindIngress)
	}
	filters, present := own[annotationFilter]
	if filter != "" {
		filters, present = joinExpressions(filter, " -> ", filters), true
	}
	return append(computed, change.Annotation{Key: annotationFilter, Value: filters, Absent: !present})
}

func hasOurCookie(live *networkingv1.Ingress) bool {
	if live == nil || !strings.HasPrefix(live.Annotations[annotationFilter], cookieOpening) {
		return false
	}
	_, ours := change.RecordedKeys(live)
	return slices.Contains(ours, annotationFilter)
}

// addCookie gives the filter to the routes of a segment's RouteGroup, which must be the caller's own copy.
func (p *segmentPlan) addCookie(routes []rgv1.RouteGroupRouteSpec, stack int, desired *change.Desired) {
	if filter := p.cookieFilterOf(stack); filter != "" {
		block := p.in.Stacks[stack].Routing().RouteGroup
		prependFilter(routes, block, filter)
		// On a RouteGroup that this controller has never written, mere drift would not be repaired.
		desired.Due = desired.Due || !groupHasFilter(p.stacks[stack].group, block, filter)
	}
}

// prependFilter gives a filter to those copies of a block's routes that lead to the Stack itself.
func prependFilter(routes []rgv1.RouteGroupRouteSpec, block *v1.RouteGroup, filter string) {
	for i := range routes {
		if len(block.Routes[i].Backends) == 0 {
			routes[i].Filters = slices.Concat([]string{filter}, routes[i].Filters)
		}
	}
}

func groupHasFilter(live *rgv1.RouteGroup, block *v1.RouteGroup, filter string) bool {
	hasItsDue := func(route, asked rgv1.RouteGroupRouteSpec) bool {
		return len(asked.Backends) > 0 || slices.Contains(route.Filters, filter)
	}
	return live != nil && slices.EqualFunc(live.Spec.Routes, block.Routes, hasItsDue)
}

func ingressHasFilter(live *networkingv1.Ingress, filter string) bool {
	return live != nil && strings.Contains(live.Annotations[annotationFilter], filter)
}

// segmentsSetCookies reports whether the segments of both Stacks set the cookie that is asked for, if they have to.
func (r *routes) segmentsSetCookies(asked router.MatchAndMirror) bool {
	if !asked.Sticky.On() || r.role.Leaving || r.mode != modeSegments {
		return true
	}
	for _, stack := range [2]int{asked.Stable, asked.Candidate} {
		s := &r.in.Stacks[stack]
		g, filter := readStackSegment(r.in.Container, s), cookieFilter(asked.Sticky, s)
		if g.objects[asIngress].wanted && !ingressHasFilter(g.ingress, filter) ||
			g.objects[asGroup].wanted && !groupHasFilter(g.group, s.Routing().RouteGroup, filter) {
			return false
		}
	}
	return true
}

// checkForeignFilter refuses to overwrite filters that somebody else has put on a segment, and that a pin would lack.
func (r *routes) checkForeignFilter(s *model.Stack) error {
	live := model.Find[*networkingv1.Ingress](s.Owned, s.Name+SegmentSuffix)
	if live == nil || live.Annotations[annotationFilter] == "" {
		return nil
	}
	_, ours := change.RecordedKeys(live)
	_, inSpec := r.effectiveAnnotations(s, KindIngress)[annotationFilter]
	if inSpec || slices.Contains(ours, annotationFilter) {
		return nil
	}
	return fmt.Errorf("spec.release.sticky would get round the annotation %s of Ingress %s, which is in no spec: "+
		"add it to the Stack's spec.ingress.metadata.annotations, or remove it", annotationFilter, live.Name)
}
