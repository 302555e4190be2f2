package skipper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
)

func (r *routes) CheckMatchAndMirror(asked router.MatchAndMirror) error {
	if asked.Sticky.On() {
		return r.checkPins(asked) // The Table has asked for the rest already.
	}
	stable, candidate := r.asRouted(asked.Stable), r.asRouted(asked.Candidate)
	lacksKind := stable.Routing().Ingress != nil && candidate.Routing().Ingress == nil ||
		stable.Routing().RouteGroup != nil && candidate.Routing().RouteGroup == nil
	switch {
	case !hasBlock(candidate.Routing()):
		return router.ErrNoRoute
	case lacksKind:
		return fmt.Errorf("match and mirror need %s to have each kind of route that %s has: "+
			"release the change of kind without them", candidate.Name, stable.Name)
	case r.hasCustomRoutes(stable) || r.hasCustomRoutes(candidate):
		return fmt.Errorf("match and mirror would outrank the routes in the annotation %s, "+
			"and so get round any that deny a request: use spec.routegroup for those", annotationRoutes)
	}
	err := cmp.Or(r.checkSource(candidate), r.checkNeighbours(asked, stable), r.checkNeighbours(asked, candidate))
	if asked.Mirror == 0 {
		return err
	}
	return cmp.Or(r.checkMirror(asked), r.checkSource(stable), err)
}

// checkSource says why a Stack's routes cannot be copied, if so.
func (r *routes) checkSource(s *model.Stack) error {
	return cmp.Or(checkAnnotations(r.effectiveAnnotations(s, KindIngress), everyKey), checkGroup(s.Routing().RouteGroup))
}

func (r *routes) hasCustomRoutes(s *model.Stack) bool {
	return r.effectiveAnnotations(s, KindIngress)[annotationRoutes] != ""
}

// checkMirror makes sure that a shadow route fits every copied request.
// One that none fits would go to production again.
func (r *routes) checkMirror(asked router.MatchAndMirror) error {
	stable, candidate := &r.in.Stacks[asked.Stable], &r.in.Stacks[asked.Candidate]
	_, segmented := r.active.segment(asked.Stable)
	switch {
	case !segmented:
		return errors.New("mirror needs traffic segments: convert the StackSet, or remove it")
	case hostNotIn(stable.Routing(), candidate.Routing()) != "",
		!samePaths(stable.Routing(), candidate.Routing()):
		return fmt.Errorf("mirror needs %s to serve the hosts and paths of %s: release their change without it",
			candidate.Name, stable.Name)
	case !r.samePredicates(stable, candidate):
		return fmt.Errorf("mirror needs the routes of %s to have the methods and predicates of those of %s: "+
			"release their change without it", candidate.Name, stable.Name)
	}
	return nil
}

// samePredicates takes a candidate that has each kind of route, and each path, that the stable Stack has.
func (r *routes) samePredicates(stable, candidate *model.Stack) bool {
	predicate := func(s *model.Stack) string { return r.effectiveAnnotations(s, KindIngress)[annotationPredicate] }
	if stable.Routing().Ingress != nil && predicate(stable) != predicate(candidate) {
		return false
	}
	return stable.Routing().RouteGroup == nil ||
		slices.EqualFunc(stable.Routing().RouteGroup.Routes, candidate.Routing().RouteGroup.Routes, sameConditions)
}
