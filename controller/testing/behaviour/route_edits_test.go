package behaviour_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const appHost, addedHost = "app.example.org", "new.test"

var (
	moreRoutes = spec(`
		ingress:
		  hosts: [app.example.org, new.test]
		  path: ""
		  paths: [{path: /}, {path: /api, pathType: Prefix}]
		  className: edge`)
	moreGroupRoutes = spec(`
		routegroup: {hosts: [app.example.org, new.test], routes: [{pathSubtree: /}, {pathSubtree: /api}]}`)
	editsNewStacks = spec(`routeEdits: NewStacks`)
)

func withMoreRoutes(stack string) string {
	return fmt.Sprintf("edge [] app.example.org,new.test [/:I>%[1]s /api:P>%[1]s]", stack)
}

// withIngressFilter sets the filter of the Ingress block, or removes it.
func withIngressFilter(filter string) sim.Option {
	return func(set *v1.StackSet) {
		set.Spec.Ingress.Metadata.Annotations = nil
		if filter != "" {
			set.Spec.Ingress.Metadata.Annotations = map[string]string{keyFilter: filter}
		}
	}
}

func (f *fixture) wantCovered(host, path string) {
	f.t.Helper()
	if err := sim.Covering(host, path)(f.Cluster); err != nil {
		f.t.Error(err)
	}
}

func TestAnEditReachesAllStacksInOnePassAndTouchesNothingElse(t *testing.T) {
	for kind, c := range map[model.Kind]struct{ via, edit sim.Option }{
		skipper.KindIngress:    {sim.ViaIngress, moreRoutes},
		skipper.KindRouteGroup: {sim.ViaRouteGroup, moreGroupRoutes},
	} {
		for name, split := range map[string]sim.Split{"alone": {"v1": 70, "v2": 30}, "with a switch": {"v1": 20, "v2": 80}} {
			t.Run(fmt.Sprint(kind, " ", name), func(t *testing.T) {
				f := deploySplit(t, sim.Split{"v1": 70, "v2": 30}, c.via, sim.EditsAllStacks, onChange(v1.OnChangeNewStack))
				f.Always = sim.Covering(appHost, "/")
				f.Change(c.edit, sim.Traffic(split))
				writes := f.sentDuring(func() { f.Step() })
				f.wantCovered(addedHost, "/api")
				f.wantWeights(split)
				f.wantHealthy(f.set())
				for _, write := range writes {
					if !strings.HasPrefix(write, "update "+string(kind)) && !strings.HasPrefix(write, "update Stack app-") {
						t.Errorf("the edit causes the write %q", write)
					}
				}
				wantEqual(t, "later writes", f.sentDuring(f.settle), nil)
				f.wantAll(model.KindStack, "app-v1", "app-v2")
				wantEqual(t, "the generation of a Stack", f.stack("v1").Generation, 1)
			})
		}
	}
}

func TestEachStackKeepsItsPortUnderAnEdit(t *testing.T) {
	f := deploy(t, sim.EditsAllStacks, twoPorts)
	f.change(sim.Version("v2"), moreRoutes, spec(`ingress: {backendPort: 81}`))
	for stack, port := range map[string]int32{"app-v1": 80, "app-v2": 81} {
		f.wantIngress(stack+"-traffic-segment", withMoreRoutes(stack))
		rules := get[*networkingv1.Ingress](f, stack+"-traffic-segment").Spec.Rules
		wantEqual(t, "the port of "+stack, rules[1].HTTP.Paths[1].Backend.Service.Port.Number, port)
	}
	f.wantHealthy(f.set())
}

func TestAnAnnotationComesAndGoesOnEveryRoute(t *testing.T) {
	step := v1.Step{Match: []v1.Match{{Headers: []v1.ValueMatch{{Name: "A", Value: "b"}}}}, Mirror: 10, Approve: true}
	f := deploy(t, sim.EditsAllStacks, withIngressFilter("a()"), sim.Releasing(step))
	f.change(sim.Version("v2"))
	for _, filter := range []string{"b()", "", "a()"} {
		f.change(withIngressFilter(filter))
		names := f.names(skipper.KindIngress)
		wantEqual(t, "the number of Ingresses", len(names), 7)
		for _, name := range names {
			got := get[*networkingv1.Ingress](f, name).Annotations[keyFilter]
			if strings.HasSuffix(name, "-tap") {
				_, got, _ = strings.Cut(got, " -> ")
			}
			wantEqual(t, "the filter of "+name, got, filter)
		}
		wantEqual(t, "the phase", f.Release().Phase, v1.PhasePaused)
	}
	wantEqual(t, "the record of a Stack that is as it was made", f.stack("v1").Annotations[v1.AnnotationOverlay], "")
}

