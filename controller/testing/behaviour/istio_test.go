package behaviour_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/testing/invariants"
	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router/istio"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// percents holds shares of requests by Service.
type percents = map[string]float64

func meshed(fields string) sim.Option {
	return func(set *v1.StackSet) {
		sim.ViaIstio(set)
		mustOverlay("{"+fields+"}", set.Spec.VirtualService)
	}
}

func (f *fixture) virtualService() *istio.VirtualService {
	f.t.Helper()
	return get[*istio.VirtualService](f, sim.App)
}

// written returns what a proxy that is up to date does with a request, which has headers as name and value in turn.
func (f *fixture) written(headers ...string) invariants.Answer {
	header := http.Header{}
	for i := 0; i < len(headers); i += 2 {
		header.Set(headers[i], headers[i+1])
	}
	return invariants.ReadVirtualService(f.virtualService()).Serve("/", header)
}

// stepUntil makes passes with no jump of the clock.
func (f *fixture) stepUntil(what string, holds func() bool) {
	f.t.Helper()
	for range 100 {
		if f.Step(); holds() {
			return
		}
	}
	f.t.Fatalf("it never happens that %s", what)
}

func TestTheVirtualServiceHasFullNamesAndOnlyWeightedStacks(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 99.5, "v2": 0.5, "v3": 0}, spec(`trafficPrecision: 1`), func(set *v1.StackSet) {
		meshed(`hosts: [app, app.default, old.default.svc], gateways: [mesh, public], metadata: {labels: {a: b}},
			rules: [{match: [{uri: {prefix: /a}}], rewrite: {uri: /}, timeout: 2s, retries: {attempts: 0}}]`)(set)
	})
	wantEqual(t, "the spec", f.virtualService().Spec, fromYAML[istio.Spec](t, `{
		hosts: [app.default.svc.cluster.local, old.default.svc.cluster.local], gateways: [mesh, default/public],
		http: [{name: weights, match: [{uri: {prefix: /a}}], rewrite: {uri: /}, timeout: 2s, retries: {attempts: 0}, route: [
			{destination: {host: app-v1.default.svc.cluster.local, port: {number: 80}}, weight: 995},
			{destination: {host: app-v2.default.svc.cluster.local, port: {number: 80}}, weight: 5}]}]}`))
	wantEqual(t, "the label", f.virtualService().Labels["a"], "b")
	f.wantAll(istio.KindVirtualService, sim.App)
	f.wantHealthy(f.set())
}

func TestAStepAndADrainWaitForTheSlowestSidecar(t *testing.T) {
	f := deployWithPlan(t, twoGates, sim.ViaIstio, spec(`stackLifecycle: {drainSeconds: 0}`))
	late := func() percents { return f.Sidecar().Serve("/", nil).Shares }
	f.Change(sim.Version("v2"))
	f.stepUntil("the weight is written", func() bool { return len(f.written().Shares) == 2 })
	f.Step()
	f.Step()
	wantEqual(t, "status.traffic meanwhile", f.Reported(), sim.Split{"v1": 100})
	f.stepUntil("the step is routed", func() bool { return f.Release().StepRoutedAt != nil })
	wantEqual(t, "the slowest sidecar", late(), percents{"app-v1": 75, "app-v2": 25})

	f.Command(release.Abort, "v2")
	f.Step()
	wantEqual(t, "the route one pass after the abort", f.written().Shares, percents{"app-v1": 100})
	f.stepUntil("the pods go", func() bool { return f.Size("app-v2") == 0 })
	wantEqual(t, "the slowest sidecar", late(), percents{"app-v1": 100})
}

func TestBrowsersStayPinnedBetweenStepsAndAnAbortFreesThem(t *testing.T) {
	f := deployWithPlan(t, `sticky: {}, steps: [{weight: 25, mirror: 10, approve: true,
		match: [{cookies: [{name: group, value: staff}]}]}, {weight: 50, approve: true}]`, sim.ViaIstio)
	f.change(sim.Version("v2"))
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	jar := map[string]string{}
	for service, header := range f.written().Cookies {
		jar[service], _, _ = strings.Cut(header, ";")
	}
	wantEqual(t, "the cookies", jar, map[string]string{"app-v1": "app-version=app-v1.1", "app-v2": "app-version=app-v2.1"})
	wantEqual(t, "a pinned member of staff", f.written("Cookie", jar["app-v1"]+"; group=staff").Shares,
		percents{"app-v2": 100})
	wantEqual(t, "the mirror of pinned requests", f.written("Cookie", jar["app-v1"]).Mirrors, percents{"app-v2": 10})

	f.Always = func(*sim.Cluster) error {
		for service, cookie := range jar {
			wantEqual(t, cookie, f.written("Cookie", cookie).Shares, percents{service: 100})
		}
		return nil
	}
	f.command(release.Approve, "v2")
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 2)
	wantEqual(t, "the next step", f.written("Cookie", "group=staff").Shares, percents{"app-v1": 50, "app-v2": 50})

	f.Always = nil
	f.Command(release.Abort, "v2")
	f.Step()
	wantEqual(t, "after the abort", f.written("Cookie", jar["app-v2"]), invariants.Answer{Shares: percents{"app-v1": 100}})
}

