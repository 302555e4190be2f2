package router

import (
	"net/textproto"
	"regexp"
	"slices"
	"strconv"
	"strings"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// quote makes text a string of Skipper's route language, in which only these two characters can end or bend one.
func quote(text string) string {
	return `"` + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`) + `"`
}

func priority(points int) string { return "Weight(" + strconv.Itoa(points) + ")" }

// matchPredicates uses patterns for plain values too, as Skipper drops a route with two Header predicates of one name.
func matchPredicates(match *v1.Match) []string {
	var predicates []string
	add := func(predicate string, test v1.ValueMatch) {
		if test.Regex == "" {
			test.Regex = "^" + regexp.QuoteMeta(test.Value) + "$"
		}
		predicates = append(predicates, predicate+"("+quote(test.Name)+", "+quote(test.Regex)+")")
	}
	for _, test := range match.Headers {
		// Of two spellings of one name, Skipper would keep the tests of only one.
		test.Name = textproto.CanonicalMIMEHeaderKey(test.Name)
		add("HeaderRegexp", test)
	}
	for _, test := range match.Cookies {
		add("Cookie", test)
	}
	return predicates
}

// sync gives the copy the annotations of the segment that it stands in for, since they may hold its authentication.
func (r *trialRoute) sync(b *change.Builder, kind model.Kind, owner *model.Stack, after change.Step) change.Step {
	desired := change.Desired{Name: r.name, Owner: owner.Stack, Topic: change.Topic(kind), Labels: owner.Labels, After: after}
	desired.Annotations = segmentAnnotations(b.Container, r.source, kind)
	if kind == model.KindIngress {
		return r.syncIngress(b, model.Find[*networkingv1.Ingress](owner.Owned, r.name), desired)
	}
	// Every route is copied, as one that denies a path must go on beating its siblings.
	spec := stackGroup(r.source, r.source.Spec.RouteGroup.Hosts)
	spec.Routes = slices.Clone(spec.Routes)
	for i := range spec.Routes {
		route := &spec.Routes[i]
		route.Predicates = slices.Concat(route.Predicates, r.predicates)
		if r.filter != "" && len(r.source.Spec.RouteGroup.Routes[i].Backends) == 0 {
			route.Filters = slices.Concat([]string{r.filter}, route.Filters)
		}
	}
	return syncRouteGroup(b, model.Find[*rgv1.RouteGroup](owner.Owned, r.name), desired, spec)
}

func (r *trialRoute) syncIngress(b *change.Builder, live *networkingv1.Ingress, desired change.Desired) change.Step {
	annotations := desired.Annotations
	prepend := func(key, ours, joint string) {
		if own := annotations[key]; own != "" {
			ours += joint + own
		}
		annotations[key] = ours
	}
	prepend(annotationPredicate, strings.Join(r.predicates, " && "), " && ")
	if r.filter != "" {
		prepend(annotationFilter, r.filter, " -> ")
	}
	desired.Driven = withForwarding(nil, r.source, live)
	return syncIngress(b, live, desired, stackRules(r.source, r.source.Spec.Ingress.Hosts))
}

// segmentAnnotations returns a copy of a Stack's routing annotations, with those that follow the StackSet.
func segmentAnnotations(c *model.Container, s *model.Stack, kind model.Kind) map[string]string {
	annotations, source := change.Overlay(blockAnnotations(&s.Spec.Routing, kind)), blockAnnotations(&c.StackSet.Spec.Routing, kind)
	if modeOf(c) == modeCentral && source != nil {
		return change.Overlay(source)
	}
	for _, key := range c.Options.SyncedAnnotations {
		value, present := source[key]
		if annotations[key] = value; !present {
			delete(annotations, key)
		}
	}
	return annotations
}

func blockAnnotations(routing *v1.Routing, kind model.Kind) map[string]string {
	switch {
	case kind == model.KindIngress && routing.Ingress != nil:
		return routing.Ingress.Metadata.Annotations
	case kind == model.KindRouteGroup && routing.RouteGroup != nil:
		return routing.RouteGroup.Metadata.Annotations
	}
	return nil
}