func TestAnEditTakesAnAnnotationOffInheritedRoutes(t *testing.T) {
	f := deploy(t, withIngressFilter("a()"))
	f.inherit()
	f.change(sim.EditsAllStacks, withIngressFilter(""))
	for _, name := range []string{"app-v1", "app-v1-traffic-segment"} {
		wantEqual(t, "the filter of "+name, get[*networkingv1.Ingress](f, name).Annotations[keyFilter], "")
	}
}

func TestARefusedEditHoldsUpNoSwitchAndNoAbort(t *testing.T) {
	// The edit asks for the first host in a cluster domain, and so for previews that cannot be made either.
	outside := spec(`{ingress: {hosts: [a.test]}, routegroup: {hosts: [a.test]}}`)
	inside := spec(`{ingress: {hosts: [a.test, app.example.org]}, routegroup: {hosts: [a.test, app.example.org]}}`)
	for name, mode := range map[string]sim.Option{"segments": inSegmentMode, "central": inCentralMode} {
		t.Run(name, func(t *testing.T) {
			steps := sim.Releasing(v1.Step{Weight: sim.Percent(20), Approve: true},
				v1.Step{Weight: sim.Percent(50), Approve: true})
			f := deploy(t, sim.ViaBoth, outside, mode, sim.EditsAllStacks, steps)
			f.change(sim.Version("v2"))
			f.Admit = func(obj model.Object) error {
				if slices.ContainsFunc(skipper.Router{}.Hosts(obj), func(host string) bool { return host != "a.test" }) {
					return errors.New("denied by policy")
				}
				return nil
			}
			f.Change(inside)
			f.struggle()
			wantEqual(t, "whether the StackSet is stalled",
				meta.IsStatusConditionTrue(f.set().Status.Conditions, v1.ConditionStalled), true)
			f.Command(release.Approve, "v2")
			f.struggle()
			f.wantWeights(sim.Split{"v1": 50, "v2": 50})
			f.Command(release.Abort, "v2")
			f.struggle()
			f.wantWeights(sim.Split{"v1": 100})
			f.relent()
			f.wait(time.Minute)
			f.wantExists(skipper.KindIngress, "app-v1", true)
		})
	}
}

func TestAnInvalidEditLeavesTheLastValidOne(t *testing.T) {
	for words, invalid := range map[string]sim.Option{
		"syntax error":        withIngressFilter("a("),
		"spec.ingress.hosts[": spec(`ingress: {hosts: [App]}`),
		"both path and paths": spec(`ingress: {path: /}`),
		"names the Stack":     spec(`routegroup: {additionalBackends: [{name: app-v1, type: shunt}]}`),
	} {
		t.Run(words, func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 70, "v2": 30}, sim.ViaBoth, sim.EditsAllStacks)
			f.change(moreRoutes)
			f.Always = sim.Covering(addedHost, "/api")
			f.change(invalid, sim.Traffic(sim.Split{"v1": 100}))
			f.wantStalled(f.set(), v1.ReasonInvalidSpec, words)
			f.wantNoWarning()
			f.wantWeights(sim.Split{"v1": 100})
			f.wantIngress("app-v1-traffic-segment", withMoreRoutes("app-v1"))
		})
	}
}

func TestStacksKeepAnEditWhenItsSourceGoes(t *testing.T) {
	const segment = "app-v1-traffic-segment"
	edited := func(t *testing.T) *fixture {
		t.Helper()
		f := deploy(t, sim.EditsAllStacks)
		f.change(moreRoutes)
		return f
	}
	t.Run("routeEdits is turned off", func(t *testing.T) {
		f := edited(t)
		wantEqual(t, "writes", f.sentDuring(func() { f.change(editsNewStacks) }), nil)
		f.wantHealthy(f.set())
		f.Delete(skipper.KindIngress, segment)
		f.change(sim.ViaIngress)
		f.wantIngress(segment, withMoreRoutes("app-v1"))
		f.wantIgnored("spec.ingress.hosts", "set spec.routeEdits to AllStacks")

		edit(f, "app-v1", func(stack *v1.Stack) { stack.Spec.Ingress.Path = "/own" })
		f.wantIngress(segment, "- [] app.example.org [/own:I>app-v1]")
		wantEqual(t, "the record", f.stack("v1").Annotations[v1.AnnotationOverlay], "")
	})
	for name, via := range map[string]sim.Option{"a RouteGroup": sim.ViaRouteGroup, "a gateway": sim.ViaGateway} {
		t.Run("the block gives way to "+name, func(t *testing.T) {
			f := edited(t)
			f.change(via, sim.Version("v2"))
			f.wantIngress(segment, withMoreRoutes("app-v1"))
		})
	}
	t.Run("but not from a mangled record", func(t *testing.T) {
		f := edited(t)
		f.change(editsNewStacks)
		edit(f, "app-v1", func(stack *v1.Stack) {
			stack.Annotations[v1.AnnotationOverlay] = strings.Replace(stack.Annotations[v1.AnnotationOverlay], "/api", "api", 1)
		})
		f.wantIngress(segment, "- [] app.example.org [/:I>app-v1]")
	})
}

