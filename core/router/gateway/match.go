package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The Gateway API's limits for one route.
const (
	maxRules   = 16
	maxMatches = 128
	maxHeaders = 16
	maxFilters = 16
)

// traefik reports a route with a RequestMirror as accepted, and then fails every request of the rule.
const traefik gwv1.GatewayController = "traefik.io/gateway-controller"

// isContour goes by the domain, as the rest of Contour's name can be configured.
// Contour accepts a RequestMirror with any percentage, and then mirrors every request.
func isContour(controller gwv1.GatewayController) bool {
	return strings.HasPrefix(string(controller), "projectcontour.io/")
}

func (r *route) CheckMatchAndMirror(asked router.MatchAndMirror) error {
	switch {
	case !r.wanted():
		return nil
	case r.in.Stacks[asked.Candidate].Forwards():
		return errors.New("match and mirror cannot reach a forwarding Stack through an HTTPRoute: remove them")
	case slices.ContainsFunc(asked.Match, func(match v1.Match) bool { return len(match.Cookies) > 0 }):
		return errors.New("match has cookies, which an HTTPRoute cannot test: use a header")
	}
	if err := cmp.Or(r.checkMirror(asked.Mirror), checkBlock(r.block)); err != nil {
		return err
	}
	rules := specOf(r.block, nil, []gwv1.HTTPBackendRef{{}}).Rules
	if err := checkRules(withMatchAndMirror(rules, asked, r.backend(asked.Candidate, 100))); err != nil {
		return err
	}
	return r.checkNeighbours(rules, asked.Match)
}

// checkMirror refuses a share that one of the route's gateways is known to accept and then get wrong.
func (r *route) checkMirror(share traffic.Weight) error {
	switch {
	case share == 0:
		return nil
	case slices.Contains(r.answers.controllers, traefik):
		return errors.New("mirror would fail every request, as Traefik serves the HTTPRoute and has no RequestMirror: " +
			"use match or a weight")
	case share < traffic.Total && slices.ContainsFunc(r.answers.controllers, isContour):
		return errors.New("mirror would copy every request, as Contour serves the HTTPRoute and ignores the percentage: " +
			"set it to 100, or use match or a weight")
	}
	return nil
}

// checkRules holds the rules that a match or mirror gives against the Gateway API's limits.
func checkRules(rules []gwv1.HTTPRouteRule) error {
	matches := 0
	for i := range rules {
		if len(rules[i].Filters) > maxFilters {
			return fmt.Errorf("mirror takes a rule past the %d filters that an HTTPRoute allows: "+
				"remove one from spec.httpRoute.rules", maxFilters)
		}
		for _, match := range rules[i].Matches {
			if err := checkHeaders(match.Headers); err != nil {
				return err
			}
		}
		matches += len(rules[i].Matches)
	}
	if len(rules) > maxRules || matches > maxMatches {
		return fmt.Errorf("match copies each of spec.httpRoute.rules for each item, which makes %d rules with %d matches, "+
			"and an HTTPRoute may have %d and %d: use fewer of either", len(rules), matches, maxRules, maxMatches)
	}
	return nil
}

func checkHeaders(headers []gwv1.HTTPHeaderMatch) error {
	if len(headers) > maxHeaders {
		return fmt.Errorf("match and spec.httpRoute.rules together test over %d headers at once, "+
			"which an HTTPRoute cannot: use fewer", maxHeaders)
	}
	for i, header := range headers {
		sameName := func(earlier gwv1.HTTPHeaderMatch) bool {
			return strings.EqualFold(string(earlier.Name), string(header.Name))
		}
		// A gateway would heed only the first, and so send the candidate requests that were not meant for it.
		if slices.ContainsFunc(headers[:i], sameName) {
			return fmt.Errorf("match, or it and spec.httpRoute.rules, test the header %s twice, "+
				"which an HTTPRoute cannot: use one regex, or another header", header.Name)
		}
	}
	return nil
}

// withMatchAndMirror adds the mirror to each rule that has backends. It then copies
// every rule for each item of match, since a longer path would otherwise beat the headers.
func withMatchAndMirror(
	rules []gwv1.HTTPRouteRule, asked router.MatchAndMirror, candidate gwv1.HTTPBackendRef,
) []gwv1.HTTPRouteRule {
	all := slices.Clone(rules)
	for i := range all {
		if asked.Mirror > 0 && len(all[i].BackendRefs) > 0 {
			all[i].Filters = append(slices.Clip(all[i].Filters), mirrorFilter(candidate, asked.Mirror))
		}
	}
	for i := range asked.Match {
		for _, rule := range rules {
			rule.Matches = slices.Clone(rule.Matches)
			for j := range rule.Matches {
				rule.Matches[j].Headers = slices.Concat(rule.Matches[j].Headers, headerMatches(asked.Match[i].Headers))
			}
			if len(rule.BackendRefs) > 0 {
				rule.BackendRefs = []gwv1.HTTPBackendRef{candidate}
			}
			all = append(all, rule)
		}
	}
	return all
}

