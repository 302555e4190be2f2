package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/pattern"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The Gateway API's limits for one route.
const (
	maxRules       = 16
	maxMatches     = 128
	maxHeaders     = 16
	maxFilters     = 16
	maxHeaderValue = 4096
)

// detour sends the requests that have some headers to one backend, whatever the weights.
type detour struct {
	headers []gwv1.HTTPHeaderMatch
	backend gwv1.HTTPBackendRef
}

func (r *route) CheckMatchAndMirror(asked router.MatchAndMirror) error {
	switch {
	case !r.wanted():
		return nil
	case r.in.Stacks[asked.Candidate].Forwards():
		return fmt.Errorf("%s cannot reach a forwarding Stack through %s: remove them", asked.Subject(), r.aRoute())
	}
	detours, err := r.detours(asked)
	if err := cmp.Or(r.checkMirror(asked.Mirror), r.checkSticky(asked.Sticky), r.invalid, err); err != nil {
		return err
	}
	rules := specOf(r.block, nil, []gwv1.HTTPBackendRef{{}}).Rules
	if err := r.checkRules(r.withTrial(rules, asked, detours), asked); err != nil {
		return err
	}
	return r.checkNeighbours(rules, detours, causeOfDetours(asked))
}

// causeOfDetours names the fields for which the rules are copied.
func causeOfDetours(asked router.MatchAndMirror) string {
	switch {
	case !asked.Sticky.On():
		return "match"
	case len(asked.Match) == 0:
		return "spec.release.sticky"
	}
	return "match with spec.release.sticky"
}

// checkRules holds the rules of a trial against the Gateway API's limits.
func (r *route) checkRules(rules []gwv1.HTTPRouteRule, asked router.MatchAndMirror) error {
	matches := 0
	for i := range rules {
		if len(rules[i].Filters) > maxFilters {
			return fmt.Errorf("mirror takes a rule past the %d filters that %s allows: remove one from %s.rules",
				maxFilters, r.aRoute(), r.field())
		}
		for _, match := range rules[i].Matches {
			if err := r.checkHeaders(match.Headers, causeOfDetours(asked)); err != nil {
				return err
			}
		}
		matches += len(rules[i].Matches)
	}
	if len(rules) > maxRules || matches > maxMatches {
		return fmt.Errorf("%s copies each of %s.rules for each item or pinned Stack, which makes %d rules with %d matches, "+
			"and %s may have %d and %d: use fewer of either",
			causeOfDetours(asked), r.field(), len(rules), matches, r.aRoute(), maxRules, maxMatches)
	}
	return nil
}

func (r *route) checkHeaders(headers []gwv1.HTTPHeaderMatch, cause string) error {
	if len(headers) > maxHeaders {
		return fmt.Errorf("%s and %s.rules together test over %d headers at once, which %s cannot: use fewer",
			cause, r.field(), maxHeaders, r.aRoute())
	}
	for i, header := range headers {
		sameName := func(earlier gwv1.HTTPHeaderMatch) bool {
			return strings.EqualFold(string(earlier.Name), string(header.Name))
		}
		// A gateway would heed only the first, and so send the candidate requests that were not meant for it.
		if slices.ContainsFunc(headers[:i], sameName) {
			return fmt.Errorf("%s, or it and %s.rules, test the header %s twice, which %s cannot: "+
				"use one regex, or another header", cause, r.field(), header.Name, r.aRoute())
		}
	}
	return nil
}

// detours returns one for each item of match, and then the pins. Of two rules
// with as many headers the earlier wins, so a match outranks a pin to the stable Stack.
func (r *route) detours(asked router.MatchAndMirror) ([]detour, error) {
	var detours []detour
	for i, match := range asked.Match {
		headers := headerMatches(match.Headers)
		if len(match.Cookies) > 0 {
			cookies, err := pattern.Cookies(match.Cookies)
			if err != nil {
				return nil, fmt.Errorf("match[%d] %w", i, err)
			}
			if len(cookies) > maxHeaderValue {
				return nil, fmt.Errorf("match[%d] needs a pattern of %d bytes for the Cookie header, and %s may have %d: "+
					"test fewer cookies, or by shorter texts", i, len(cookies), r.aRoute(), maxHeaderValue)
			}
			headers = append(headers, cookieHeader(cookies))
		}
		detours = append(detours, detour{headers: headers, backend: r.backend(asked.Candidate, 100)})
	}
	return append(detours, r.pins(asked)...), nil
}

// withTrial adds the mirror and the cookies to each rule that has backends. It then
// copies every rule for each detour, since a longer path or a method would otherwise beat the headers.
func (r *route) withTrial(
	rules []gwv1.HTTPRouteRule, asked router.MatchAndMirror, detours []detour,
) []gwv1.HTTPRouteRule {
	all := slices.Clone(rules)
	for i := range all {
		all[i].Filters = r.withMirror(&all[i], asked)
		if asked.Sticky.On() {
			all[i].BackendRefs = r.settingCookies(all[i].BackendRefs, asked)
		}
	}
	for d := range detours {
		detour := &detours[d]
		for _, rule := range rules {
			rule.Matches = slices.Clone(rule.Matches)
			for j := range rule.Matches {
				rule.Matches[j].Headers = slices.Concat(rule.Matches[j].Headers, detour.headers)
			}
			if len(rule.BackendRefs) > 0 {
				rule.BackendRefs = []gwv1.HTTPBackendRef{detour.backend}
			}
			// Most of the stable Stack's requests may come by its pin, and the mirror is a share of those too.
			if string(detour.backend.Name) != r.in.Stacks[asked.Candidate].ServiceName {
				rule.Filters = r.withMirror(&rule, asked)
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
			kind, value = gwv1.HeaderMatchRegularExpression, pattern.Anywhere(test.Regex)
		}
		matches[i] = gwv1.HTTPHeaderMatch{Type: &kind, Name: gwv1.HTTPHeaderName(test.Name), Value: value}
	}
	return matches
}

func cookieHeader(regex string) gwv1.HTTPHeaderMatch {
	return gwv1.HTTPHeaderMatch{Type: new(gwv1.HeaderMatchRegularExpression), Name: "Cookie", Value: regex}
}

// withMirror returns a rule's filters, and the mirror if one is asked for and the rule has backends.
func (r *route) withMirror(rule *gwv1.HTTPRouteRule, asked router.MatchAndMirror) []gwv1.HTTPRouteFilter {
	if asked.Mirror == 0 || len(rule.BackendRefs) == 0 {
		return rule.Filters
	}
	mirror := &gwv1.HTTPRequestMirrorFilter{BackendRef: r.backend(asked.Candidate, 100).BackendObjectReference}
	if asked.Mirror%traffic.Percent == 0 {
		mirror.Percent = new(int32(asked.Mirror / traffic.Percent))
	} else {
		mirror.Fraction = &gwv1.Fraction{Numerator: int32(asked.Mirror), Denominator: new(int32(traffic.Total))}
	}
	filter := gwv1.HTTPRouteFilter{Type: gwv1.HTTPRouteFilterRequestMirror, RequestMirror: mirror}
	return append(slices.Clip(rule.Filters), filter)
}

// withoutMirror returns a live rule's filters, less the mirror to the candidate that the route's annotation names.
func (r *route) withoutMirror(filters []gwv1.HTTPRouteFilter) []gwv1.HTTPRouteFilter {
	candidate := r.liveTrial().candidate
	return slices.DeleteFunc(slices.Clone(filters), func(filter gwv1.HTTPRouteFilter) bool {
		return filter.RequestMirror != nil && string(filter.RequestMirror.BackendRef.Name) == candidate
	})
}
