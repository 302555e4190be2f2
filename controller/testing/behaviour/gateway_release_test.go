package behaviour_test

import (
	"testing"
	"time"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	betaMatch  = `match: [{headers: [{name: x-beta, value: "1"}]}]`
	trialStep  = `steps: [{weight: 10, mirror: 20, approve: true, ` + betaMatch + `}]`
	stableOnly = "/ > app-v1:80*100"
)

func TestMatchAndMirrorInAnHTTPRoute(t *testing.T) {
	for name, test := range map[string]struct {
		step, block string
		want        []string
	}{
		"a mirror":       {step: `mirror: 10`, want: []string{stableOnly + " app-v2@10"}},
		"a small mirror": {step: `mirror: 0.5`, want: []string{stableOnly + " app-v2@50/10000"}},
		"each item and all its headers": {
			step: `match: [{headers: [{name: a, value: "1"}, {name: b, regex: "^x|y"}]}, {headers: [{name: c, value: "2"}]}]`,
			want: []string{stableOnly, "/ a=1 b~.*(?:^x|y).* > app-v2:80*100", "/ c=2 > app-v2:80*100"},
		},
		"every rule is copied": {
			step: betaMatch + `, mirror: 10`,
			block: `rules: [{}, ` + redirectRule + `, {matches: [{path: {type: Exact, value: /a}, ` +
				`headers: [{type: Exact, name: own, value: z}]}]}]`,
			want: []string{
				stableOnly + " app-v2@10", "/old > RequestRedirect", "/a own=z > app-v1:80*100 app-v2@10",
				"/ x-beta=1 > app-v2:80*100", "/old x-beta=1 > RequestRedirect", "/a own=z x-beta=1 > app-v2:80*100",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := deployWithPlan(t, `steps: [{approve: true, `+test.step+`}]`, sim.ViaGateway, httpRoute(test.block),
				spec(`{trafficPrecision: 1}`))
			before := f.route().Spec
			f.ReadyAtMost["app-v2"] = 0
			f.change(sim.Version("v2"))
			wantEqual(t, "the route while the candidate is not ready", f.route().Spec, before)
			delete(f.ReadyAtMost, "app-v2")
			f.settle()
			f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
			f.wantRules("app", test.want...)
			f.command(release.Abort, "v2")
			wantEqual(t, "the route after an abort", f.route().Spec, before)
		})
	}
}

func TestATrialThatNoHTTPRouteCanHoldIsRefusedBeforeTheRelease(t *testing.T) {
	const path, header = `{path: {type: Exact, value: /%d}}`, `{type: Exact, name: h%d, value: x}`
	matches := func(count int) string { return `rules: [{matches: ` + yamlList(count, path) + `}, {}]` }
	headers := func(count int) string {
		return `rules: [{matches: [{path: {type: PathPrefix, value: /}, headers: ` + yamlList(count, header) + `}]}]`
	}
	filters := func(count int) string {
		const filter = `{type: ExtensionRef, extensionRef: {group: example.org, kind: Filter, name: f%d}}`
		return `rules: [{filters: ` + yamlList(count, filter) + `}]`
	}
	for name, test := range map[string]struct{ step, block, refusal string }{
		"cookies":        {`match: [{cookies: [{name: group, value: staff}]}]`, ``, ""},
		"no such cookie": {`match: [{cookies: [{name: group, value: "a; b=c"}]}]`, ``, "that no cookie can have"},
		"16 rules":       {betaMatch, `rules: ` + yamlList(8, pathRule("/%d")), ""},
		"18 rules":       {betaMatch, `rules: ` + yamlList(9, pathRule("/%d")), "18 rules"},
		"128 matches":    {betaMatch, matches(63), ""},
		"130 matches":    {betaMatch, matches(64), "130 matches"},
		"16 headers":     {betaMatch, headers(15), ""},
		"17 headers":     {betaMatch, headers(16), "over 16 headers"},
		"a header twice": {`match: [{headers: [{name: H0, value: z}]}]`, headers(1), "H0 twice"},
		"16 filters":     {`mirror: 10`, filters(15), ""},
		"17 filters":     {`mirror: 10`, filters(16), "16 filters"},
	} {
		t.Run(name, func(t *testing.T) {
			f := deployWithPlan(t, `steps: [{weight: 5}, {approve: true, `+test.step+`}]`, sim.ViaGateway, httpRoute(test.block))
			generation := f.route().Generation
			f.change(sim.Version("v2"))
			if test.refusal == "" {
				f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 2)
				return
			}
			f.wantStalled(f.set(), v1.ReasonInvalidSpec, "steps[1]", test.refusal)
			wantEqual(t, "the route's generation", f.route().Generation, generation)
		})
	}
}

