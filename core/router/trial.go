package router

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Trial is the requests that reach a candidate beside its weight. The zero value is none.
type Trial struct {
	Stable, Candidate int
	Match             []v1.Match
	// Mirror is the share of the stable Stack's requests that are copied.
	Mirror traffic.Weight
}

// Empty reports whether the trial sends the candidate nothing.
func (t Trial) Empty() bool { return len(t.Match) == 0 && t.Mirror == 0 }

// A trial is made of copies of a Stack's routes, which the candidate owns. They differ from
// the originals by predicates that narrow them, and by a weight that makes them win:
//
//	tap     the stable Stack's routes on a part of its segment, with a filter that copies each request
//	match   the candidate's routes for one item of match; an Ingress cannot say "or"
//	shadow  the candidate's routes for the copies, which must beat the tap or be copied again
const (
	trialInfix = "-traffic-"
	tapName    = "tap"
	shadowName = "shadow"

	// These stay well under 1000, the weight of Skipper's redirects to HTTPS.
	tapPriority    = 30
	matchPriority  = 60
	shadowPriority = 90

	annotationFilter = "zalando.org/skipper-filter"
	annotationRoutes = "zalando.org/skipper-routes"
)

type trialRoute struct {
	name string
	// source is the Stack whose routes are copied.
	source     *model.Stack
	predicates []string
	filter     string
}

// Supports says why the routes cannot do a trial, if so.
func (t *Table) Supports(trial Trial) error {
	if trial.Empty() {
		return nil
	}
	if t.gateway.wanted() {
		if err := t.gateway.supports(trial); err != nil || t.leavesSkipper() {
			return err
		}
	}
	stable, candidate := &t.c.Stacks[trial.Stable], &t.c.Stacks[trial.Candidate]
	switch _, segmented := t.active.segment(trial.Stable); {
	case t.ByStatus(trial.Candidate) || candidate.Spec.Ingress == nil && candidate.Spec.RouteGroup == nil:
		return errors.New("match and mirror need spec.ingress, spec.routegroup or spec.httpRoute: add one, or remove them")
	case stable.Spec.Ingress != nil && candidate.Spec.Ingress == nil || stable.Spec.RouteGroup != nil && candidate.Spec.RouteGroup == nil:
		return fmt.Errorf("match and mirror need %s to have each kind of route that %s has: release the change of kind without them", candidate.Name, stable.Name)
	case t.hasCustomRoutes(stable) || t.hasCustomRoutes(candidate):
		return fmt.Errorf("match and mirror would outrank the routes in the annotation %s, and so get round any that deny a request: use spec.routegroup for those", annotationRoutes)
	case trial.Mirror == 0:
	case !segmented:
		return errors.New("mirror needs traffic segments: convert the StackSet, or remove it")
	case hostNotIn(&stable.Spec.Routing, &candidate.Spec.Routing) != "" || !samePaths(&stable.Spec.Routing, &candidate.Spec.Routing):
		return fmt.Errorf("mirror needs %s to serve the hosts and paths of %s: release their change without it", candidate.Name, stable.Name)
	case !samePredicates(t.c, stable, candidate):
		return fmt.Errorf("mirror needs the routes of %s to have the methods and predicates of those of %s: release their change without it", candidate.Name, stable.Name)
	}
	return nil
}

// samePredicates takes Stacks with the same paths. A copy that no shadow route fits would go to production again.
func samePredicates(c *model.Container, stable, candidate *model.Stack) bool {
	if stable.Spec.Ingress != nil {
		old, next := segmentAnnotations(c, stable, model.KindIngress), segmentAnnotations(c, candidate, model.KindIngress)
		if old[annotationPredicate] != next[annotationPredicate] {
			return false
		}
	}
	return stable.Spec.RouteGroup == nil ||
		slices.EqualFunc(stable.Spec.RouteGroup.Routes, candidate.Spec.RouteGroup.Routes, func(a, b rgv1.RouteGroupRouteSpec) bool {
			return slices.Equal(a.Methods, b.Methods) && slices.Equal(a.Predicates, b.Predicates)
		})
}

func (t *Table) hasCustomRoutes(s *model.Stack) bool {
	return segmentAnnotations(t.c, s, model.KindIngress)[annotationRoutes] != ""
}

