package simulation

import (
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// story is a scenario whose first acts only set the stage, and get no faults.
type story struct {
	stage, plot Scenario
}

func create(options ...Option) Act { return do(func(s *Simulation) { s.Put(NewApp(options...)) }) }

func edit(options ...Option) Act { return do(func(s *Simulation) { s.Change(options...) }) }

func do(deed func(*Simulation)) Act { return Act{Do: deed} }

// ask sets weights that the next act may overtake.
func ask(split Split) Act {
	act := edit(Traffic(split)).serving(split)
	act.Interruptible = true
	return act
}

func (a Act) then(wait time.Duration) Act {
	a.Then = wait
	return a
}

func (a Act) serving(want Split) Act {
	return a.checking(func(s *Simulation) error {
		if got := s.Reported(); !maps.Equal(got, want) {
			return fmt.Errorf("the weights are %v, want %v", got, want)
		}
		return nil
	})
}

func (a Act) checking(check func(*Simulation) error) Act {
	earlier := a.Check
	a.Check = func(s *Simulation) error {
		if earlier != nil {
			if err := earlier(s); err != nil {
				return err
			}
		}
		return check(s)
	}
	return a
}

func (a Act) without(kind model.Kind, name string) Act {
	return a.checking(func(s *Simulation) error {
		if s.All().Get(kind, name) != nil {
			return fmt.Errorf("%s %s is still there", kind, name)
		}
		return nil
	})
}

func (a Act) with(kind model.Kind, name string) Act {
	return a.checking(func(s *Simulation) error {
		if s.All().Get(kind, name) == nil {
			return fmt.Errorf("%s %s is gone", kind, name)
		}
		return nil
	})
}

// finally sets weights that nothing overtakes.
func finally(split Split) Act { return edit(Traffic(split)).serving(split) }

func (r router) threeStacks(options ...Option) Scenario {
	return Scenario{r.create(options...), edit(Version("v2")), edit(Version("v3"))}
}

func (r router) switches(options ...Option) story {
	return story{r.threeStacks(options...), Scenario{
		ask(Split{"v1": 40, "v2": 20, "v3": 40}),
		ask(Split{"v1": 10, "v2": 40, "v3": 50}),
		ask(Split{"v1": 40, "v2": 20, "v3": 40}),
		finally(Split{"v1": 80, "v3": 20}),
	}}
}

func (r router) trafficStories() map[string]story {
	return map[string]story{
		"a life from creation to removal": {nil, Scenario{
			r.create(Autoscaled(2, 5), Lifecycle(0, 1)).serving(Split{"v1": 100}),
			edit(Version("v2"), Traffic(Split{"v2": 100})).serving(Split{"v2": 100}).then(time.Minute),
			edit(Version("v3"), Traffic(Split{"v3": 100})).then(time.Minute).without(model.KindStack, "app-v1"),
			finally(Split{"v2": 100}).then(time.Minute),
		}},
		"switches": r.switches(),
		"a Stack is wanted just as it is scaled down": {Scenario{r.create(Lifecycle(20, 5)), edit(Version("v2"))}, Scenario{
			{Do: func(s *Simulation) { s.Now = s.Now.Add(time.Minute) }, Interruptible: true},
			finally(Split{"v2": 100}).then(time.Minute),
		}},
		"prescaling": {
			Scenario{
				r.create(Annotated(v1.AnnotationPrescale, ""), Replicas(10), Autoscaled(1, 20)),
				edit(Version("v2"), Replicas(1)),
			},
			Scenario{
				finally(Split{"v1": 70, "v2": 30}),
				finally(Split{"v1": 40, "v2": 60}),
			},
		},
		"a version that never starts": {Scenario{r.create()}, Scenario{
			do(func(s *Simulation) {
				s.ReadyAtMost["app-v2"] = 1
				s.Change(Version("v2"), Traffic(Split{"v2": 100}))
			}).serving(Split{"v1": 100}),
			edit(Version("v3"), Traffic(Split{"v3": 100})).serving(Split{"v3": 100}),
		}},
	}
}

// skipperStories returns those that choose their own routing, short of a gateway.
func skipperStories() map[string]story {
	central := Annotated(v1.AnnotationTrafficSegments, "central")
	segments := Annotated(v1.AnnotationTrafficSegments, "true")
	halves := finally(Split{"v1": 50, "v2": 50})
	conversion := func(from, to Option, outgoing string) story {
		return story{
			Scenario{create(ViaBoth, from, Autoscaled(2, 5)), edit(Version("v2")), halves},
			Scenario{
				{Do: func(s *Simulation) { s.Change(to) }, Interruptible: true},
				ask(Split{"v1": 20, "v2": 80}),
				finally(Split{"v1": 70, "v2": 30}).then(time.Minute).
					without(skipper.KindIngress, outgoing).
					without(skipper.KindRouteGroup, outgoing),
			},
		}
	}
	return map[string]story{
		"switches by both kinds": bySegments.switches(ViaBoth),
		"external switches":      bySegments.switches(ViaExternal),
		"an external override": router{
			routing: []Option{ViaExternal},
		}.releaseStories()["an override, and the end of the plan"],
		"from Ingress to RouteGroup": {Scenario{create(), edit(ViaRouteGroup, Version("v2"))}, Scenario{
			{Do: func(s *Simulation) { s.Change(Traffic(Split{"v1": 60, "v2": 40})) }, Interruptible: true, Then: time.Minute},
			finally(Split{"v2": 100}).then(10 * time.Minute),
		}},
		"a central swap": {Scenario{create(central), edit(Version("v2")), halves}, Scenario{
			edit(ViaRouteGroup),
			finally(Split{"v2": 100}).then(time.Minute).without(skipper.KindIngress, App),
		}},
		"conversion to segments": conversion(central, segments, App),
		"conversion to central":  conversion(segments, central, "app-v1-traffic-segment"),
		"configuration": {nil, Scenario{do(func(s *Simulation) {
			s.Put(&corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Name: "app-v1-keys"}, Data: map[string][]byte{"key": []byte("value")},
			})
			s.Put(NewApp(func(set *v1.StackSet) {
				set.Spec.StackTemplate.Spec.ConfigurationResources = []v1.ConfigurationResource{
					{SecretRef: &corev1.LocalObjectReference{Name: "app-v1-keys"}},
					{ConfigMap: &v1.InlineConfigMap{Name: "app-v1-settings", Data: map[string]string{"colour": "blue"}}},
				}
			}))
		}).serving(Split{"v1": 100})}},
		"objects are deleted and made again under their names": {
			append(bySegments.threeStacks(), finally(Split{"v1": 20, "v2": 30, "v3": 50})),
			Scenario{
				do(func(s *Simulation) { s.Delete(skipper.KindIngress, "app-v2-traffic-segment") }).
					serving(Split{"v1": 20, "v2": 30, "v3": 50}),
				do(func(s *Simulation) {
					Edit(s.Cluster, "app-v1-traffic-segment", func(segment *networkingv1.Ingress) {
						segment.Annotations["zalando.org/skipper-predicate"] = "?"
					})
					s.Delete(model.KindService, "app-v3")
				}).serving(Split{"v1": 20, "v2": 30, "v3": 50}),
				do(func(s *Simulation) { s.Delete(model.KindStack, "app-v2") }).serving(Split{"v1": 29, "v3": 71}),
				edit(Version("v2")).serving(Split{"v1": 20, "v2": 30, "v3": 50}),
				do(func(s *Simulation) {
					s.Delete(model.KindStackSet, App)
					s.Put(NewApp())
				}).serving(Split{"v1": 100}),
			},
		},
	}
}
