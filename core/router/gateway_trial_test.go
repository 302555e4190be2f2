package router

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func twoStacks() *gateway {
	c := &model.Container{StackSet: &v1.StackSet{}}
	for _, name := range []string{"candidate", "stable"} {
		c.Stacks = append(c.Stacks, model.Stack{Stack: &v1.Stack{ObjectMeta: metav1.ObjectMeta{Name: name}}})
	}
	return &gateway{c: c}
}

// winner picks a rule by the Gateway API's precedence: the longest prefix, then most headers, then the first.
func winner(rules []gwv1.HTTPRouteRule, path string, headers []string) (best *gwv1.HTTPRouteRule) {
	var top []int
	for i := range rules {
		for _, match := range rules[i].Matches {
			fits := strings.HasPrefix(path, *match.Path.Value) &&
				!slices.ContainsFunc(match.Headers, func(header gwv1.HTTPHeaderMatch) bool { return !slices.Contains(headers, string(header.Name)) })
			if rank := []int{len(*match.Path.Value), len(match.Headers)}; fits && slices.Compare(rank, top) > 0 {
				best, top = &rules[i], rank
			}
		}
	}
	return best
}

func TestAMatchChangesTheBackendOfItsRequestsAndNothingElse(t *testing.T) {
	paths := rapid.SampledFrom([]string{"/", "/a", "/a/b", "/c"})
	some := func(least int, names ...string) *rapid.Generator[[]string] {
		return rapid.SliceOfNDistinct(rapid.SampledFrom(names), least, len(names), rapid.ID)
	}
	tests := func(names []string) (all []v1.ValueMatch) {
		for _, name := range names {
			all = append(all, v1.ValueMatch{Name: name, Value: "1"})
		}
		return all
	}
	rapid.Check(t, func(t *rapid.T) {
		r, block := twoStacks(), &v1.HTTPRoute{}
		for range rapid.IntRange(1, 4).Draw(t, "rules") {
			// The address of its timeouts tells which rule a copy was made from.
			rule := v1.HTTPRouteRule{Timeouts: &gwv1.HTTPRouteTimeouts{}}
			for _, path := range rapid.SliceOfN(paths, 0, 2).Draw(t, "paths") {
				rule.Matches = append(rule.Matches, gwv1.HTTPRouteMatch{Path: &gwv1.HTTPPathMatch{Value: &path}, Headers: headerMatches(tests(some(0, "p", "q").Draw(t, "own")))})
			}
			block.Rules = append(block.Rules, rule)
		}
		items, trial := rapid.SliceOfN(some(1, "x", "y", "z"), 1, 3).Draw(t, "items"), Trial{Stable: 1}
		for _, item := range items {
			trial.Match = append(trial.Match, v1.Match{Headers: tests(item)})
		}
		plain := httpRouteSpec(block, nil, r.backends(traffic.Weights{0, traffic.Total})).Rules
		tried := r.withTrial(plain, trial)

		for range 20 {
			path, headers := paths.Draw(t, "path"), some(0, "p", "q", "x", "y", "z").Draw(t, "headers")
			want := gwv1.ObjectName("stable")
			for _, item := range items {
				if !slices.ContainsFunc(item, func(name string) bool { return !slices.Contains(headers, name) }) {
					want = "candidate"
				}
			}
			before, after := winner(plain, path, headers), winner(tried, path, headers)
			if (before == nil) != (after == nil) || after != nil && (after.Timeouts != before.Timeouts || after.BackendRefs[0].Name != want) {
				t.Fatalf("%s with %v had the rule %+v and has %+v, want it with the backend %s", path, headers, before, after, want)
			}
		}
	})
}

func TestWeightsComeBackFromAnHTTPRouteUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, first := twoStacks(), traffic.Weight(rapid.IntRange(0, int(traffic.Total)).Draw(t, "weight"))
		weights := traffic.Weights{first, traffic.Total - first}
		r.live = &gwv1.HTTPRoute{Spec: httpRouteSpec(&v1.HTTPRoute{}, nil, r.backends(weights))}
		if got := r.readWeights(); !slices.Equal(got, weights) {
			t.Fatalf("wrote %v, read %v", weights, got)
		}
	})
}
