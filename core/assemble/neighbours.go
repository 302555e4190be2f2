package assemble

import (
	"cmp"
	"slices"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// lookUpNeighbours finds the routes of other applications that a match, a mirror or a pin must not outrank.
func (a *assembly) lookUpNeighbours() {
	if !a.mayMatchOrMirror() {
		return
	}
	seen := map[model.Object]bool{}
	for _, host := range a.neighbourHosts() {
		a.Interests = append(a.Interests, model.InterestInHost(host))
		for route := range a.index.OnHost(host) {
			if !seen[route] && a.index.Root(route) != a.Owner {
				a.Neighbours = append(a.Neighbours, route)
			}
			seen[route] = true
		}
	}
	// The order decides which of them a refusal names, and that must not change from pass to pass.
	slices.SortFunc(a.Neighbours, func(x, y model.Object) int {
		return cmp.Or(
			cmp.Compare(x.GetNamespace(), y.GetNamespace()),
			cmp.Compare(x.GetName(), y.GetName()),
			cmp.Compare(model.KindOf(x), model.KindOf(y)),
		)
	})
}

// mayMatchOrMirror reports whether a release with such a step is under way, or may start in this pass.
func (a *assembly) mayMatchOrMirror() bool {
	plan, status := a.StackSet.Spec.Release, a.StackSet.Status.Release
	if status == nil {
		return matchesOrMirrors(plan)
	}
	return matchesOrMirrors(status.Plan) || status.Stable != a.CurrentStack && matchesOrMirrors(plan)
}

func matchesOrMirrors(plan *v1.Release) bool {
	return plan != nil && slices.ContainsFunc(plan.Steps, func(step v1.Step) bool {
		return len(step.Match) > 0 || step.Mirror > 0 || plan.Sticky != nil
	})
}

func (a *assembly) neighbourHosts() []string {
	var hosts []string
	for _, r := range builtin.Routers() {
		hosts = append(hosts, r.NeighbourHosts(&a.StackSet.Spec.Routing)...)
		for i := range a.Stacks {
			hosts = append(hosts, r.NeighbourHosts(a.Stacks[i].Routing())...)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
