package behaviour_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/gateway"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestHTTPRouteCarriesTheWeights(t *testing.T) {
	for name, test := range map[string]struct {
		option sim.Option
		split  sim.Split
		want   []string
	}{
		"only Stacks with weight": {spec(`{}`), sim.Split{"v1": 0, "v2": 100}, []string{"/ > app-v2:80*100"}},
		"a weight of one":         {spec(`{}`), sim.Split{"v1": 99, "v2": 1}, []string{"/ > app-v1:80*99 app-v2:80*1"}},
		"decimals": {
			spec(`{trafficPrecision: 2}`), sim.Split{"v1": 99.99, "v2": 0.01}, []string{"/ > app-v1:80*9999 app-v2:80*1"},
		},
		"groups": {sim.InGroups(2), sim.Split{"v1": 70, "v2": 30}, []string{"/ > app-v1-serve:80*70 app-v2-serve:80*30"}},
		"a redirect has no backends": {
			httpRoute(`rules: [` + redirectRule + `, ` + pathRule("/a") + `, {}]`), sim.Split{"v1": 70, "v2": 30},
			[]string{"/old > RequestRedirect", "/a > app-v1:80*70 app-v2:80*30", "/ > app-v1:80*70 app-v2:80*30"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploySplit(t, test.split, sim.ViaGateway, test.option)
			f.wantRules("app", test.want...)
			f.wantHealthy(f.set())
			wantEqual(t, "warnings", f.warnings(), nil)
		})
	}
}

func TestHTTPRoutesFollowTheStackSetButForThePort(t *testing.T) {
	f := deploy(t, sim.ViaGateway, httpRoute(`metadata: {labels: {team: a}, annotations: {old: a}}`))
	edit(f, "app", func(route *gwv1.HTTPRoute) { metav1.SetMetaDataAnnotation(&route.ObjectMeta, "foreign", "kept") })
	f.change(
		sim.ViaGateway,
		sim.Version("v2"),
		sim.Traffic(sim.Split{"v1": 50, "v2": 50}),
		template(`{podTemplate: {spec: {containers: [{name: app, image: app, ports: [{containerPort: 81}]}]}}}`),
		httpRoute(`backendPort: 81, hostnames: [app.example.org, other.test], metadata: {labels: {team: b}}, `+
			`rules: [{}, `+pathRule("/a")+`]`),
	)

	f.wantRules("app", "/ > app-v1:80*50 app-v2:81*50", "/a > app-v1:80*50 app-v2:81*50")
	f.wantRules("app-v1", "/ > app-v1:80*100", "/a > app-v1:80*100")
	preview := get[*gwv1.HTTPRoute](f, "app-v1")
	wantEqual(t, "the preview's hosts", preview.Spec.Hostnames, []gwv1.Hostname{"app-v1.example.org"})
	wantEqual(t, "the foreign annotation", f.route().Annotations["foreign"], "kept")
	for _, route := range []*gwv1.HTTPRoute{f.route(), preview} {
		wantEqual(t, "the metadata of "+route.Name, route.Labels["team"]+route.Annotations["old"], "b")
	}
}

func TestHTTPRouteIsRepaired(t *testing.T) {
	for name, harm := range map[string]func(*fixture){
		"deleted":  func(f *fixture) { f.Delete(gateway.KindHTTPRoute, "app") },
		"no rules": func(f *fixture) { sim.Edit(f.Cluster, "app", func(route *gwv1.HTTPRoute) { route.Spec.Rules = nil }) },
		"a stranger as backend": func(f *fixture) {
			sim.Edit(f.Cluster, "app", func(route *gwv1.HTTPRoute) { route.Spec.Rules[0].BackendRefs[0].Name = "stranger" })
		},
		"a mangled note": func(f *fixture) {
			sim.Edit(f.Cluster, "app", func(route *gwv1.HTTPRoute) { route.Annotations[v1.AnnotationAcknowledged] = "soon" })
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 70, "v2": 30}, sim.ViaGateway)
			harm(f)
			f.settle()
			f.wantRules("app", "/ > app-v1:80*70 app-v2:80*30")
			f.wantHealthy(f.set())
		})
	}
}

func TestHTTPRouteRestsUnderAWebhook(t *testing.T) {
	f := newFixture(t)
	f.Admit = func(obj model.Object) error {
		if route, is := obj.(*gwv1.HTTPRoute); is {
			route.Spec.Rules[0].Timeouts = &gwv1.HTTPRouteTimeouts{Request: new(gwv1.Duration("5s"))}
		}
		return nil
	}
	f.create(sim.ViaGateway)
	f.change(sim.Version("v2"), sim.Traffic(sim.Split{"v1": 70, "v2": 30}))
	f.wantWeights(sim.Split{"v1": 70, "v2": 30})
	f.wantSilence()
	f.Restart()
	wantEqual(t, "a new process's futile writes", f.sentDuring(f.settle),
		[]string{"update HTTPRoute app", "update HTTPRoute app-v1", "update HTTPRoute app-v2"})
	f.wantHealthy(f.set())
	f.Admit = nil
	f.Restart()
}

