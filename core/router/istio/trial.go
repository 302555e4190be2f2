package istio

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/pattern"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const cookieHeader = "cookie"

// trial is a router.MatchAndMirror in Istio's terms. The zero value is none.
// Its three parts come and go by themselves, so that browsers stay pinned while the steps change the others.
type trial struct {
	stable, candidate int
	match             []headerTests
	mirror            traffic.Weight
	sticky            router.Sticky
}

// trialOf returns what is asked, or why Istio cannot test it.
func trialOf(asked router.MatchAndMirror) (*trial, error) {
	t := &trial{stable: asked.Stable, candidate: asked.Candidate, mirror: asked.Mirror, sticky: asked.Sticky}
	for i := range asked.Match {
		tests, err := testsOf(&asked.Match[i])
		if err != nil {
			return nil, fmt.Errorf("match[%d] %w", i, err)
		}
		t.match = append(t.match, tests)
	}
	return t, nil
}

func testsOf(match *v1.Match) (headerTests, error) {
	tests := headerTests{}
	add := func(name string, test v1.StringMatch) error {
		if _, taken := tests[name]; taken {
			return fmt.Errorf("tests the header %s twice, which a VirtualService cannot: use one regex", name)
		}
		if isIgnoredHeader(name) {
			return fmt.Errorf("tests the header %s, which Istio ignores: use another", name)
		}
		tests[name] = test
		return checkRegex(test.Regex)
	}
	for _, header := range match.Headers {
		test := v1.StringMatch{Exact: header.Value}
		if header.Regex != "" {
			test = v1.StringMatch{Regex: pattern.Anywhere(header.Regex)} // Istio wants it to match the whole value.
		}
		if err := add(strings.ToLower(header.Name), test); err != nil {
			return nil, err
		}
	}
	if len(match.Cookies) == 0 {
		return tests, nil
	}
	regex, err := pattern.Cookies(match.Cookies)
	if err != nil {
		return nil, err
	}
	return tests, add(cookieHeader, v1.StringMatch{Regex: regex})
}

func (r *route) pin(sticky router.Sticky, stack int) []headerTests {
	return []headerTests{{cookieHeader: {Regex: pattern.Cookie(sticky.Cookie, sticky.Value(r.in.Stacks[stack].Name))}}}
}

// checkAgainst refuses a trial that tests a header which a rule tests too, as a match has one test for each.
func (t *trial) checkAgainst(rules []v1.VirtualServiceRule) error {
	for i := range rules {
		for _, match := range rules[i].Match {
			for _, name := range slices.Sorted(maps.Keys(match.Headers)) {
				if slices.ContainsFunc(t.match, func(tests headerTests) bool { _, tested := tests[name]; return tested }) {
					return fmt.Errorf("match and %s.rules[%d] both test the header %s, which a VirtualService cannot: "+
						"use another header", blockPath, i, name)
				}
				if name == cookieHeader && t.sticky.On() {
					return fmt.Errorf("spec.release.sticky and %s.rules[%d] both test the header %s, "+
						"which a VirtualService cannot: remove one", blockPath, i, name)
				}
			}
		}
	}
	return nil
}

func (r *route) CheckMatchAndMirror(asked router.MatchAndMirror) error {
	if !r.wanted() {
		return nil
	}
	if r.in.Stacks[asked.Candidate].Forwards() {
		return errors.New(asked.Subject() + " cannot reach a forwarding Stack through a VirtualService: remove them")
	}
	t, err := trialOf(asked)
	if err != nil {
		return err
	}
	// While the block is invalid, the live rules are those that count.
	spec, invalid := r.specOfBlock()
	rules := rulesOf(r.block)
	if invalid != nil {
		if r.rules == nil {
			return invalid
		}
		spec, rules = r.live.Spec, r.rules
	}
	if err := t.checkAgainst(rules); err != nil || t.match == nil && !t.sticky.On() {
		return err
	}
	if neighbour := r.overtaken(&spec, rules); neighbour != nil {
		return fmt.Errorf("%s could take requests from %s, which has the same host and gateway: "+
			"give each of %s.rules a path, or use a weight", asked.Subject(), r.in.NameOf(neighbour), blockPath)
	}
	return nil
}

// held is how the live entries stand to what is asked.
type held struct {
	// asked is nil if there is nothing that the live rules could be given, and kept is the parts of it that they do have.
	asked, kept *trial
	// whole means that they have all that is asked, and stale that they have something else.
	whole, stale bool
}

// compare goes by the entries themselves, so that one which somebody has changed must pass the gate again.
func (r *route) compare(asked router.MatchAndMirror) held {
	live := partsOf(r.liveEntries())
	t, err := trialOf(asked)
	if asked.Empty() || err != nil || r.rules == nil || t.checkAgainst(r.rules) != nil {
		return held{kept: &trial{}, whole: asked.Empty() && live == parts{}, stale: live != parts{}}
	}
	want := partsOf(r.entries(r.rules, router.WeightsOf(r.split.Shares), t))
	h := held{asked: t, kept: new(*t), whole: live == want}
	if live.match != want.match {
		h.kept.match, h.stale = nil, live.match != ""
	}
	if live.mirror != want.mirror {
		h.kept.mirror, h.stale = 0, h.stale || live.mirror != ""
	}
	if live.sticky != want.sticky {
		h.kept.sticky, h.stale = router.Sticky{}, h.stale || live.sticky != ""
	}
	return h
}

// parts spells which requests each part of a trial sends where. A part that is missing is empty.
type parts struct{ match, mirror, sticky string }

func partsOf(entries []Entry) parts {
	var match, mirror, sticky []byte
	for i := range entries {
		switch e := &entries[i]; {
		case e.Name == nameMatch:
			match = appendCopy(match, e)
		case e.Name == nameSticky:
			sticky = appendCopy(sticky, e)
		case e.Mirrors != nil:
			mirror = append(mirror, change.Encode(e.Mirrors)...)
		}
	}
	return parts{string(match), string(mirror), string(sticky)}
}

// appendCopy leaves out the rest of the entry, to which a webhook may have added.
func appendCopy(text []byte, e *Entry) []byte {
	text = append(text, change.Encode(e.Match)...)
	for _, target := range e.Route {
		text = append(text, target.Destination.Host...)
	}
	return text
}

func (r *route) HasMatchAndMirror(asked router.MatchAndMirror) bool {
	return !asked.Empty() && !r.wanted() || r.compare(asked).whole
}

// PlanMatchAndMirror only adds, as PlanWeights takes away what is no longer asked for.
func (r *route) PlanMatchAndMirror(b *change.Builder, asked router.MatchAndMirror, gate change.Task) change.Task {
	if r.HasMatchAndMirror(asked) {
		return change.Task{}
	}
	h := r.compare(asked)
	if gate.Blocked || h.asked == nil || h.stale {
		return change.Blocked()
	}
	entries := r.entries(r.rules, router.WeightsOf(r.split.Shares), h.asked)
	if r.awaitsServices(b, entries) {
		return change.Blocked()
	}
	return r.replaceEntries(b, entries, gate)
}
