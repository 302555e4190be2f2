package behaviour_test

import (
	"fmt"
	"slices"
	"testing"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core"
	"github.com/stackshift-io/stackshift/core/assemble"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func numbered[T any](count int, item func(name string) T) []T {
	items := make([]T, count)
	for i := range items {
		items[i] = item(fmt.Sprintf("item-%04d", i))
	}
	return items
}

// plannedStack returns the Stack that the next plan would create, if any. It spares a test the running of a large one.
func (f *fixture) plannedStack() string {
	for _, write := range core.Plan(f.Container(f.set()), f.Now).Writes {
		if key := write.Key(); write.Verb == change.Create && key.Kind == model.KindStack {
			return key.Name
		}
	}
	return ""
}

func TestListsAreLimited(t *testing.T) {
	host := func(name string) string { return name }
	for field, fill := range map[string]func(*v1.Application, *v1.Routing, int){
		"ingress.hosts":    func(_ *v1.Application, r *v1.Routing, n int) { r.Ingress.Hosts = numbered(n, host) },
		"routegroup.hosts": func(_ *v1.Application, r *v1.Routing, n int) { r.RouteGroup.Hosts = numbered(n, host) },
		"routegroup.routes": func(_ *v1.Application, r *v1.Routing, n int) {
			r.RouteGroup.Routes = make([]rgv1.RouteGroupRouteSpec, n)
		},
		"routegroup.additionalBackends": func(_ *v1.Application, r *v1.Routing, n int) {
			r.RouteGroup.AdditionalBackends = numbered(n, func(name string) rgv1.RouteGroupBackend {
				return rgv1.RouteGroupBackend{Name: name, Type: "shunt"}
			})
		},
		"autoscaler.metrics": func(a *v1.Application, _ *v1.Routing, n int) {
			a.Autoscaler.Metrics = slices.Repeat(a.Autoscaler.Metrics[:1], n)
		},
		"configurationResources": func(a *v1.Application, _ *v1.Routing, n int) {
			a.ConfigurationResources = numbered(n, func(name string) v1.ConfigurationResource {
				return v1.ConfigurationResource{ConfigMapRef: &corev1.LocalObjectReference{Name: "app-v2-" + name}}
			})
		},
	} {
		t.Run(field, func(t *testing.T) {
			f := deploy(t, sim.ViaBoth, sim.Autoscaled(2, 5))
			sized := func(n int) sim.Option {
				return func(set *v1.StackSet) { fill(&set.Spec.StackTemplate.Spec.Application, &set.Spec.Routing, n) }
			}
			f.Change(sim.Version("v2"), sized(1000))
			wantEqual(t, "the Stack planned at the limit", f.plannedStack(), "app-v2")

			f.change(sized(1001))
			f.wantAll(model.KindStack, "app-v1")
			f.wantStalled(f.set(), v1.ReasonLimitExceeded, field, "1000")

			f.Change(func(set *v1.StackSet) { set.Spec = sim.NewApp(sim.ViaBoth, sim.Autoscaled(2, 5)).Spec })
			f.settle()
			writes := f.sentDuring(func() {
				edit(f, "app-v1", func(stack *v1.Stack) { fill(&stack.Spec.Application, &stack.Spec.Routing, 1001) })
			})
			wantEqual(t, "writes for a Stack that was edited past the limit", writes, nil)
			f.wantStalled(f.stack("v1"), v1.ReasonLimitExceeded, "spec."+field, "1000")
			f.wantWeights(sim.Split{"v1": 100})
		})
	}
}

func TestTheListOfWeightsIsLimited(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 100, "v2": 0})
	entries := func(n int) sim.Option {
		return func(set *v1.StackSet) {
			set.Spec.Traffic = slices.Repeat([]v1.DesiredTraffic{{StackName: "app-v2", Weight: 1}}, n)
		}
	}
	f.change(entries(1001))
	f.wantStalled(f.set(), v1.ReasonLimitExceeded, "spec.traffic", "1000")
	f.wantWeights(sim.Split{"v1": 100})
	f.change(entries(1000))
	f.wantWeights(sim.Split{"v2": 100})
}

func TestTheNumberOfStacksIsLimited(t *testing.T) {
	f := deploy(t)
	f.Change(sim.Version("v2"))
	// Only the planner sees the further Stacks, as running them would take long.
	containerOf := func(count int) *model.Container {
		return assemble.With(f.Container(f.set()), numbered(count-1, func(name string) model.Object {
			stack := *f.stack("v1")
			stack.Name, stack.UID = name, types.UID(name)
			return &stack
		}), nil)
	}
	if d := core.Plan(containerOf(499), f.Now); len(d.Writes) != 1 || d.Writes[0].Key().Name != "app-v2" {
		t.Errorf("the plan for 499 Stacks has %d writes, want just the creation of app-v2", len(d.Writes))
	}

	c := containerOf(500)
	d := core.Plan(c, f.Now)
	if slices.ContainsFunc(d.Writes, func(w change.Write) bool { return w.Key().Name == "app-v2" }) {
		t.Error("a 501st Stack is planned")
	}
	skipped := slices.Repeat([]change.Outcome{{Result: change.Skipped}}, len(d.Writes))
	f.wantStalled(core.Report(d, skipped, f.Now).Writes[0].Want, v1.ReasonLimitExceeded, "500",
		"spec.stackLifecycle.limit")
}