func TestAMirrorThatWouldLoseItsPercentIsNeverStored(t *testing.T) {
	f := deployWithPlan(t, `steps: [{mirror: 10, approve: true}]`, sim.ViaGateway)
	f.Admit = func(obj model.Object) error {
		if route, is := obj.(*gwv1.HTTPRoute); is && len(route.Spec.Rules[0].Filters) > 0 {
			route.Spec.Rules[0].Filters[0].RequestMirror.Percent = nil
		}
		return nil
	}
	generation := f.route().Generation
	f.Change(sim.Version("v2"))
	f.struggle()
	f.wantStalled(f.set(), v1.ReasonWriteRefused, "requestMirror.percent", "update the CRD")
	wantEqual(t, "the route's generation", f.route().Generation, generation)
	f.relent()
	f.wantRules("app", stableOnly+" app-v2@10")
}

func TestAStepsWaitStartsWithTheAcknowledgement(t *testing.T) {
	for name, step := range map[string]string{"weight": `weight: 10`, "match": betaMatch} {
		t.Run(name, func(t *testing.T) {
			f := deployWithPlan(t, `steps: [{wait: 1m, `+step+`}]`, sim.ViaGateway)
			f.Gateway.Silent = true
			f.change(sim.Version("v2"))
			f.wait(5 * time.Minute)
			f.Gateway.Silent = false
			f.wait(55 * time.Second)
			wantEqual(t, "the step", f.Release().Step, 1)
			f.wait(time.Minute)
			f.wantStable("v2")
		})
	}
}

func TestAnAbortsWriteWaitsForNoGateway(t *testing.T) {
	for name, mood := range map[string]sim.Gateway{
		"silent":    {Silent: true},
		"rejecting": {Rejects: gwv1.RouteReasonUnsupportedValue},
	} {
		t.Run(name, func(t *testing.T) {
			f := deployWithPlan(t, trialStep, sim.ViaGateway)
			f.Gateway = mood
			f.change(sim.Version("v2"))
			f.wantRules("app", "/ > app-v1:80*90 app-v2:80*10 app-v2@20", "/ x-beta=1 > app-v2:80*100")
			f.wait(time.Hour)
			f.wantRules("app", stableOnly)
			f.wantSizes(sizes{"v2": 1})
			f.Gateway = sim.Gateway{}
			f.settle()
			f.wantAborted(v1.ReasonDeadlineExceeded)
		})
	}
}

func TestATrialEndsThoughTheBlockCannotBeWritten(t *testing.T) {
	refused := httpRoute(`rules: [` + pathRule("/bad") + `, {}]`)
	for name, test := range map[string]struct {
		edit sim.Option
		end  func(*fixture)
	}{
		"refused, and an abort":   {refused, func(f *fixture) { f.Command(release.Abort, "v2") }},
		"refused, and a deletion": {refused, func(f *fixture) { f.Delete(model.KindStack, "app-v2") }},
		"unfit, and an abort": {
			httpRoute(`rules: [` + redirectRule + `]`), func(f *fixture) { f.Command(release.Abort, "v2") },
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := deployWithPlan(t, trialStep, sim.ViaGateway)
			f.change(sim.Version("v2"))
			f.refusePath("/bad")
			f.Change(test.edit)
			f.struggle()
			test.end(f)
			f.struggle()
			f.wantRules("app", stableOnly, "/ x-beta=1 > app-v1:80*100")
			f.change(sim.ViaGateway)
			f.wantRules("app", stableOnly)
		})
	}
}

func TestNoMirrorGoesToTraefik(t *testing.T) {
	f := newFixture(t)
	f.Gateway.Silent = true
	f.create(sim.ViaGateway, releasePlan(`steps: [{mirror: 10, approve: true}]`))
	f.change(sim.Version("v2"))
	f.wantRules("app", stableOnly)
	edit(f, "app", func(route *gwv1.HTTPRoute) {
		route.Status.Parents = []gwv1.RouteParentStatus{
			{ParentRef: route.Spec.ParentRefs[0], ControllerName: "traefik.io/gateway-controller"},
		}
	})
	f.change(sim.Version("v3"))
	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "steps[0]", "Traefik")
	f.wantRules("app", stableOnly)
}