func TestSeventeenBackendsKeepTheOldWeights(t *testing.T) {
	split := sim.Split{}
	for i := 1; i <= 16; i++ {
		split[fmt.Sprint("v", i)] = 6.25
	}
	f := deploySplit(t, split, sim.ViaGateway, sim.Replicas(1), spec(`{trafficPrecision: 2}`))
	f.change(sim.Version("v17"), func(set *v1.StackSet) {
		set.Spec.Traffic = append(set.Spec.Traffic, v1.DesiredTraffic{StackName: "app-v17", Weight: 5})
	})
	f.wantWeights(split)
	f.wantStalled(f.set(), v1.ReasonLimitExceeded, "16 Stacks")
}

func TestAnUnfitHTTPRouteBlockLeavesTheRoutesServing(t *testing.T) {
	for word, block := range map[string]string{
		"all redirect": `rules: [` + redirectRule + `]`,
		"parentRefs":   `parentRefs: []`,
		"backendPort":  `backendPort: 0`,
		"annotations":  `metadata: {annotations: {stackset-controller.zalando.org/acknowledged: "1"}}`,
	} {
		t.Run(word, func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 70, "v2": 30}, sim.ViaGateway)
			wantEqual(t, "writes", f.sentDuring(func() { f.change(httpRoute(block)) }), nil)
			f.wantStalled(f.set(), v1.ReasonInvalidSpec, "spec.httpRoute", word)
			f.change(sim.Traffic(sim.Split{"v2": 100}))
			f.wantRules("app", "/ > app-v2:80*100")
			f.wantWeights(sim.Split{"v2": 100})
		})
	}
}

// refusePath has the API server turn down the HTTPRoutes that have a path.
func (f *fixture) refusePath(path string) {
	f.Admit = func(obj model.Object) error {
		if route, is := obj.(*gwv1.HTTPRoute); is && *route.Spec.Rules[0].Matches[0].Path.Value == path {
			return errors.New("denied by policy")
		}
		return nil
	}
}

func TestARefusedEditOfTheHTTPRoutePinsNoTraffic(t *testing.T) {
	for name, leave := range map[string]func(*fixture){
		"a switch":        func(f *fixture) { f.Change(sim.Traffic(sim.Split{"v2": 100})) },
		"a deleted Stack": func(f *fixture) { f.Delete(model.KindStack, "app-v1") },
	} {
		t.Run(name, func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 70, "v2": 30}, sim.ViaGateway)
			f.refusePath("/bad")
			f.Change(httpRoute(`rules: [` + pathRule("/bad") + `, {}]`))
			leave(f)
			f.struggle()
			f.wantRules("app", "/ > app-v2:80*100")
			f.wantWeights(sim.Split{"v2": 100})
			f.wantWarning("app", "FailedManageHTTPRoute", "denied by policy")
			f.change(sim.Traffic(sim.Split{"v2": 100}), sim.ViaGateway)
		})
	}
}

func TestAForeignHTTPRouteIsLeftAlone(t *testing.T) {
	f := newFixture(t)
	f.Put(&gwv1.HTTPRoute{ObjectMeta: metav1.ObjectMeta{Namespace: sim.Namespace, Name: "app"}})
	f.create(sim.ViaGateway)
	f.wantStalled(f.set(), v1.ReasonNameTaken, "HTTPRoute app")
	wantEqual(t, "its parents", f.route().Spec.ParentRefs, nil)
}

func TestWithoutHTTPRoutesNoTrafficMoves(t *testing.T) {
	for word, turnOff := range map[string]func(*fixture){
		"--enable-httproute-support": func(f *fixture) { f.Options.Flags.Turn(gateway.FlagHTTPRoutes, false) },
		string(model.NotInstalled): func(f *fixture) {
			f.Outages = model.Outages{gateway.KindHTTPRoute: model.NotInstalled}
		},
		string(model.Forbidden): func(f *fixture) { f.Outages = model.Outages{gateway.KindHTTPRoute: model.Forbidden} },
	} {
		t.Run(word, func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 70, "v2": 30}, sim.ViaGateway)
			turnOff(f)
			f.Restart()
			f.change(sim.Traffic(sim.Split{"v2": 100}))
			f.wait(time.Hour)
			f.wantStalled(f.set(), v1.ReasonFeatureOff, "spec.httpRoute", word)
			f.wantWeights(sim.Split{"v1": 70, "v2": 30})
			f.wantSizes(sizes{"v1": 2})

			f.Options.Flags.Turn(gateway.FlagHTTPRoutes, true)
			f.Outages = nil
			f.Restart()
			f.settle()
			f.wantWeights(sim.Split{"v2": 100})
		})
	}
}

func TestGatePrescalingAndLifecycleWithAnHTTPRoute(t *testing.T) {
	f := deploy(t, sim.ViaGateway, sim.Replicas(8), prescaled, sim.Lifecycle(0, 1))
	f.ReadyAtMost["app-v2"] = 3
	f.change(sim.Version("v2"), sim.Replicas(1), sim.Traffic(sim.Split{"v1": 50, "v2": 50}))
	f.wantSizes(sizes{"v2": 4})
	f.wantRules("app", "/ > app-v1:80*100")
	delete(f.ReadyAtMost, "app-v2")
	f.settle()
	f.wantRules("app", "/ > app-v1:80*50 app-v2:80*50")

	f.change(sim.Version("v3"), sim.Traffic(sim.Split{"v3": 100}))
	f.wait(time.Hour)
	f.wantAll(gateway.KindHTTPRoute, "app", "app-v2", "app-v3")
	f.wantSizes(sizes{"v2": 0})
}