func (t *Table) trialRoutes(trial Trial) []trialRoute {
	if trial.Empty() || t.leavesSkipper() {
		return nil
	}
	var wanted []trialRoute
	stable, candidate := &t.c.Stacks[trial.Stable], &t.c.Stacks[trial.Candidate]
	prefix := candidate.Name + trialInfix
	for i := range trial.Match {
		predicates := append(matchPredicates(&trial.Match[i]), priority(matchPriority))
		wanted = append(wanted, trialRoute{name: prefix + "match-" + strconv.Itoa(i), source: candidate, predicates: predicates})
	}
	if segment, segmented := t.active.segment(trial.Stable); trial.Mirror > 0 && segmented {
		// Any client that knows the key can reach the candidate, so it is not one that can be guessed.
		key := quote(string(candidate.UID))
		sample := traffic.Between(segment.Lo, segment.Lo+(segment.Width()*trial.Mirror+traffic.Total-1)/traffic.Total)
		wanted = append(wanted,
			trialRoute{name: prefix + shadowName, source: candidate, predicates: []string{"Tee(" + key + ")", priority(shadowPriority)}},
			trialRoute{name: prefix + tapName, source: stable, predicates: []string{sample.Predicate(0), priority(tapPriority)}, filter: "teeLoopback(" + key + ")"})
	}
	return wanted
}

// Trying reports whether the live routes are just those of a trial.
func (t *Table) Trying(b *change.Builder, trial Trial) bool {
	scratch := change.Builder{Container: b.Container, Now: b.Now}
	return t.Try(&scratch, trial, change.Step{}).Done()
}

// Try plans the routes of a trial, and the removal of all others. Whatever sends the candidate new
// requests waits for the gate; while that is blocked, a route that would have to change is removed.
func (t *Table) Try(b *change.Builder, trial Trial, gate change.Step) change.Step {
	var all change.Step
	var kept model.Objects
	for _, route := range t.trialRoutes(trial) {
		candidate := &t.c.Stacks[trial.Candidate]
		after := gate
		if route.filter != "" {
			after = gate.And(all) // Without the shadow, a copy would go to production again.
		}
		for _, kind := range routeKinds() {
			if blockHosts(&route.source.Spec.Routing, kind) == nil || t.c.Off(kind) != "" {
				continue
			}
			step := route.sync(b, kind, candidate, after)
			if all = all.And(step); !step.Blocked {
				kept = append(kept, candidate.Owned.Get(kind, route.name))
			}
		}
	}
	var untapped change.Step
	for _, taps := range [2]bool{true, false} {
		t.eachTrialRoute(func(owner int, live model.Object, name string) {
			if (name == tapName) != taps || slices.Contains(kept, live) {
				return
			}
			var after change.Step
			if name == shadowName {
				after = untapped
			}
			step := b.Remove(live, t.c.Stacks[owner].Stack, change.Topic(model.KindOf(live)), after)
			if all = all.And(step); taps {
				untapped = untapped.And(step)
			}
		})
	}
	return all.And(t.gateway.try(b, trial, gate))
}

func (t *Table) eachTrialRoute(visit func(owner int, live model.Object, name string)) {
	for i := range t.c.Stacks {
		s := &t.c.Stacks[i]
		for _, live := range s.Owned {
			rest, ofStack := strings.CutPrefix(live.GetName(), s.Name)
			name, ofTraffic := strings.CutPrefix(rest, trialInfix)
			if kind := model.KindOf(live); ofStack && ofTraffic && (kind == model.KindIngress || kind == model.KindRouteGroup) &&
				(name == tapName || name == shadowName || strings.HasPrefix(name, "match-")) {
				visit(i, live, name)
			}
		}
	}
}

// countTrials marks the Stacks that a trial's routes send requests to.
func (t *Table) countTrials() {
	t.eachTrialRoute(func(owner int, live model.Object, name string) {
		t.Shares[owner].Serving = true
		if tapped, exists := stackBehind(t.c, firstBackend(live)); name == tapName && exists {
			t.Shares[tapped].Serving = true
		}
	})
}

func firstBackend(route model.Object) string {
	switch route := route.(type) {
	case *networkingv1.Ingress:
		if rules := route.Spec.Rules; len(rules) > 0 && rules[0].HTTP != nil && len(rules[0].HTTP.Paths) > 0 && rules[0].HTTP.Paths[0].Backend.Service != nil {
			return rules[0].HTTP.Paths[0].Backend.Service.Name
		}
	case *rgv1.RouteGroup:
		if len(route.Spec.DefaultBackends) > 0 {
			return route.Spec.DefaultBackends[0].BackendName
		}
	}
	return ""
}
