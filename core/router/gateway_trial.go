package router

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/workload"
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

// supports says why the route cannot hold a trial, if so.
func (r *gateway) supports(trial Trial) error {
	if r.c.Stacks[trial.Candidate].Forwards() {
		return errors.New("match and mirror cannot reach a forwarding Stack through an HTTPRoute: remove them")
	}
	if slices.ContainsFunc(trial.Match, func(match v1.Match) bool { return len(match.Cookies) > 0 }) {
		return errors.New("match has cookies, which an HTTPRoute cannot test: use a header")
	}
	if trial.Mirror > 0 && slices.Contains(r.controllers, traefik) {
		return errors.New("mirror would fail every request, as Traefik serves the HTTPRoute and has no RequestMirror: use match or a weight")
	}
	block := r.c.StackSet.Spec.HTTPRoute
	if err := checkHTTPRoute(block); err != nil {
		return err
	}
	rules, matches := r.withTrial(httpRouteSpec(block, nil, []gwv1.HTTPBackendRef{{}}).Rules, trial), 0
	for i := range rules {
		if matches += len(rules[i].Matches); len(rules[i].Filters) > maxFilters {
			return fmt.Errorf("mirror takes a rule past the %d filters that an HTTPRoute allows: remove one from spec.httpRoute.rules", maxFilters)
		}
		for _, match := range rules[i].Matches {
			if err := checkHeaders(match.Headers); err != nil {
				return err
			}
		}
	}
	if len(rules) > maxRules || matches > maxMatches {
		return fmt.Errorf("match copies each of spec.httpRoute.rules for each item, which makes %d rules with %d matches, and an HTTPRoute may have %d and %d: use fewer of either",
			len(rules), matches, maxRules, maxMatches)
	}
	return nil
}

func checkHeaders(headers []gwv1.HTTPHeaderMatch) error {
	if len(headers) > maxHeaders {
		return fmt.Errorf("match and spec.httpRoute.rules together test over %d headers at once, which an HTTPRoute cannot: use fewer", maxHeaders)
	}
	for i, header := range headers {
		// A gateway would heed only the first, and so send the candidate requests that were not meant for it.
		if slices.ContainsFunc(headers[:i], func(earlier gwv1.HTTPHeaderMatch) bool {
			return strings.EqualFold(string(earlier.Name), string(header.Name))
		}) {
			return fmt.Errorf("match, or it and spec.httpRoute.rules, test the header %s twice, which an HTTPRoute cannot: use one regex, or another header", header.Name)
		}
	}
	return nil
}

// withTrial copies every rule for each item of match, since a longer path would otherwise beat the headers.
func (r *gateway) withTrial(rules []gwv1.HTTPRouteRule, trial Trial) []gwv1.HTTPRouteRule {
	candidate := httpBackend(r.c, &r.c.Stacks[trial.Candidate], 100)
	all := slices.Clone(rules)
	for i := range all {
		if trial.Mirror > 0 && len(all[i].BackendRefs) > 0 {
			all[i].Filters = append(slices.Clip(all[i].Filters), mirrorFilter(candidate.BackendObjectReference, trial.Mirror))
		}
	}
	for i := range trial.Match {
		for _, rule := range rules {
			rule.Matches = slices.Clone(rule.Matches)
			for j := range rule.Matches {
				rule.Matches[j].Headers = slices.Concat(rule.Matches[j].Headers, headerMatches(trial.Match[i].Headers))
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
		matches[i] = gwv1.HTTPHeaderMatch{Type: new(gwv1.HeaderMatchExact), Name: gwv1.HTTPHeaderName(test.Name), Value: test.Value}
		if test.Regex != "" {
			// Some gateways look for a pattern in the value, and others want it to be the whole.
			matches[i].Type, matches[i].Value = new(gwv1.HeaderMatchRegularExpression), ".*(?:"+test.Regex+").*"
		}
	}
	return matches
}

func mirrorFilter(backend gwv1.BackendObjectReference, share traffic.Weight) gwv1.HTTPRouteFilter {
	mirror := &gwv1.HTTPRequestMirrorFilter{BackendRef: backend, Percent: new(int32(share / traffic.Percent))}
	if share%traffic.Percent != 0 {
		mirror.Percent, mirror.Fraction = nil, &gwv1.Fraction{Numerator: int32(share), Denominator: new(int32(traffic.Total))}
	}
	return gwv1.HTTPRouteFilter{Type: gwv1.HTTPRouteFilterRequestMirror, RequestMirror: mirror}
}

// withoutMirror returns a live rule's filters, less the mirror of the trial that the route's annotation names.
func (r *gateway) withoutMirror(filters []gwv1.HTTPRouteFilter) []gwv1.HTTPRouteFilter {
	candidate, _, _ := strings.Cut(r.live.Annotations[v1.AnnotationTrial], " ")
	return slices.DeleteFunc(slices.Clone(filters), func(filter gwv1.HTTPRouteFilter) bool {
		return filter.RequestMirror != nil && string(filter.RequestMirror.BackendRef.Name) == candidate
	})
}

// trialID is the candidate's Service, which may be gone before the trial is, and a hash of the trial.
func (r *gateway) trialID(trial Trial) string {
	if trial.Empty() {
		return ""
	}
	type identity struct {
		Candidate string
		Match     []v1.Match
		Mirror    traffic.Weight
	}
	s := &r.c.Stacks[trial.Candidate]
	return workload.ServiceName(s) + " " + model.Hash(identity{string(s.UID), trial.Match, trial.Mirror})
}

func (r *gateway) trying(trial Trial) bool {
	return r.live != nil && r.live.Annotations[v1.AnnotationTrial] == r.trialID(trial)
}

// try adds a trial to a route that has none. It is carry that takes one away.
func (r *gateway) try(b *change.Builder, trial Trial, gate change.Step) change.Step {
	switch {
	case r == nil || r.trying(trial) || trial.Empty() && r.live == nil || !trial.Empty() && !r.wanted():
		return change.Step{}
	case !r.trying(Trial{}) || gate.Blocked:
		return change.Step{Blocked: true}
	case trial.Mirror > 0 && r.unheard:
		return change.Step{Blocked: true} // It is not known yet whether the gateway can mirror.
	}
	return r.render(b, weightsOf(r.carried), trial, gate)
}
