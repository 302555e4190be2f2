package behaviour_test

import (
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	keyFilter    = "zalando.org/skipper-filter"
	soundFilter  = `setResponseHeader("X-A", "b")`
	brokenFilter = `setResponseHeader("X-A", "b"`
)

func setFilter(routing *v1.Routing, filter string) {
	if routing.Ingress != nil {
		routing.Ingress.Metadata.Annotations = map[string]string{keyFilter: filter}
	} else {
		routing.RouteGroup.Routes[0].Filters = []string{filter}
	}
}

func filtered(filter string) sim.Option {
	return func(set *v1.StackSet) { setFilter(&set.Spec.Routing, filter) }
}

func onEachSkipperKind(t *testing.T, test func(*testing.T, sim.Option, model.Kind)) {
	t.Helper()
	t.Run("Ingress", func(t *testing.T) { test(t, sim.ViaIngress, skipper.KindIngress) })
	t.Run("RouteGroup", func(t *testing.T) { test(t, sim.ViaRouteGroup, skipper.KindRouteGroup) })
}

func syncingFilters(t *testing.T) *fixture {
	t.Helper()
	options := sim.DefaultOptions()
	options.Flags[skipper.FlagSyncedAnnotations] = []string{keyFilter}
	return newFixtureWith(t, options)
}

func TestAVersionWithASyntaxErrorGetsNoStack(t *testing.T) {
	onEachSkipperKind(t, func(t *testing.T, via sim.Option, _ model.Kind) {
		f := deployWithPlan(t, `steps: [{weight: 50}]`, via)
		wantEqual(t, "writes", f.sentDuring(func() { f.change(sim.Version("v2"), filtered(brokenFilter)) }), nil)
		f.wantStalled(f.set(), v1.ReasonInvalidSpec, "cannot create Stack app-v2", "filter", "syntax error")
		f.wantWeights(sim.Split{"v1": 100})

		f.change(filtered(soundFilter))
		f.wantStable("v2")
	})
}

func TestASyntaxErrorInAStackLeavesItsRoutesAndBarsItsGrowth(t *testing.T) {
	onEachSkipperKind(t, func(t *testing.T, via sim.Option, kind model.Kind) {
		f := deploySplit(t, sim.Split{"v1": 50, "v2": 50}, via)
		writes := f.sentDuring(func() {
			edit(f, "app-v2", func(stack *v1.Stack) { setFilter(&stack.Spec.Routing, brokenFilter) })
		})
		for _, name := range []string{"app-v2", "app-v2-traffic-segment"} {
			wantEqual(t, "whether "+name+" is written", slices.Contains(writes, "update "+string(kind)+" "+name), false)
		}
		f.wantStalled(f.stack("v2"), v1.ReasonInvalidSpec, "syntax error")

		f.change(sim.Traffic(sim.Split{"v2": 100}))
		f.wantWeights(sim.Split{"v1": 50, "v2": 50})
		f.change(sim.Traffic(sim.Split{"v1": 100}))
		f.wantWeights(sim.Split{"v1": 100})
	})
}

func TestASyntaxErrorStaysOutOfCentralRoutes(t *testing.T) {
	onEachSkipperKind(t, func(t *testing.T, via sim.Option, kind model.Kind) {
		f := deploySplit(t, sim.Split{"v1": 50, "v2": 50}, via, inCentralMode)
		wantEqual(t, "writes", f.sentDuring(func() { f.change(filtered(brokenFilter)) }), nil)
		f.wantStalled(f.set(), v1.ReasonInvalidSpec, "syntax error")

		f.change(sim.Traffic(sim.Split{"v1": 70, "v2": 30}))
		f.wantCentral(kind, 70, 30)
		route := string(change.Encode(f.All().Get(kind, sim.App)))
		wantEqual(t, "whether the route has the filter", strings.Contains(route, "X-A"), false)
	})
}

func TestASyntaxErrorIsNotSynchronised(t *testing.T) {
	f := syncingFilters(t)
	f.create(filtered(soundFilter))
	f.change(sim.Version("v2"))
	wantEqual(t, "writes", f.sentDuring(func() { f.change(filtered(brokenFilter)) }), nil)
	f.wantStalled(f.set(), v1.ReasonInvalidSpec, keyFilter, "syntax error")

	f.change(sim.Traffic(sim.Split{"v2": 100}))
	f.wantWeights(sim.Split{"v2": 100})
	wantEqual(t, "the filter", get[*networkingv1.Ingress](f, "app-v2-traffic-segment").Annotations[keyFilter], soundFilter)
}

func TestAPredicateThatIsOnlyACommentIsNotJoinedToTheSegment(t *testing.T) {
	f := deploy(t, spec(`ingress: {metadata: {annotations: {zalando.org/skipper-predicate: "// none yet"}}}`))
	f.wantSegments("0.00, 1.00")
}
