package simulation

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/budget"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/workload/groups"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func inPlace(set *v1.StackSet) { set.Spec.StackTemplate.OnChange = v1.OnChangeUpdate }

func newImage(set *v1.StackSet) {
	set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers[0].Image = "new"
}

func rolling(unavailable, surge string, partition int32) func(*v1.Group) {
	return func(g *v1.Group) {
		g.RollingUpdate = &v1.GroupRollingUpdate{
			MaxUnavailable: Count(unavailable),
			MaxSurge:       Count(surge),
			Partition:      partition,
		}
	}
}

func claiming(g *v1.Group) {
	g.VolumeClaimTemplates = []v1.ClaimTemplate{{ObjectMeta: metav1.ObjectMeta{Name: "data"}}}
	claim := &g.VolumeClaimTemplates[0].Spec
	claim.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	claim.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	g.PersistentVolumeClaimRetentionPolicy = &v1.ClaimRetentionPolicy{WhenScaled: v1.ClaimDelete}
}

func ownSubdomains(g *v1.Group) { g.SubdomainPolicy = v1.SubdomainUniquePerReplica }

// running wants the groups of a version to be these and ready, by index: each as its image, and "+n" after n restarts.
func (a Act) running(version string, want ...string) Act {
	return a.then(max(a.Then, 5*time.Minute)).checking(func(s *Simulation) error {
		name := App + "-" + version
		stack := Get[*v1.Stack](s.Cluster, name)
		var got []string
		for _, record := range stack.Status.Group.Groups {
			leader := Get[*corev1.Pod](s.Cluster, fmt.Sprint(name, "-", record.Index))
			if leader == nil || leader.Labels[v1.LabelServing] == "" || record.Phase != v1.GroupReady {
				return fmt.Errorf("group %d of %s does not serve: %+v", record.Index, name, record)
			}
			got = append(got, strings.TrimSuffix(leader.Spec.Containers[0].Image+"+"+strconv.Itoa(int(record.Restarts)), "+0"))
		}
		pods := slices.DeleteFunc(s.names(groups.KindPod), func(pod string) bool { return !strings.HasPrefix(pod, name+"-") })
		if !slices.Equal(got, want) || len(pods) != len(want)*int(*stack.Spec.Group.Size) {
			return fmt.Errorf("the groups of %s are %v with the pods %v, want %v", name, got, pods, want)
		}
		return nil
	})
}

func (s *Simulation) names(kind model.Kind) (names []string) {
	for _, obj := range s.All() {
		if model.KindOf(obj) == kind {
			names = append(names, obj.GetName())
		}
	}
	return names
}

// having wants exactly these objects of a kind.
func (a Act) having(kind model.Kind, want ...string) Act {
	return a.checking(func(s *Simulation) error {
		if got := s.names(kind); !slices.Equal(got, want) {
			return fmt.Errorf("the objects of kind %s are %v, want %v", kind, got, want)
		}
		return nil
	})
}

func kill(pod string) Act { return do(func(s *Simulation) { s.KillPod(pod) }) }

func oneMayGo(set *v1.StackSet) {
	set.Spec.StackTemplate.Spec.DisruptionBudget = &v1.DisruptionBudget{MaxUnavailable: Count("1")}
}

func twoMayGo(set *v1.StackSet) {
	set.Spec.StackTemplate.Spec.DisruptionBudget = &v1.DisruptionBudget{MaxUnavailable: Count("2")}
}

// drain evicts every pod, and wants some number of groups to stay whole throughout.
func drain(least int32) Act {
	return do(func(s *Simulation) {
		s.Always = KeepingGroups("app-v1", least)
		s.Drain()
	})
}

func gangOf(provider v1.GangProvider) func(*v1.Group) {
	return func(g *v1.Group) { g.Gang = &v1.Gang{Provider: provider} }
}

func (a Act) counting(kind model.Kind, want int) Act {
	return a.checking(func(s *Simulation) error {
		if got := s.names(kind); len(got) != want {
			return fmt.Errorf("the objects of kind %s are %v, want %d", kind, got, want)
		}
		return nil
	})
}

func queued(s *Simulation) error {
	if record := Get[*v1.Stack](s.Cluster, "app-v1").Status.Group.Groups[1]; record.Phase != v1.GroupQueued {
		return fmt.Errorf("group 1 is not queued: %+v", record)
	}
	return nil
}

// disown leaves the pods as the first release made them.
func disown(s *Simulation) {
	for _, name := range s.names(groups.KindPod) {
		Edit(s.Cluster, name, func(pod *corev1.Pod) { pod.OwnerReferences[0].Controller = nil })
	}
}