func TestANewVirtualServiceGetsItsMatchOnlyThroughTheGate(t *testing.T) {
	f := deployWithPlan(t, `steps: [{replicas: 4, match: [{headers: [{name: a, value: b}]}], mirror: 5, approve: true}]`,
		sim.ViaIstio)
	f.ReadyAtMost["app-v2"] = 3
	f.change(sim.Version("v2"))
	f.Delete(istio.KindVirtualService, sim.App)
	f.settle()
	wantEqual(t, "while it is short", f.written("a", "b"), invariants.Answer{Shares: percents{"app-v1": 100}})
	delete(f.ReadyAtMost, "app-v2")
	f.settle()
	wantEqual(t, "once it is ready", f.written("a", "b").Shares, percents{"app-v2": 100})
}

func TestAnEditThatIstioRefusesHoldsUpNoAbortAndNoDrain(t *testing.T) {
	for name, edit := range map[string]sim.Option{
		"a rule":  spec(`virtualService: {rules: [{retries: {attempts: 1, retryOn: refused}}]}`),
		"a host":  spec(`virtualService: {hosts: [refused]}`),
		"a label": func(set *v1.StackSet) { set.Labels["team"] = "refused" },
	} {
		t.Run(name, func(t *testing.T) {
			f := deployWithPlan(t, `sticky: {}, steps: [{weight: 25, mirror: 5, approve: true}]`, sim.ViaIstio)
			f.change(sim.Version("v2"))
			f.Admit = func(obj model.Object) error {
				if model.KindOf(obj) == istio.KindVirtualService && strings.Contains(string(change.Encode(obj)), "refused") {
					return errors.New("denied by Istio")
				}
				return nil
			}
			f.Change(edit)
			f.struggle()
			f.wantStalled(f.set(), v1.ReasonWriteRefused, "denied by Istio")

			f.Command(release.Abort, "v2")
			f.Step()
			wantEqual(t, "the route", f.written(), invariants.Answer{Shares: percents{"app-v1": 100}})
			f.stepUntil("the pods go", func() bool { return f.Size("app-v2") == 0 })
			f.relent()
			wantEqual(t, "the edit", strings.Contains(string(change.Encode(f.virtualService())), "refused"), true)
		})
	}
}

func TestAnotherNamespacesHostIsNeverWrittenAndWeightsStillMove(t *testing.T) {
	claim := spec(`virtualService: {hosts: [bank.vault.svc.cluster.local]}`)
	f := deploy(t, sim.ViaIstio, claim)
	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "spec.virtualService.hosts[0]", "own namespace")
	f.wantAll(model.KindStack)
	f.wantAll(istio.KindVirtualService)

	f.change(sim.ViaIstio)
	f.change(sim.Version("v2"))
	f.change(claim, sim.Traffic(sim.Split{"v2": 100}))
	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "spec.virtualService.hosts[0]")
	f.wantWeights(sim.Split{"v2": 100})
	wantEqual(t, "the hosts", f.virtualService().Spec.Hosts, []string{"app.default.svc.cluster.local"})
}

func TestAVirtualServiceKeepsNoStaleField(t *testing.T) {
	f := deploy(t, meshed(`hosts: [app.test], gateways: [edge/public], metadata: {annotations: {a: b}},
		rules: [{timeout: 1s, retries: {attempts: 3}, rewrite: {uri: /}}]`))
	f.change(sim.ViaIstio)
	plain := deploy(t, sim.ViaIstio).virtualService().Spec
	wantEqual(t, "the spec after an edit", f.virtualService().Spec, plain)
	wantEqual(t, "the dropped annotation", f.virtualService().Annotations["a"], "")

	for _, field := range []string{`"exportTo": ["."]`, `"tcp": [{}]`, `"tls": [{}]`, `"http": []`,
		`"hosts": [], "http": [{"route": [{"destination": {"host": "elsewhere"}}]}]`,
		`"http": [{"fault": {}, ` + string(change.Encode(&plain.HTTP[0]))[1:] + `]`,
	} {
		edit(f, sim.App, func(route *istio.VirtualService) {
			if err := json.Unmarshal([]byte("{"+field+"}"), &route.Spec); err != nil {
				t.Fatal(err)
			}
		})
		wantEqual(t, "the spec after drift in "+field, f.virtualService().Spec, plain)
	}
}

