package simulation

import (
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var (
	byPodCounts   = router{name: "pod counts", routing: []Option{ViaPodCounts}}
	byService     = router{name: "service", routing: []Option{ViaService}}
	besideService = router{name: "beside a service", routing: []Option{WithService}}
)

// behind wants so many ready pods of each version behind the shared Service, once the labels have settled.
func (a Act) behind(want map[string]int) Act {
	return a.then(max(a.Then, 30*time.Second)).checking(func(s *Simulation) error {
		if got := s.Behind(App); !maps.Equal(got, want) {
			return fmt.Errorf("the pods behind the Service are %v, want %v", got, want)
		}
		return nil
	})
}

func (a Act) selecting(version string) Act {
	return a.checking(func(s *Simulation) error {
		if got := Get[*corev1.Service](s.Cluster, App).Spec.Selector; got[v1.LabelStackVersion] != version {
			return fmt.Errorf("the Service selects %v, want the version %q", got, version)
		}
		return nil
	})
}

func offerService(s *Simulation) {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: App, Annotations: map[string]string{v1.AnnotationAdoptBy: App}},
	}
	service.Spec.Type, service.Spec.Selector = corev1.ServiceTypeClusterIP, map[string]string{"app": "earlier"}
	service.Spec.Ports = []corev1.ServicePort{{Port: 8080, TargetPort: intstr.FromString("http"), Protocol: "TCP"}}
	s.Put(service)
}

func serviceStories() map[string]story {
	type pods = map[string]int
	ship, quarter := edit(Version("v2")), v1.Step{Weight: Percent(25), Approve: true}
	canary := func(options ...Option) Scenario {
		return Scenario{byPodCounts.create(append([]Option{Replicas(4), Releasing(quarter)}, options...)...)}
	}
	promoted := func(r router) story {
		return story{Scenario{r.create(Releasing(quarter), Lifecycle(0, 5))}, Scenario{
			ship.in(v1.PhasePaused).selecting("v1"),
			command(release.Approve, "v2").then(time.Minute).selecting("v2").sized(map[string]int32{"v1": 0}),
			command(release.Rollback, "v1").then(time.Minute).selecting("v1").sized(map[string]int32{"v2": 0}),
		}}
	}
	return map[string]story{
		"a canary by pod counts": {canary(), Scenario{
			ship.behind(pods{"v1": 3, "v2": 1}).in(v1.PhasePaused),
			command(release.Approve, "v2").behind(pods{"v2": 4}).selecting("v2").in(v1.PhaseStable),
		}},
		"a canary of groups is aborted": {canary(InGroups(2)), Scenario{
			ship.behind(pods{"v1": 3, "v2": 1}),
			command(release.Abort, "v2").then(time.Minute).behind(pods{"v1": 4}).selecting("v1"),
		}},
		"a canary dies and recovers": {append(canary(), ship.behind(pods{"v1": 3, "v2": 1})), Scenario{
			do(func(s *Simulation) { s.ReadyAtMost["app-v2"] = 0 }).behind(pods{"v1": 4}),
			do(func(s *Simulation) { delete(s.ReadyAtMost, "app-v2") }).behind(pods{"v1": 3, "v2": 1}),
			command(release.Abort, "v2").behind(pods{"v1": 4}),
		}},
		"switches by pod counts": {byPodCounts.threeStacks(Lifecycle(600, 5)), Scenario{
			edit(Traffic(Split{"v1": 50, "v2": 50})).behind(pods{"v1": 2, "v2": 2}),
			{Do: func(s *Simulation) { s.Change(Traffic(Split{"v1": 67, "v3": 33})) }, Interruptible: true},
			edit(Traffic(Split{"v2": 33, "v3": 67})).behind(pods{"v2": 1, "v3": 2}),
			edit(Traffic(Split{"v3": 100})).behind(pods{"v3": 2}),
		}},
		"a promotion of a Service alone":      promoted(byService),
		"a promotion of a Service and routes": promoted(besideService),
		"a Service is taken over, renamed and given back": {Scenario{do(offerService)}, Scenario{
			besideService.create().selecting("v1"),
			edit(Version("v2"), Traffic(Split{"v1": 40, "v2": 60})).selecting("v2"),
			edit(func(set *v1.StackSet) { set.Spec.Service.Name = "front" }).then(time.Minute).
				selecting("").with(model.KindService, "front"),
			edit(func(set *v1.StackSet) { set.Spec.Service = nil }).then(time.Minute).without(model.KindService, "front"),
		}},
	}
}

// podCountStories returns those of every router, less the two that list all Services.
func podCountStories() map[string]story {
	all := byPodCounts.stories()
	delete(all, "groups are created")
	delete(all, "groups with a subdomain each")
	return all
}