func restart(stack string) Act {
	return do(func(s *Simulation) {
		Edit(s.Cluster, stack, func(stack *v1.Stack) { stack.Annotations[v1.AnnotationRestartedAt] = "2026-01-02T15:04:05Z" })
	})
}

func allRestarted(s *Simulation) error {
	for _, name := range s.names(groups.KindPod) {
		if !model.Annotated(Get[*corev1.Pod](s.Cluster, name), v1.AnnotationRestartedAt) {
			return fmt.Errorf("pod %s was not restarted", name)
		}
	}
	return nil
}

// unwatched does a deed while no daemon runs, and leaves time for all that is passing about it to pass.
func unwatched(deed func(*Simulation)) Act {
	return do(func(s *Simulation) {
		s.Restart()
		deed(s)
		s.Down(5)
	})
}

func (r router) groupStories() map[string]story {
	pairs, ship := InGroups(2), edit(Version("v2"))
	started := func(options ...Option) Act { return r.create(options...).then(time.Minute) }
	load := func(groups int32) Act { return do(func(s *Simulation) { s.Load["app-v1"] = groups }) }
	// Less than a stable run passes between two failures, so the back-off grows.
	failures := func(acts ...Act) story {
		for i := range acts {
			acts[i] = acts[i].running("v1", "app", "app+"+strconv.Itoa(i+1))
		}
		return story{Scenario{started(InGroups(3))}, acts}
	}
	tight := Scenario{started(pairs, Releasing(v1.Step{Weight: Percent(50), Approve: true}), MaxSurge("1")), within(3)}
	full := Scenario{started(pairs, Releasing(v1.Step{Weight: Percent(50), Approve: true}), NoSurge("1")), within(2)}
	halfway := ship.running("v2", "app").in(v1.PhasePaused).serving(Split{"v1": 50, "v2": 50})
	arm := &v1.StepExperiment{Duration: For(5 * time.Minute), Analysis: using("twice"), Arms: []v1.StepArm{
		{Arm: v1.Arm{Name: "baseline"}, From: v1.SideStable, Weight: 10},
	}}
	firstClaims := []string{"data-app-v1-0", "data-app-v1-0-1"}
	bothClaims := append(slices.Clone(firstClaims), "data-app-v1-1", "data-app-v1-1-1")

	all := map[string]story{
		"groups are created": {
			nil,
			Scenario{
				r.create(InGroups(3)).
					running("v1", "app", "app").
					serving(Split{"v1": 100}).
					having(model.KindService, "app-v1", "app-v1-serve"),
			},
		},
		"groups get a budget and are restarted": {
			Scenario{started(pairs)},
			Scenario{
				edit(oneMayGo).having(budget.Kind, "app-v1"),
				restart("app-v1").running("v1", "app", "app").checking(allRestarted),
			},
		},
		"groups of an earlier controller are drained one at a time": {
			Scenario{started(pairs, Replicas(3), oneMayGo)},
			Scenario{do(disown).running("v1", "app", "app", "app"), drain(2).running("v1", "app+1", "app+1", "app+1")},
		},
		"groups are drained two at a time": {
			Scenario{started(InGroups(3), Replicas(3), twoMayGo)},
			Scenario{drain(1).running("v1", "app+1", "app+1", "app+1")},
		},
		"gangs are queued, preempted and scaled away": {nil, Scenario{
			do(func(s *Simulation) { s.Troubles["app-v1-1-1"] = Unscheduled }),
			started(inPlace, InGroups(2, gangOf(v1.GangKubernetes))).checking(queued),
			do(func(s *Simulation) { clear(s.Troubles) }).running("v1", "app", "app"),
			do(func(s *Simulation) { s.Preempt("app-v1-0-1") }).running("v1", "app+1", "app").counting(groups.KindPodGroup, 2),
			edit(Replicas(1)).running("v1", "app+1").counting(groups.KindPodGroup, 1),
		}},
		"gangs change their provider and their size": {
			Scenario{started(inPlace, InGroups(2, gangOf(v1.GangKubernetes)))},
			Scenario{
				edit(InGroups(3, gangOf(v1.GangVolcano))).running("v1", "app", "app").
					counting(groups.KindPodGroup, 0).counting(groups.KindVolcanoPodGroup, 2),
			},
		},
		"groups lose a worker and a leader": failures(kill("app-v1-1-2"), kill("app-v1-1")),
		"groups fail while the process is down": failures(
			unwatched(func(s *Simulation) { s.Delete(groups.KindPod, "app-v1-1-1") }),
			unwatched(func(s *Simulation) { s.KillPod("app-v1-1") }),
			unwatched(func(s *Simulation) { s.RestartContainer("app-v1-1-2") })),
		"groups replace a worker alone": {
			Scenario{started(InGroups(3, func(g *v1.Group) { g.RestartPolicy = v1.RestartNone }))},
			Scenario{
				do(func(s *Simulation) { s.EvictPod("app-v1-1-1") }).running("v1", "app", "app"),
			},
		},
		"groups roll with a surge": {Scenario{started(inPlace, InGroups(2, rolling("0", "1", 0)))}, Scenario{
			edit(newImage).running("v1", "new", "new"),
		}},
		"groups roll to a partition while their number changes": {
			Scenario{started(inPlace, InGroups(2, rolling("1", "0", 1)))},
			Scenario{
				{Do: func(s *Simulation) { s.Change(newImage) }, Interruptible: true},
				edit(Replicas(3)).running("v1", "app", "new", "new"),
				kill("app-v1-0").running("v1", "app+1", "new", "new"),
				edit(Replicas(2), pairs).running("v1", "new+1", "new"),
			},
		},
		"groups keep their claims until they are scaled away": {nil, Scenario{
			started(inPlace, InGroups(2, claiming)).having(groups.KindClaim, bothClaims...),
			kill("app-v1-1-1").running("v1", "app", "app+1").having(groups.KindClaim, bothClaims...),
			edit(newImage, Replicas(1)).running("v1", "new").having(groups.KindClaim, firstClaims...),
		}},
		"groups with a subdomain each": {
			Scenario{started(inPlace, pairs, Replicas(1))},
			Scenario{
				edit(InGroups(2, ownSubdomains), Replicas(2)).running("v1", "app", "app").
					having(model.KindService, "app-v1-0", "app-v1-1", "app-v1-serve"),
				edit(Replicas(1)).running("v1", "app").having(model.KindService, "app-v1-0", "app-v1-serve"),
			},
		},
		"groups are prescaled, switched to and torn down": {Scenario{
			started(pairs, Annotated(v1.AnnotationPrescale, ""), Lifecycle(120, 5)),
			edit(Version("v2"), Replicas(1), Autoscaled(1, 4)),
		}, Scenario{
			edit(Traffic(Split{"v2": 100})).running("v2", "app", "app").running("v1").serving(Split{"v2": 100}),
		}},
		"groups are released with a surge of one": {
			tight,
			Scenario{
				halfway,
				command(release.Approve, "v2").running("v2", "app", "app").
					running("v1").
					in(v1.PhaseStable).
					serving(Split{"v2": 100}),
			},
		},
		"groups abort a release with a surge of one": {append(slices.Clone(tight), halfway), Scenario{
			command(release.Abort, "v2").running("v1", "app", "app").running("v2").in(v1.PhaseAborted).serving(Split{"v1": 100}),
		}},
		"groups are released with no surge": {full, Scenario{
			halfway,
			command(release.Approve, "v2").running("v2", "app", "app").running("v1").in(v1.PhaseStable),
		}},
		"groups abort a release with no surge": {append(slices.Clone(full), halfway), Scenario{
			command(release.Abort, "v2").running("v1", "app", "app").running("v2").in(v1.PhaseAborted).serving(Split{"v1": 100}),
		}},
		"groups as an arm": {
			append(r.staged(good, pairs, Replicas(1), Releasing(v1.Step{Experiment: arm, Approve: true})),
				idle().then(time.Minute)),
			Scenario{
				ship.then(2 * time.Minute).serving(Split{"v1": 90, "v2-1-1-baseline": 10}),
				idle().then(10*time.Minute).
					in(v1.PhasePaused).
					serving(Split{"v1": 100}).
					judged(verdicts{"app-v2-1-1": v1.VerdictSuccessful}).
					without(groups.KindPod, "app-v2-1-1-baseline-0"),
			},
		},
		"groups are autoscaled": {Scenario{started(inPlace, pairs, Replicas(1), Autoscaled(1, 3))}, Scenario{
			load(2).running("v1", "app", "app"),
			// With no load to restore it, the size would be lost if the template's were written.
			do(func(s *Simulation) {
				clear(s.Load)
				s.Change(newImage)
			}).running("v1", "new", "new"),
			load(1).running("v1", "new"),
		}},
	}
	// Most writes follow a deadline. The last act lets those of them arrive that were delayed.
	for name, s := range all {
		all[name] = story{s.stage, append(s.plot, idle().then(time.Minute))}
	}
	return all
}
