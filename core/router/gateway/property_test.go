package gateway

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func twoStacks() *route {
	c := &model.Container{StackSet: &v1.StackSet{}}
	for _, name := range []string{"candidate", "stable"} {
		stack := &v1.Stack{ObjectMeta: metav1.ObjectMeta{Name: name}}
		c.Stacks = append(c.Stacks, model.Stack{Stack: stack, ServiceName: name})
	}
	return &route{in: &router.Input{Container: c, Backends: make([]router.Backend, len(c.Stacks))}}
}

// winner picks a rule by the Gateway API's precedence: the longest prefix, then most headers, then the first.
func winner(rules []gwv1.HTTPRouteRule, path string, headers []string) *gwv1.HTTPRouteRule {
	missing := func(header gwv1.HTTPHeaderMatch) bool { return !slices.Contains(headers, string(header.Name)) }
	var best *gwv1.HTTPRouteRule
	var top []int
	for i := range rules {
		for _, match := range rules[i].Matches {
			fits := strings.HasPrefix(path, *match.Path.Value) && !slices.ContainsFunc(match.Headers, missing)
			rank := []int{len(*match.Path.Value), len(match.Headers)}
			if fits && slices.Compare(rank, top) > 0 {
				best, top = &rules[i], rank
			}
		}
	}
	return best
}

func anyPath() *rapid.Generator[string] { return rapid.SampledFrom([]string{"/", "/a", "/a/b", "/c"}) }

func someOf(least int, names ...string) *rapid.Generator[[]string] {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(names), least, len(names), rapid.ID)
}

func headerTests(names ...string) []v1.ValueMatch {
	var all []v1.ValueMatch
	for _, name := range names {
		all = append(all, v1.ValueMatch{Name: name, Value: "1"})
	}
	return all
}

// drawBlock gives each rule timeouts of its own, whose address tells which rule a copy was made from.
func drawBlock(t *rapid.T) *v1.HTTPRoute {
	block := &v1.HTTPRoute{}
	for range rapid.IntRange(1, 4).Draw(t, "rules") {
		rule := v1.HTTPRouteRule{Timeouts: &gwv1.HTTPRouteTimeouts{}}
		for _, path := range rapid.SliceOfN(anyPath(), 0, 2).Draw(t, "paths") {
			headers := headerMatches(headerTests(someOf(0, "p", "q").Draw(t, "own")...))
			rule.Matches = append(rule.Matches, gwv1.HTTPRouteMatch{Path: &gwv1.HTTPPathMatch{Value: &path}, Headers: headers})
		}
		block.Rules = append(block.Rules, rule)
	}
	return block
}

// meantFor returns the candidate for a request that has all the headers of some item.
func meantFor(items [][]string, headers []string) gwv1.ObjectName {
	missing := func(name string) bool { return !slices.Contains(headers, name) }
	for _, item := range items {
		if !slices.ContainsFunc(item, missing) {
			return "candidate"
		}
	}
	return "stable"
}

func TestAMatchChangesTheBackendOfItsRequestsAndNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := twoStacks()
		block := drawBlock(t)
		items := rapid.SliceOfN(someOf(1, "x", "y", "z"), 1, 3).Draw(t, "items")
		asked := router.MatchAndMirror{Stable: 1}
		for _, item := range items {
			asked.Match = append(asked.Match, v1.Match{Headers: headerTests(item...)})
		}
		plain := specOf(block, nil, r.backends(traffic.Weights{0, traffic.Total})).Rules
		detours, err := r.detours(asked)
		if err != nil {
			t.Fatal(err)
		}
		matched := r.withTrial(plain, asked, detours)

		for range 20 {
			path := anyPath().Draw(t, "path")
			headers := someOf(0, "p", "q", "x", "y", "z").Draw(t, "headers")
			want := meantFor(items, headers)
			before, after := winner(plain, path, headers), winner(matched, path, headers)
			if before == nil && after == nil {
				continue
			}
			if before == nil || after == nil || after.Timeouts != before.Timeouts || after.BackendRefs[0].Name != want {
				t.Fatalf("%s with %v had the rule %+v and has %+v, want it with the backend %s",
					path, headers, before, after, want)
			}
		}
	})
}

func TestWeightsComeBackFromAnHTTPRouteUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := twoStacks()
		first := traffic.Weight(rapid.IntRange(0, int(traffic.Total)).Draw(t, "weight"))
		weights := traffic.Weights{first, traffic.Total - first}
		r.live = &gwv1.HTTPRoute{Spec: specOf(&v1.HTTPRoute{}, nil, r.backends(weights))}
		if got := router.WeightsOf(router.ReadSplit(r.in, r.liveSplit(), nil).Shares); !slices.Equal(got, weights) {
			t.Fatalf("wrote %v, read %v", weights, got)
		}
	})
}
