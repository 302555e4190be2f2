package routes

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/world"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The Gateway API's limits for one route.
const (
	maxRules   = 16
	maxMatches = 128
	maxHeaders = 16
	maxFilters = 16
)

// supports says why the route cannot hold a trial, if so.
func (r *gateway) supports(trial Trial) error {
	if r.c.Stacks[trial.Candidate].Forwards() {
		return errors.New("match and mirror cannot reach a forwarding Stack through an HTTPRoute: remove them")
	}
	if slices.ContainsFunc(trial.Match, func(match v1.Match) bool { return len(match.Cookies) > 0 }) {
		return errors.New("match has cookies, which an HTTPRoute cannot test: use a header")
	}
	block := r.c.StackSet.Spec.HTTPRoute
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

// withoutTrial returns a copy of the live rules, less the copies and the mirrors of the trial that its annotation describes.
func (r *gateway) withoutTrial() []gwv1.HTTPRouteRule {
	rules := slices.Clone(r.live.Spec.Rules)
	var hash string
	var items int
	if _, err := fmt.Sscanf(r.live.Annotations[v1.AnnotationTrial], "%s %d", &hash, &items); err != nil || items < 0 || items >= len(rules) {
		return rules
	}
	rules = rules[:len(rules)/(items+1)]
	for i := range rules {
		rules[i].Filters = slices.DeleteFunc(slices.Clone(rules[i].Filters), func(filter gwv1.HTTPRouteFilter) bool {
			if filter.RequestMirror == nil {
				return false
			}
			_, toStack := stackBehind(r.c, string(filter.RequestMirror.BackendRef.Name))
			return toStack
		})
	}
	return rules
}

// trialHash identifies a trial, and says how many copies of the rules it has.
func (r *gateway) trialHash(trial Trial) string {
	if trial.Empty() {
		return ""
	}
	type identity struct {
		Candidate string
		Match     []v1.Match
		Mirror    traffic.Weight
	}
	return fmt.Sprintf("%s %d", world.Hash(identity{string(r.c.Stacks[trial.Candidate].UID), trial.Match, trial.Mirror}), len(trial.Match))
}

func (r *gateway) trying(trial Trial) bool {
	return r.live != nil && r.live.Annotations[v1.AnnotationTrial] == r.trialHash(trial)
}

// try adds a trial to a route that has none. It is carry that takes one away.
func (r *gateway) try(b *change.Builder, trial Trial, gate change.Step) change.Step {
	switch {
	case r == nil || r.trying(trial) || trial.Empty() && r.live == nil || !trial.Empty() && !r.wanted():
		return change.Step{}
	case !r.trying(Trial{}) || gate.Blocked:
		return change.Step{Blocked: true}
	}
	return r.render(b, weightsOf(r.carried), trial, gate)
}
