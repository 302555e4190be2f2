package gateway

import (
	"slices"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/pattern"
	"github.com/stackshift-io/stackshift/core/router"
)

// Stickiness is made from plain features, as sessionPersistence is experimental, and outlives a weight of 0.
// The weighted rules set a cookie that names the Stack which has answered, and a detour for each Stack tests it.

// pins returns the detours that keep browsers on the stable Stack and on the candidate.
// Both need one, or the browsers of the other would draw again until they all were pinned.
func (r *route) pins(asked router.MatchAndMirror) []detour {
	if !asked.Sticky.On() {
		return nil
	}
	var pins []detour
	for _, stack := range [...]int{asked.Stable, asked.Candidate} {
		header := cookieHeader(pattern.Cookie(asked.Sticky.Cookie, asked.Sticky.Value(r.in.Stacks[stack].Name)))
		pins = append(pins, detour{headers: []gwv1.HTTPHeaderMatch{header}, backend: r.backend(stack, 100)})
	}
	return pins
}

// settingCookies returns a rule's backends, of which the stable Stack and the candidate each set their cookie.
func (r *route) settingCookies(backends []gwv1.HTTPBackendRef, asked router.MatchAndMirror) []gwv1.HTTPBackendRef {
	backends = slices.Clone(backends)
	for _, stack := range [...]int{asked.Stable, asked.Candidate} {
		s := &r.in.Stacks[stack]
		at := slices.IndexFunc(backends, func(ref gwv1.HTTPBackendRef) bool { return string(ref.Name) == s.ServiceName })
		if at < 0 {
			continue
		}
		cookie := asked.Sticky.SetCookie(s.Name)
		backends[at].Filters = []gwv1.HTTPRouteFilter{{
			Type: gwv1.HTTPRouteFilterResponseHeaderModifier,
			// Set would wipe the application's own cookies.
			ResponseHeaderModifier: &gwv1.HTTPHeaderFilter{Add: []gwv1.HTTPHeader{{Name: "Set-Cookie", Value: cookie}}},
		}}
	}
	return backends
}
