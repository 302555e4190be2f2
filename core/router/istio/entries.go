package istio

import (
	"maps"
	"slices"

	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The names of entries, which tell the weighted ones from the copies that precede them.
const (
	nameWeights = "weights"
	nameMatch   = "match"
	nameSticky  = "sticky"
)

// headerTests is the tests of one match, by the name of the header.
type headerTests = map[string]v1.StringMatch

func (e *Entry) isWeighted() bool {
	return len(e.Route) > 0 && e.Name != nameMatch && e.Name != nameSticky
}

// weightedTargets returns those that share the requests of the first weighted entry, with the weights that count.
func weightedTargets(entries []Entry) []Target {
	for i := range entries {
		switch e := &entries[i]; {
		case !e.isWeighted():
		case len(e.Route) == 1: // A lone destination gets everything, even at weight 0.
			return []Target{{Destination: e.Route[0].Destination, Weight: 1}}
		default:
			return slices.DeleteFunc(slices.Clone(e.Route), func(target Target) bool { return target.Weight <= 0 })
		}
	}
	return nil
}

// rulesIn returns the rules that some entries were made from.
func rulesIn(entries []Entry) []v1.VirtualServiceRule {
	var rules []v1.VirtualServiceRule
	for i := range entries {
		if e := &entries[i]; e.isWeighted() {
			rules = append(rules,
				v1.VirtualServiceRule{Match: e.Match, Rewrite: e.Rewrite, Timeout: e.Timeout, Retries: e.Retries})
		}
	}
	return rules
}

func rulesOf(block *v1.VirtualService) []v1.VirtualServiceRule {
	if len(block.Rules) == 0 {
		return []v1.VirtualServiceRule{{}}
	}
	return block.Rules
}

// hostsIn returns every destination that some entries send or mirror requests to, with repeats.
func hostsIn(entries []Entry) []string {
	var hosts []string
	for i := range entries {
		for _, target := range entries[i].Route {
			hosts = append(hosts, target.Destination.Host)
		}
		for _, mirror := range entries[i].Mirrors {
			hosts = append(hosts, mirror.Destination.Host)
		}
	}
	return hosts
}

// entries renders each rule as the copy for a match, the copies for the pins, and then the weighted entry.
// The first entry that matches wins, so a request stays with the rule that it would have had without the copies.
func (r *route) entries(rules []v1.VirtualServiceRule, weights traffic.Weights, t *trial) []Entry {
	var entries []Entry
	targets := r.targets(weights, t)
	for i := range rules {
		if t.match != nil {
			entries = append(entries, r.copyOf(&rules[i], nameMatch, t.match, t.candidate))
		}
		if t.sticky.On() {
			stable := r.copyOf(&rules[i], nameSticky, r.pin(t.sticky, t.stable), t.stable)
			stable.Mirrors = r.mirrors(t)
			entries = append(entries, r.copyOf(&rules[i], nameSticky, r.pin(t.sticky, t.candidate), t.candidate), stable)
		}
		weighted := entryOf(&rules[i], nameWeights, targets)
		weighted.Mirrors = r.mirrors(t)
		entries = append(entries, weighted)
	}
	return entries
}

func entryOf(rule *v1.VirtualServiceRule, name string, targets []Target) Entry {
	return Entry{
		Name: name, Match: rule.Match, Route: targets, Rewrite: rule.Rewrite, Timeout: rule.Timeout, Retries: rule.Retries,
	}
}

// copyOf returns an entry that sends a Stack those requests of a rule which pass one of some sets of tests.
func (r *route) copyOf(rule *v1.VirtualServiceRule, name string, anyOf []headerTests, stack int) Entry {
	copied := entryOf(rule, name, []Target{{Destination: r.destination(stack), Weight: 100}})
	copied.Match = nil
	matches := rule.Match
	if len(matches) == 0 {
		matches = []v1.VirtualServiceMatch{{}}
	}
	for _, match := range matches {
		for _, tests := range anyOf {
			headers := maps.Clone(tests)
			maps.Copy(headers, match.Headers)
			copied.Match = append(copied.Match, v1.VirtualServiceMatch{URI: match.URI, Headers: headers})
		}
	}
	return copied
}

// targets lists only the Stacks with weight, scaled to the smallest power of ten that makes all weights whole.
func (r *route) targets(weights traffic.Weights, t *trial) []Target {
	unit := weights.Unit()
	var targets []Target
	for i, weight := range weights {
		if weight == 0 {
			continue
		}
		target := Target{Destination: r.destination(i), Weight: int32(weight / unit)}
		if t.sticky.On() && (i == t.stable || i == t.candidate) {
			target.Headers.Response.Add = map[string]string{"set-cookie": t.sticky.SetCookie(r.in.Stacks[i].Name)}
		}
		targets = append(targets, target)
	}
	return targets
}

func (r *route) mirrors(t *trial) []Mirror {
	if t.mirror == 0 {
		return nil
	}
	return []Mirror{{Destination: r.destination(t.candidate), Percentage: &Percentage{float64(t.mirror.AsPercent())}}}
}

func (r *route) destination(stack int) Destination {
	var fallback int
	if r.block != nil {
		fallback = int(r.block.BackendPort)
	}
	port := Port{Number: uint32(r.in.PortNumber(stack, fallback))}
	return Destination{Host: r.naming.host(r.in.Stacks[stack].ServiceName), Port: port}
}
