package skipper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A sticky release adds copies of the routes of both Stacks, each of which owns its own:
//
//	pin    the Stack's routes for the requests that have its cookie
//	draw   the Stack's routes on a range as wide as its weight, with the filter that sets its cookie
//
// A segment is a draw already, and only gets the filter. A central object has the same filters
// for all its backends, so draws stand in front of it. What they miss falls to it, and gets no cookie.
const (
	pinName  = "pin"
	drawName = "draw"

	// A match outranks both. A tap would come between them, so a mirror is refused.
	drawPriority = 20
	pinPriority  = 40
)

func isPurposeOfSticky(purpose string) bool { return purpose == pinName || purpose == drawName }

// wantPins tells the names of the pins and draws that some blocks may give a Stack.
func wantPins(release *v1.ReleaseStatus, stack string, routing *v1.Routing, wanted model.Wanted) {
	if release == nil || release.Plan == nil || release.Plan.Sticky == nil {
		return
	}
	if stack == release.Stable || stack == release.Candidate {
		wantRoutes(routing, stack+copyInfix+pinName, wanted)
		wantRoutes(routing, stack+copyInfix+drawName, wanted)
	}
}

// pinCopies returns the pins, and after them any draws.
func (r *routes) pinCopies(asked router.MatchAndMirror) []routeCopy {
	if !asked.Sticky.On() {
		return nil
	}
	var copies []routeCopy
	add := func(stack int, purpose, filter string, predicates ...string) {
		s := &r.in.Stacks[stack]
		copies = append(copies, routeCopy{s.Name + copyInfix + purpose, r.asRouted(stack), s, predicates, filter})
	}
	both := [2]int{asked.Candidate, asked.Stable}
	for _, stack := range both {
		cookie := v1.ValueMatch{Name: asked.Sticky.Cookie, Value: asked.Sticky.Value(r.in.Stacks[stack].Name)}
		predicates := matchPredicates(&v1.Match{Cookies: []v1.ValueMatch{cookie}})
		add(stack, pinName, "", append(predicates, priority(pinPriority))...)
	}
	// While a third Stack has weight, its range would fall to the central object and be split once more.
	candidate, stable := r.state.Shares[asked.Candidate].Weight, r.state.Shares[asked.Stable].Weight
	if r.needsDraws() && candidate > 0 && stable > 0 && candidate+stable == traffic.Total {
		for i, share := range [2]traffic.Segment{traffic.Between(0, candidate), traffic.Between(candidate, traffic.Total)} {
			filter := cookieFilter(asked.Sticky, &r.in.Stacks[both[i]])
			add(both[i], drawName, filter, Predicate(share, 0), priority(drawPriority))
		}
	}
	return copies
}

func (r *routes) needsDraws() bool { return r.mode == modeCentral || r.outgoing != nil }

// asRouted returns a Stack with the blocks that carry its weight. In central mode those are the StackSet's
// present ones, and a copy of the Stack's own would get round a filter that has been added since.
func (r *routes) asRouted(stack int) *model.Stack {
	s := &r.in.Stacks[stack]
	if r.mode != modeCentral {
		return s
	}
	if known := r.centrallyRouted[stack]; known != nil {
		return known
	}
	routing := r.in.StackSet.Spec.Routing
	if block := routing.Ingress; block != nil {
		routing.Ingress = new(*block)
		routing.Ingress.BackendPort = r.in.Backends[stack].Port
	}
	if block := routing.RouteGroup; block != nil {
		routing.RouteGroup = new(*block)
		routing.RouteGroup.BackendPort = r.in.PortNumber(stack, block.BackendPort)
	}
	routed := *s
	routed.Overlay = &model.Overlay{Routing: routing, Hash: model.Hash(routing)}
	if r.centrallyRouted == nil {
		r.centrallyRouted = map[int]*model.Stack{}
	}
	r.centrallyRouted[stack] = &routed
	return &routed
}

// isLivePin reports whether an object of a pin or a draw exists. Such a one changes without waiting for the gate, as
// it goes on taking the requests that it has, and would else be removed while the candidate grows for its next step.
func (r *routes) isLivePin(wanted *routeCopy, kind model.Kind) bool {
	return slices.ContainsFunc(r.copies, func(live liveCopy) bool {
		return isPurposeOfSticky(live.purpose) && live.GetName() == wanted.name && model.KindOf(live.Object) == kind
	})
}

// oncePinned leaves the cookie out until both pins exist, so that it is behind the gate that they have passed.
func (r *routes) oncePinned(asked router.MatchAndMirror) router.MatchAndMirror {
	if !asked.Sticky.On() {
		return asked
	}
	for _, stack := range [2]int{asked.Stable, asked.Candidate} {
		isPin := func(live liveCopy) bool { return live.owner == stack && live.purpose == pinName }
		if !slices.ContainsFunc(r.copies, isPin) {
			return asked.WithoutSticky()
		}
	}
	return asked
}

// checkPins says why browsers cannot be pinned, if so. A request that only one
// Stack's routes match would miss the other's pin, and its answer would change the cookie.
func (r *routes) checkPins(asked router.MatchAndMirror) error {
	stable, candidate := r.asRouted(asked.Stable), r.asRouted(asked.Candidate)
	switch {
	case !hasBlock(candidate.Routing()):
		return router.ErrNoRoute
	case asked.Mirror > 0:
		return errors.New("spec.release.sticky would keep pinned requests from Skipper's mirror: " +
			"mirror in a step of its own, at weight 0")
	case !sameKinds(stable.Routing(), candidate.Routing()) || !samePaths(stable.Routing(), candidate.Routing()) ||
		!r.samePredicates(stable, candidate):
		return fmt.Errorf("spec.release.sticky needs the routes of %s to have the kinds, paths, methods and predicates of "+
			"those of %s: release their change without it", candidate.Name, stable.Name)
	case r.hasCustomRoutes(stable) || r.hasCustomRoutes(candidate):
		return fmt.Errorf("spec.release.sticky would outrank the routes in the annotation %s, "+
			"and so get round any that deny a request: use spec.routegroup for those", annotationRoutes)
	}
	return cmp.Or(r.checkPinned(asked, stable), r.checkPinned(asked, candidate))
}

func (r *routes) checkPinned(asked router.MatchAndMirror, s *model.Stack) error {
	return cmp.Or(r.checkSource(s), r.checkForeignFilter(s), r.checkNeighbours(asked, s))
}

func sameKinds(a, b *v1.Routing) bool {
	return (a.Ingress == nil) == (b.Ingress == nil) && (a.RouteGroup == nil) == (b.RouteGroup == nil)
}