func TestAWebhookThatAddsToEachEntryCausesNoFight(t *testing.T) {
	f := deployWithPlan(t, `sticky: {}, steps: [{weight: 25, match: [{headers: [{name: a, value: b}]}], approve: true}]`,
		sim.ViaIstio)
	f.Admit = func(obj model.Object) error {
		if route, is := obj.(*istio.VirtualService); is {
			for i := range route.Spec.HTTP {
				route.Spec.HTTP[i].Timeout = "9s"
			}
		}
		return nil
	}
	f.change(sim.Version("v2"))
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	f.wantSilence()
	f.command(release.Approve, "v2")
	f.wantStable("v2")
	f.Admit = nil
	f.Restart()
}

func TestVirtualServicesClash(t *testing.T) {
	const edge = `hosts: [app.test], gateways: [edge/public], `
	const api = `rules: [{match: [{uri: {prefix: /api}}]}]`
	for name, c := range map[string]struct{ ours, theirs, host string }{
		"any paths in the mesh": {``, `hosts: [app.default], ` + api, `"app.default.svc.cluster.local"`},
		"all of a public host":  {edge, edge + `rules: [{match: [{uri: {prefix: /}}]}]`, `"app.test"`},
		"one path":              {edge + api, edge + api, `"app.test"`},
		"other Services":        {``, `hosts: [other]`, ""},
		"other paths":           {edge, edge + api, ""},
		"other gateways":        {edge, `hosts: [app.test], gateways: [public]`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploy(t, meshed(c.ours))
			f.create(meshed(c.theirs), func(set *v1.StackSet) { set.Name = "other" })
			if c.host == "" {
				f.wantHealthy(f.set())
			} else {
				f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonHostClash, c.host)
			}
		})
	}
}

func TestACopyMustNotOvertakeAnotherVirtualServiceOnAGateway(t *testing.T) {
	for name, plan := range map[string]string{
		"match":  `steps: [{match: [{headers: [{name: a, value: b}]}], approve: true}]`,
		"sticky": `sticky: {}, steps: [{weight: 25, approve: true}]`,
	} {
		t.Run(name, func(t *testing.T) {
			f := deployWithPlan(t, plan, meshed(`hosts: [app.test], gateways: [public]`))
			f.Put(&istio.VirtualService{ObjectMeta: metav1.ObjectMeta{Name: "api"}, Spec: fromYAML[istio.Spec](t,
				`{hosts: [app.test], gateways: [default/public], http: [{match: [{uri: {prefix: /api}}]}]}`)})
			f.change(sim.Version("v2"))
			f.wantStalled(f.set(), v1.ReasonInvalidSpec, "VirtualService default/api", "a path")
			f.change(spec(`virtualService: {rules: [{match: [{uri: {prefix: /shop}}]}]}`))
			f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
		})
	}
}

func TestWithoutIstiosCRDOnlyItsUsersAreStalled(t *testing.T) {
	f := newFixture(t)
	f.Outages = model.Outages{istio.KindVirtualService: model.NotInstalled}
	f.create()
	f.wantHealthy(f.set())
	f.change(sim.ViaIstio)
	f.wait(time.Hour)
	f.wantStalled(f.set(), v1.ReasonFeatureOff, "spec.virtualService has no effect", "CRD is not installed")
	f.wantSegments("0.00, 1.00")

	f.Outages = nil
	f.settle()
	f.wantHealthy(f.set())
}

func TestARestoredVirtualServiceIsTakenBack(t *testing.T) {
	f := releaseWith(t, `steps: [{replicas: 1}, {weight: 25, match: [{headers: [{name: a, value: b}]}], approve: true}]`,
		sim.ViaIstio)
	r := f.restored()
	r.wantPhase(v1.PhasePaused, v1.ReasonRestored, 2)
	wantEqual(t, "the spec", r.virtualService().Spec, f.virtualService().Spec)
	wantEqual(t, "the owners", len(r.virtualService().OwnerReferences), 1)
}

func TestGarbledHostsAreMendedTogetherWithTheWeights(t *testing.T) {
	f := deploy(t, sim.ViaIstio)
	sound := f.virtualService().Spec
	edit(f, sim.App, func(v *istio.VirtualService) {
		v.Spec.Hosts, v.Spec.HTTP[0].Route[0].Destination.Host = []string{"no host"}, "elsewhere"
	})
	wantEqual(t, "the spec", f.virtualService().Spec, sound)
}
