package skipper

import (
	"slices"
	"strconv"
	"strings"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Match and mirror are made of copies of a Stack's routes, which the candidate owns. They differ
// from the originals by predicates that narrow them, and by a weight that makes them win:
//
//	tap     the stable Stack's routes on a part of its segment, with a filter that copies each request
//	match   the candidate's routes for one item of match; an Ingress cannot say "or"
//	shadow  the candidate's routes for the copied requests, which must beat the tap or be copied again
const (
	copyInfix   = "-traffic-"
	tapName     = "tap"
	shadowName  = "shadow"
	matchPrefix = "match-"

	// These stay well under 1000, the weight of Skipper's redirects to HTTPS.
	tapPriority    = 30
	matchPriority  = 60
	shadowPriority = 90
)

// routeCopy is one copy of a Stack's routes that is wanted.
type routeCopy struct {
	name string
	// source is the Stack whose routes are copied. owner is the candidate, or that Stack for a pin or a draw.
	source, owner *model.Stack
	predicates    []string
	// filter is set for the tap and for a draw.
	filter string
}

// liveCopy is one object of a copy that exists.
type liveCopy struct {
	model.Object
	owner int
	// purpose is the end of the name: tapName, shadowName, pinName, drawName, or matchPrefix with a number.
	purpose string
}

// wantedObject is an Ingress or a RouteGroup.
type wantedObject interface {
	sync(b *change.Builder) change.Task
	inSync(c *model.Container) bool
}

// wantCopies tells the names of the copies that any step of a release may give a Stack.
func wantCopies(release *v1.ReleaseStatus, stack string, routing *v1.Routing, wanted model.Wanted) {
	if release == nil || release.Plan == nil || release.Candidate != stack {
		return
	}
	for i := range release.Plan.Steps {
		step := &release.Plan.Steps[i]
		for item := range step.Match {
			wantRoutes(routing, stack+copyInfix+matchPrefix+strconv.Itoa(item), wanted)
		}
		if step.Mirror > 0 {
			wantRoutes(routing, stack+copyInfix+shadowName, wanted)
			wantRoutes(routing, stack+copyInfix+tapName, wanted)
		}
	}
}

func (r *routes) wantedCopies(asked router.MatchAndMirror) []routeCopy {
	if asked.Empty() || r.role.Leaving {
		return nil
	}
	stable, candidate := &r.in.Stacks[asked.Stable], &r.in.Stacks[asked.Candidate]
	wanted := r.pinCopies(asked)
	add := func(purpose string, source *model.Stack, filter string, predicates ...string) {
		wanted = append(wanted, routeCopy{candidate.Name + copyInfix + purpose, source, candidate, predicates, filter})
	}
	for i := range asked.Match {
		predicates := append(matchPredicates(&asked.Match[i]), priority(matchPriority))
		add(matchPrefix+strconv.Itoa(i), r.asRouted(asked.Candidate), "", predicates...)
	}
	if segment, segmented := r.active.segment(asked.Stable); asked.Mirror > 0 && segmented {
		// Any client that knows the key can reach the candidate, so it is not one that can be guessed.
		key := quote(string(candidate.UID))
		width := (segment.Width()*asked.Mirror + traffic.Total - 1) / traffic.Total
		sample := traffic.Between(segment.Lo, segment.Lo+width)
		add(shadowName, candidate, "", "Tee("+key+")", priority(shadowPriority))
		add(tapName, stable, "teeLoopback("+key+")", Predicate(sample, 0), priority(tapPriority))
	}
	return wanted
}

// kindsOf returns the kinds of object that a copy consists of.
func (r *routes) kindsOf(wanted *routeCopy) []model.Kind {
	var kinds []model.Kind
	for _, kind := range routeKinds() {
		if blockHosts(wanted.source.Routing(), kind) != nil && r.in.Off(kind) == "" {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func readCopies(c *model.Container) []liveCopy {
	var copies []liveCopy
	for i := range c.Stacks {
		s := &c.Stacks[i]
		for _, live := range s.Owned {
			rest, ofStack := strings.CutPrefix(live.GetName(), s.Name)
			purpose, ofTraffic := strings.CutPrefix(rest, copyInfix)
			if !ofStack || !ofTraffic {
				continue
			}
			if isPurposeOfCopy(purpose) && isRouteKind(model.KindOf(live)) {
				copies = append(copies, liveCopy{live, i, purpose})
			}
		}
	}
	return copies
}

func isPurposeOfCopy(purpose string) bool {
	return purpose == tapName || purpose == shadowName || strings.HasPrefix(purpose, matchPrefix) ||
		isPurposeOfSticky(purpose)
}

// markCopiedRoutes marks as serving the Stacks that a live copy sends requests to.
func (r *routes) markCopiedRoutes() {
	for _, live := range r.copies {
		r.state.Shares[live.owner].Serving = true
		tapped, exists := router.StackBehind(r.in.Container, firstBackend(live.Object))
		if live.purpose == tapName && exists {
			r.state.Shares[tapped].Serving = true
		}
	}
}

func firstBackend(route model.Object) string {
	switch route := route.(type) {
	case *networkingv1.Ingress:
		if path := firstPath(route); path != nil && path.Backend.Service != nil {
			return path.Backend.Service.Name
		}
	case *rgv1.RouteGroup:
		if len(route.Spec.DefaultBackends) > 0 {
			return route.Spec.DefaultBackends[0].BackendName
		}
	}
	return ""
}

func (r *routes) HasMatchAndMirror(asked router.MatchAndMirror) bool {
	var kept model.Objects
	for _, wanted := range r.wantedCopies(asked) {
		for _, kind := range r.kindsOf(&wanted) {
			if !r.renderCopy(&wanted, kind, change.Task{}).inSync(r.in.Container) {
				return false
			}
			kept = append(kept, wanted.owner.Owned.Get(kind, wanted.name))
		}
	}
	return r.segmentsSetCookies(asked) && !slices.ContainsFunc(r.copies, func(live liveCopy) bool {
		return !slices.Contains(kept, live.Object) && live.GetDeletionTimestamp() == nil
	})
}

func (r *routes) PlanMatchAndMirror(b *change.Builder, asked router.MatchAndMirror, gate change.Task) change.Task {
	var all change.Task
	var kept model.Objects
	for _, wanted := range r.wantedCopies(asked) {
		earlier := all
		for _, kind := range r.kindsOf(&wanted) {
			after := gate
			if r.isLivePin(&wanted, kind) {
				after = change.Task{}
			} else if wanted.filter != "" {
				after = gate.And(earlier) // Without the shadow, a copied request would go to production again.
			}
			task := r.renderCopy(&wanted, kind, after).sync(b)
			all = all.And(task)
			if !task.Blocked {
				kept = append(kept, wanted.owner.Owned.Get(kind, wanted.name))
			}
		}
	}
	isKept := func(live liveCopy) bool { return slices.Contains(kept, live.Object) }
	unwanted := slices.DeleteFunc(slices.Clone(r.copies), isKept)
	// The segments get their cookies from PlanWeights.
	return all.And(r.removeCopies(b, unwanted)).BlockedIf(!r.segmentsSetCookies(asked))
}

// removeCopies deletes the taps first, as a shadow must outlast the tap that feeds it.
// The draws go with them, or a browser that has just lost its pin could still draw a Stack without weight.
func (r *routes) removeCopies(b *change.Builder, unwanted []liveCopy) change.Task {
	remove := func(live liveCopy, after change.Task) change.Task {
		return b.Remove(live.Object, r.in.Stacks[live.owner].Stack, change.Topic(model.KindOf(live.Object)), after)
	}
	var taps change.Task
	for _, live := range unwanted {
		if live.purpose == tapName || live.purpose == drawName {
			taps = taps.And(remove(live, change.Task{}))
		}
	}
	all := taps
	for _, live := range unwanted {
		switch live.purpose {
		case tapName, drawName:
		case shadowName:
			all = all.And(remove(live, taps))
		default:
			all = all.And(remove(live, change.Task{}))
		}
	}
	return all
}

// renderCopy gives the copy the annotations of the route that it stands in for, since they may hold its authentication.
func (r *routes) renderCopy(wanted *routeCopy, kind model.Kind, after change.Task) wantedObject {
	desired := change.ForStack(wanted.owner, wanted.name, change.Topic(kind))
	desired.After = after
	desired.Annotations = r.effectiveAnnotations(wanted.source, kind)
	if kind == KindIngress {
		return wanted.ingress(desired)
	}
	return wanted.group(desired)
}

func (c *routeCopy) ingress(desired change.Desired) ingressObject {
	prepend := func(key, ours, joint string) {
		desired.Annotations[key] = joinExpressions(ours, joint, desired.Annotations[key])
	}
	prepend(annotationPredicate, strings.Join(c.predicates, " && "), " && ")
	if c.filter != "" {
		prepend(annotationFilter, c.filter, " -> ")
	}
	live := model.Find[*networkingv1.Ingress](c.owner.Owned, c.name)
	desired.Computed = withForwarding(nil, c.source, live)
	return stackIngress(c.source, c.source.Routing().Ingress.Hosts, live, desired)
}

// group copies every route, as one that denies a path must go on beating its siblings.
// Only those that lead to the Stack itself get the filter.
func (c *routeCopy) group(desired change.Desired) groupObject {
	block := c.source.Routing().RouteGroup
	spec := stackGroup(c.source, block.Hosts)
	spec.Routes = withPredicates(spec.Routes, c.predicates...)
	if c.filter != "" {
		prependFilter(spec.Routes, block, c.filter)
	}
	return groupOf(c.source, spec, model.Find[*rgv1.RouteGroup](c.owner.Owned, c.name), desired)
}

// effectiveAnnotations returns a copy of the user's annotations on the route that carries a Stack's weight.
func (r *routes) effectiveAnnotations(s *model.Stack, kind model.Kind) map[string]string {
	ofStackSet := blockAnnotations(&r.in.StackSet.Spec.Routing, kind)
	if r.mode == modeCentral && ofStackSet != nil {
		return change.Overlay(ofStackSet)
	}
	annotations := change.Overlay(blockAnnotations(s.Routing(), kind))
	for _, key := range syncedKeys(r.in.Container) {
		if value, present := ofStackSet[key]; present {
			annotations[key] = value
		} else {
			delete(annotations, key)
		}
	}
	return annotations
}
