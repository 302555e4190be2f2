package behaviour_test

import (
	"slices"
	"testing"
	"time"

	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/testing/invariants"
	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/groups"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var asGangs = group(`gang: {provider: Kubernetes}`)

func (f *fixture) firstPodGroup() *schedulingv1beta1.PodGroup {
	f.t.Helper()
	return get[*schedulingv1beta1.PodGroup](f, invariants.PodGroupOf(f.pod("0")))
}

func TestEachGangHasAPodGroupOfItsProvider(t *testing.T) {
	for provider, kind := range map[string]model.Kind{
		"Kubernetes": groups.KindPodGroup, "Volcano": groups.KindVolcanoPodGroup,
		"Coscheduling": groups.KindCoschedulingPodGroup,
	} {
		t.Run(provider, func(t *testing.T) {
			f := deployGroups(t, group(`gang: {provider: `+provider+`}`), template(`podTemplate: {spec: {schedulerName: s}}`))
			f.wantAll(kind, invariants.PodGroupOf(f.pod("0-1")), invariants.PodGroupOf(f.pod("1")))
			f.wantHealthy(f.set())

			r := f.restored()
			r.wantOwned()
			r.wantAll(kind, f.names(kind)...)

			f.roll(func(set *v1.StackSet) { set.Spec.StackTemplate.Spec.Group.Gang = nil })
			f.wantAll(kind)
		})
	}
}

func TestAPodGroupOutlastsARestart(t *testing.T) {
	f := deployGroups(t, asGangs)
	before := f.firstPodGroup().UID
	f.RestartContainer("app-v1-0-1")
	f.wait(time.Minute)
	wantEqual(t, "restarts", f.record(0).Restarts, 1)
	wantEqual(t, "PodGroup", f.firstPodGroup().UID, before)
}

func TestNoLeaderKeepsADyingPodGroupAlive(t *testing.T) {
	f := deployGroups(t, asGangs)
	before := f.firstPodGroup()
	edit(f, before.Name, func(dying *schedulingv1beta1.PodGroup) { dying.DeletionTimestamp = &metav1.Time{Time: f.Now} })
	writes := f.sentDuring(func() { f.Preempt("app-v1-0"); f.wait(time.Minute) })
	wantOrder(t, writes, "create PodGroup "+before.Name, "create Pod app-v1-0")
	wantEqual(t, "deletionTimestamp", f.firstPodGroup().DeletionTimestamp, nil)
	wantEqual(t, "phase", f.record(0).Phase, v1.GroupReady)
}

func TestAMissingProviderMakesNoPodAndCostsNoGroup(t *testing.T) {
	for want, lack := range map[string]func(*fixture){
		"GenericWorkload":       func(f *fixture) { f.Outages = model.Outages{groups.KindPodGroup: model.NotInstalled} },
		"may not list":          func(f *fixture) { f.Outages = model.Outages{groups.KindPodGroup: model.Forbidden} },
		"--enable-gang-support": func(f *fixture) { f.Options.Flags.Turn(groups.FlagGangs, false) },
	} {
		t.Run(want, func(t *testing.T) {
			f := deployGroups(t)
			lack(f)
			f.wantPodsUntouched(func() { f.Change(asGangs) })
			f.wantStalled(f.stack("v1"), v1.ReasonFeatureOff, "spec.group.gang", want)
			f.roll(sim.Version("v2"))
			f.wantExists(groups.KindPod, "app-v2-0", false)

			f.Outages = nil
			f.Options.Flags.Turn(groups.FlagGangs, true)
			f.Restart()
			f.wait(2 * time.Minute)
			wantEqual(t, "PodGroups", len(f.names(groups.KindPodGroup)), 4)
		})
	}
}

func TestTimeInAQueueIsReportedAsSuch(t *testing.T) {
	f := deployWithPlan(t, `stepDeadline: 5m, steps: [{weight: 25}]`, sim.InGroups(2), asGangs)
	f.wait(time.Minute)
	f.Troubles["app-v2-0-1"] = sim.Unscheduled
	f.roll(sim.Version("v2"))

	record := f.stack("v2").Status.Group.Groups[0]
	wantEqual(t, "phase", record.Phase, v1.GroupQueued)
	since := record.StartedAt.UTC().Format(time.RFC3339)
	wantEqual(t, "message", record.Message, "it has waited for its scheduler since "+since)
	f.wantCondition(f.stack("v2"), v1.ConditionProgressing, v1.ReasonGroupsQueued, "1 in the scheduler's queue")
	f.wantCondition(f.stack("v2"), v1.ConditionPodTrouble, v1.ReasonPodQueued)
	wantEqual(t, "warnings", f.warnings(), nil)

	f.wait(5 * time.Minute)
	wantEqual(t, "phase", f.Release().Phase, v1.PhaseAborted)
	saysQueued := func(text string) bool { return containsAll(text, []string{"not reached within 5m", "is queued"}) }
	wantEqual(t, "the abort names the queue", slices.ContainsFunc(f.warnings(), saysQueued), true)
}

func TestAGangOfAnEarlierRevisionDoesNotWaitForItsLeader(t *testing.T) {
	f := deployGroups(t, asGangs)
	f.roll(group(`startupPolicy: LeaderReady, rollingUpdate: {partition: 1}`), func(set *v1.StackSet) {
		set.Spec.StackTemplate.Spec.Group.Gang = nil
	})
	f.Preempt("app-v1-0")
	f.wait(time.Minute)
	wantEqual(t, "phase", f.record(0).Phase, v1.GroupReady)
	wantEqual(t, "PodGroups", len(f.names(groups.KindPodGroup)), 1)
}

func TestAVersionMayNotNeedTheNameOfAnothersPod(t *testing.T) {
	f := deploy(t, sim.InGroups(2), sim.Version("1-2"))
	f.wait(time.Minute)
	wantEqual(t, "writes", f.sentDuring(func() { f.change(sim.Version("1-2-1")) }), nil)
	f.wantStalled(f.set(), v1.ReasonNameTaken, "app-1-2-1-1", "Stack app-1-2", "choose another")
	f.roll(sim.Version("1-2-2"))
	f.wantHealthy(f.set())
}
