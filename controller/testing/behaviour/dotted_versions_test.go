package behaviour_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAVersionWithDots(t *testing.T) {
	f := deploy(t, sim.Version("1.4.2"))
	f.wantHealthy(f.set())
	f.wantAll(model.KindStack, "app-1-4-2")
	wantEqual(t, "observed version", f.set().Status.ObservedStackVersion, "1.4.2")
	wantEqual(t, "selector", get[*corev1.Service](f, "app-1-4-2").Spec.Selector,
		map[string]string{"stackset": "app", "stack-version": "1.4.2"})
	wantEqual(t, "own host", get[*networkingv1.Ingress](f, "app-1-4-2").Spec.Rules[0].Host, "app-1-4-2.example.org")

	// Either spelling names the Stack, and a write-back keeps the one that the user chose.
	f.change(sim.Version("1.10.0"), sim.Traffic(sim.Split{"1.4.2": 3, "1-10-0": 1}))
	f.wantWeights(sim.Split{"1-4-2": 75, "1-10-0": 25})
	f.wantSpecTraffic(sim.Split{"1.4.2": 75, "1-10-0": 25})
	f.wantHealthy(f.set())

	r := f.restored()
	r.wantOwned()
	r.wantWeights(sim.Split{"1-4-2": 75, "1-10-0": 25})
	r.wantHealthy(r.set())
}

func TestAVersionWithDotsIsReleasedEditedAndReverted(t *testing.T) {
	f := deployWithPlan(t, `steps: [{weight: 50}]`, sim.Version("1.4.2"), spec(`stackTemplate: {onChange: NewStack}`))
	f.change(sim.Version("1.5.0"))
	f.wait(time.Minute)
	f.wantStable("1-5-0")

	f.change(image("other"))
	f.wait(time.Minute)
	edited := f.set().Status.ObservedStackVersion
	wantEqual(t, "the version less its hash", edited[:len(edited)-7], "1.5.0-h")
	f.wantStable(model.Undotted(edited))

	f.change(image("app"))
	f.wait(time.Minute)
	f.wantStable("1-5-0")
	f.wantAll(model.KindStack, "app-1-4-2", "app-1-5-0", "app-"+model.Undotted(edited))
}

func TestDotsAndDashesAreNotConfused(t *testing.T) {
	for first, second := range map[string]string{"1.4.2": "1-4-2", "1-4-2": "1.4.2"} {
		for _, onChange := range []string{"Ignore", "Update", "NewStack"} {
			t.Run(second+"/"+onChange, func(t *testing.T) {
				f := deploy(t, sim.Version(first), spec(`stackTemplate: {onChange: `+onChange+`}`))
				wantEqual(t, "writes", f.sentDuring(func() { f.change(sim.Version(second), image("other")) }), nil)
				f.wantStalled(f.set(), v1.ReasonNameTaken, "app-1-4-2", "version "+first, "spec.stackTemplate.spec.version")
			})
		}
		t.Run(second+"/release", func(t *testing.T) {
			f := deployWithPlan(t, `steps: [{weight: 50}]`, sim.Version(first))
			f.change(sim.Version("v2"))
			f.wait(time.Minute)
			f.change(sim.Version(second))
			f.wait(time.Minute)
			f.wantStalled(f.set(), v1.ReasonNameTaken, "version "+first)
			f.wantWeights(sim.Split{"v2": 100})
		})
	}
}

func TestAnInheritedStackKeepsItsDots(t *testing.T) {
	f := newFixture(t)
	f.Put(sim.NewApp(sim.Unrouted, withoutPorts, sim.Version("1.4.2")))
	f.makeStackByHand()
	f.wantAll(model.KindStack, "app-1.4.2")
	f.wantHealthy(f.set())

	f.change(sim.Version("1-4-2"))
	f.wantAll(model.KindStack, "app-1-4-2", "app-1.4.2")
}

func TestConfigurationIsNamedWithDotsOrDashes(t *testing.T) {
	options := sim.DefaultOptions()
	options.Flags.Turn(model.FlagConfigMaps, true)
	f := newFixtureWith(t, options)
	f.create(sim.Version("1.4.2"),
		template(`configurationResources: [{configMap: {name: app-1.4.2-a}}, {configMap: {name: app-1-4-2-b}}]`))
	f.wantAll(model.KindConfigMap, "app-1-4-2-b", "app-1.4.2-a")
	f.wantHealthy(f.set())
}

func TestAVersionWithDotsIsRestoredBehindEveryRouter(t *testing.T) {
	for name, routing := range map[string]sim.Option{
		"gateway": sim.ViaGateway, "central": inCentralMode, "Service": sim.ViaService,
	} {
		t.Run(name, func(t *testing.T) {
			r := deploy(t, routing, sim.Version("1.4.2"), sim.Traffic(sim.Split{"1.4.2": 100})).restored()
			r.wantOwned()
			r.wantWeights(sim.Split{"1-4-2": 100})
			r.wantHealthy(r.set())
		})
	}
}