func headerMatches(tests []v1.ValueMatch) []gwv1.HTTPHeaderMatch {
	matches := make([]gwv1.HTTPHeaderMatch, len(tests))
	for i, test := range tests {
		kind, value := gwv1.HeaderMatchExact, test.Value
		if test.Regex != "" {
			// Some gateways look for a pattern in the value, and others want it to be the whole.
			kind, value = gwv1.HeaderMatchRegularExpression, ".*(?:"+test.Regex+").*"
		}
		matches[i] = gwv1.HTTPHeaderMatch{Type: &kind, Name: gwv1.HTTPHeaderName(test.Name), Value: value}
	}
	return matches
}

func mirrorFilter(backend gwv1.HTTPBackendRef, share traffic.Weight) gwv1.HTTPRouteFilter {
	mirror := &gwv1.HTTPRequestMirrorFilter{BackendRef: backend.BackendObjectReference}
	if share%traffic.Percent == 0 {
		mirror.Percent = new(int32(share / traffic.Percent))
	} else {
		mirror.Fraction = &gwv1.Fraction{Numerator: int32(share), Denominator: new(int32(traffic.Total))}
	}
	return gwv1.HTTPRouteFilter{Type: gwv1.HTTPRouteFilterRequestMirror, RequestMirror: mirror}
}

// withoutMirror returns a live rule's filters, less the mirror to the candidate that the route's annotation names.
func (r *route) withoutMirror(filters []gwv1.HTTPRouteFilter) []gwv1.HTTPRouteFilter {
	candidate, _, _ := strings.Cut(r.live.Annotations[v1.AnnotationTrial], " ")
	return slices.DeleteFunc(slices.Clone(filters), func(filter gwv1.HTTPRouteFilter) bool {
		return filter.RequestMirror != nil && string(filter.RequestMirror.BackendRef.Name) == candidate
	})
}

// identify returns the annotation by which a route tells what it matches and mirrors: the
// candidate's Service, which may be gone before the rules are, and a hash of what was asked.
func (r *route) identify(asked router.MatchAndMirror) string {
	if asked.Empty() {
		return ""
	}
	// The names of the fields are part of the stored hash.
	type identity struct {
		Candidate string
		Match     []v1.Match
		Mirror    traffic.Weight
	}
	s := &r.in.Stacks[asked.Candidate]
	return s.ServiceName + " " + model.Hash(identity{string(s.UID), asked.Match, asked.Mirror})
}

// holds reports whether the live route says that it matches and mirrors as asked.
func (r *route) holds(asked router.MatchAndMirror) bool {
	return r.live != nil && r.live.Annotations[v1.AnnotationTrial] == r.identify(asked)
}

// needsNothingFor reports whether the route holds what is asked, or has no part in it.
func (r *route) needsNothingFor(asked router.MatchAndMirror) bool {
	if asked.Empty() {
		return r.live == nil || r.holds(asked)
	}
	return !r.wanted() || r.holds(asked)
}

// canAdd reports whether a match or mirror can be added now. PlanWeights must first have taken away any
// earlier one, and a mirror waits until every gateway has been heard, as only that shows whether it can mirror.
// One that never answers has had its say once its delay is over.
func (r *route) canAdd(asked router.MatchAndMirror) bool {
	return r.holds(router.MatchAndMirror{}) && (asked.Mirror == 0 || !r.answers.unheard || r.answers.recorded)
}

func (r *route) HasMatchAndMirror(asked router.MatchAndMirror) bool {
	if r.needsNothingFor(asked) {
		return true
	}
	if !r.canAdd(asked) {
		return false
	}
	// A webhook may drop the annotation from a route that has the rules.
	desired, setSpec := r.render(router.WeightsOf(r.shares), asked, change.Task{})
	return change.InSync(r.in.Container, r.live, desired, setSpec)
}

func (r *route) PlanMatchAndMirror(b *change.Builder, asked router.MatchAndMirror, gate change.Task) change.Task {
	if r.needsNothingFor(asked) {
		return change.Task{}
	}
	if gate.Blocked || !r.canAdd(asked) {
		return change.Blocked()
	}
	desired, setSpec := r.render(router.WeightsOf(r.shares), asked, gate)
	return change.Sync(b, r.live, desired, setSpec)
}
