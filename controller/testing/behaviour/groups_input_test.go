package behaviour_test

import (
	"math"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/groups"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestBadInputLeavesGroupsAlone(t *testing.T) {
	for words, spoil := range map[string]func(*v1.Application){
		"group.size is 0":      func(a *v1.Application) { a.Group.Size, a.Group.RollingUpdate = new(int32), nil },
		"group.subGroup.size":  func(a *v1.Application) { a.Group.SubGroup = &v1.SubGroup{Size: 3} },
		"takes the place of":   func(a *v1.Application) { a.Workload = v1.WorkloadCloneSet },
		"cannot change":        func(a *v1.Application) { a.Group = nil },
		"may have 1000 groups": func(a *v1.Application) { a.Replicas = new(int32(math.MaxInt32)) },
		"give a count of 0 or ": func(a *v1.Application) {
			a.Group.RollingUpdate = &v1.GroupRollingUpdate{MaxSurge: sim.Count("-1")}
		},
	} {
		t.Run(words, func(t *testing.T) {
			f := deployGroups(t)
			f.roll(image("b"), group(`rollingUpdate: {partition: 1}`))
			f.change(spec(`stackTemplate: {onChange: Ignore}`)) // Or the edit would be undone.
			f.wantPodsUntouched(func() { edit(f, "app-v1", func(s *v1.Stack) { spoil(&s.Spec.Application) }) })
			f.wantStalled(f.stack("v1"), v1.ReasonInvalidSpec, words)
		})
		t.Run(words+" in the template", func(t *testing.T) {
			f := deployGroups(t)
			f.wantPodsUntouched(func() { f.change(func(set *v1.StackSet) { spoil(&set.Spec.StackTemplate.Spec.Application) }) })
			wantEqual(t, "a warning has the words", strings.Contains(strings.Join(f.warnings(), "\n"), words), true)
			f.wantWeights(sim.Split{"v1": 100})
		})
	}
}

func TestGroupsThatCannotStartSayWhy(t *testing.T) {
	t.Run("a Deployment cannot become groups", func(t *testing.T) {
		f := deploy(t)
		edit(f, "app-v1", func(s *v1.Stack) { s.Spec.Group = &v1.Group{} })
		f.wantStalled(f.stack("v1"), v1.ReasonInvalidSpec, "runs as a Deployment")
		f.wantAll(groups.KindPod)
	})
	t.Run("long name", func(t *testing.T) {
		f := deployGroups(t, sim.Unrouted)
		f.wantPodsUntouched(func() { f.change(sim.Version(strings.Repeat("v", 55))) })
		f.wantStalled(f.set(), v1.ReasonInvalidSpec, "shorten")
		f.wantAll(model.KindStack, "app-v1")
	})
	t.Run("foreign pod", func(t *testing.T) {
		f := deployGroups(t)
		f.Put(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: sim.Namespace, Name: "app-v1-2"}})
		f.Change(sim.Replicas(3))
		wantEqual(t, "writes", applied(f, f.struggle), []string{"update app-v1"})
		f.wantStalled(f.stack("v1"), v1.ReasonNameTaken, "Pod app-v1-2")
		f.KillPod("app-v1-2")
		f.wait(time.Minute)
		f.wantHealthy(f.set())
	})
	t.Run("flag off", func(t *testing.T) {
		f := deployGroups(t)
		f.Options.Flags.Turn(groups.FlagGroups, false)
		f.wantPodsUntouched(f.Restart)
		f.wantStalled(f.stack("v1"), v1.ReasonFeatureOff, "--enable-group-support")
		f.wantCondition(f.stack("v1"), v1.ConditionProgressing, v1.ReasonGroupsProgressing, "0 of 2")
		f.wantWeights(sim.Split{"v1": 100})
	})
}

func TestEditedGroupStatusesHeal(t *testing.T) {
	for name, spoil := range map[string]func(*v1.StackStatus){
		"lost":        func(s *v1.StackStatus) { s.Group = nil },
		"empty":       func(s *v1.StackStatus) { s.Group = &v1.GroupsStatus{} },
		"no selector": func(s *v1.StackStatus) { s.Group.Selector = nil },
		"no revision": func(s *v1.StackStatus) { s.Group.Spec.Revision, s.Group.UpdateRevision = "", "" },
		"negative":    func(s *v1.StackStatus) { s.Group.Replicas, s.Group.Groups[0].Index = -5, -1 },
		"huge":        func(s *v1.StackStatus) { s.Group.Replicas, s.Group.Groups[0].Index = math.MaxInt32, math.MaxInt32 },
		"twice":       func(s *v1.StackStatus) { s.Group.Groups = append(s.Group.Groups, s.Group.Groups...) },
		"odd record": func(s *v1.StackStatus) {
			s.Group.Groups[0] = v1.GroupStatus{
				Revision:    "?",
				Leader:      "?",
				Surge:       true,
				LastRestart: &v1.GroupRestart{InARow: math.MaxInt32},
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := deployGroups(t)
			untouched := f.pod("1").UID
			sim.Edit(f.Cluster, "app-v1", func(s *v1.Stack) { spoil(&s.Status) })
			c := f.Container(f.set())
			before := string(change.Encode(c.Stacks))
			core.Plan(c, f.Now)
			wantEqual(t, "the planner's input", string(change.Encode(c.Stacks)), before)
			f.wait(2 * time.Minute)
			wantEqual(t, "the other leader", f.pod("1").UID, untouched)
			wantEqual(t, "ready groups", f.stack("v1").Status.ReadyReplicas, 2)
			f.wantHealthy(f.set())
		})
	}
}