func TestRouteEditsIsTheRemedyOnlyWhereItHelps(t *testing.T) {
	for name, c := range map[string]struct {
		edit  sim.Option
		helps bool
	}{
		"a host": {moreRoutes, true}, "the port": {spec(`ingress: {backendPort: 81}`), false}, "a kind": {sim.ViaBoth, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploy(t, twoPorts)
			f.change(c.edit)
			warning := meta.FindStatusCondition(f.set().Status.Conditions, v1.ConditionWarning)
			wantEqual(t, "whether it is named", strings.Contains(warning.Message, "spec.routeEdits"), c.helps)
			f.change(sim.EditsAllStacks)
			wantEqual(t, "whether it has helped",
				meta.FindStatusCondition(f.set().Status.Conditions, v1.ConditionWarning) == nil, c.helps)
		})
	}
}

func TestAHostLeavesOneKindOnlyOnceTheOtherHasIt(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 70, "v2": 30}, sim.ViaBoth, sim.EditsAllStacks,
		spec(`{ingress: {hosts: [a.test]}, routegroup: {hosts: [b.test]}}`))
	f.wait(time.Minute)
	f.Always = func(c *sim.Cluster) error {
		return errors.Join(sim.Covering("a.test", "/")(c), sim.Covering("b.test", "/")(c))
	}
	f.change(spec(`{ingress: {hosts: [b.test]}, routegroup: {hosts: [a.test]}}`))
	f.wantIngress("app-v1-traffic-segment", "- [] a.test,b.test [/:I>app-v1]")
	f.wait(15 * time.Second)
	f.wantIngress("app-v1-traffic-segment", "- [] b.test [/:I>app-v1]")
	wantEqual(t, "hosts", get[*rgv1.RouteGroup](f, "app-v2-traffic-segment").Spec.Hosts, []string{"a.test"})
}

func TestAFirstBlockReachesAnUnroutedStack(t *testing.T) {
	f := deploy(t, sim.Unrouted, sim.EditsAllStacks)
	f.change(sim.ViaIngress)
	f.wantCovered(appHost, "/")
	f.wantHealthy(f.set())
}

func TestARestoredStackKeepsTheEditThatItHadTaken(t *testing.T) {
	for name, edits := range map[string]sim.Option{"AllStacks": sim.EditsAllStacks, "NewStacks": editsNewStacks} {
		t.Run(name, func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 70, "v2": 30}, sim.EditsAllStacks)
			f.change(moreRoutes)
			f.change(edits)
			wantEqual(t, "what a whole restore disturbs", f.restored().disturbances(0), nil)
			r := f.restored(skipper.KindIngress)
			r.wait(time.Minute)
			r.wantIngress("app-v1-traffic-segment", withMoreRoutes("app-v1"))
			r.wantCovered(addedHost, "/api")
		})
	}
}

func TestArmsHaveTheEditsOfTheirSources(t *testing.T) {
	f := deployWithPlan(t, `steps: [{weight: 20, approve: true, `+twoArms+`}]`, sim.EditsAllStacks).withTemplates()
	f.change(moreRoutes)
	f.Always = sim.Covering(addedHost, "/api")
	f.change(editsNewStacks, sim.Version("v2"))
	f.wait(time.Minute)
	f.wantWeights(sim.Split{"v1": 65, "v2": 20, oldArm: 10, newArm: 5})

	f.change(sim.EditsAllStacks, spec(`ingress: {hosts: [app.example.org, new.test, third.test]}`))
	f.wantCovered("third.test", "/api")
}

func TestAnEditReachesThePinsOfAStickyRelease(t *testing.T) {
	f := deployWithPlan(t, `sticky: {}, steps: [{weight: 20, approve: true}]`, sim.EditsAllStacks)
	f.change(sim.Version("v2"))
	f.Always = sim.Covering(appHost, "/")
	f.change(moreRoutes)
	for _, stack := range []string{"app-v1", "app-v2"} {
		f.wantIngress(stack+"-traffic-segment", withMoreRoutes(stack))
		f.wantIngress(stack+"-traffic-pin", withMoreRoutes(stack))
	}
}
