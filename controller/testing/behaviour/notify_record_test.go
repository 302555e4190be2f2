package behaviour_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/notify"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestEachReceiverGetsItsOwnOccasions(t *testing.T) {
	f := newFixture(t)
	aborts := []v1.Occasion{v1.OccasionAborted}
	f.Receivers = model.Receivers{
		"all": {Default: true}, "narrowed": {Default: true}, "pager": {Occasions: aborts}, "widened": {Occasions: aborts},
		"unnamed": {}, "elsewhere": {Default: true, Namespaces: []string{"other"}},
	}
	f.create(releasePlan(twoGates), sim.Notifying("narrowed", v1.OccasionWaiting), sim.Notifying("pager"),
		sim.Notifying("widened", v1.OccasionStarted, v1.OccasionAborted))
	f.change(sim.Version("v2"))
	f.command(release.Abort, "v2")
	f.wantTold("all", "Started v2", "Waiting v2", "Aborted v2")
	f.wantTold("narrowed", "Waiting v2")
	f.wantTold("pager", "Aborted v2")
	f.wantTold("widened", "Started v2", "Aborted v2")
	wantEqual(t, "other messages", f.Received, nil)
}

func TestAReceiverThatCannotBeUsedOnlyWarns(t *testing.T) {
	for name, receivers := range map[string]model.Receivers{
		"no file": nil, "another name": {"dev": {}}, "another namespace": {"ops": {Namespaces: []string{"other"}}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.Receivers = receivers
			f.create(releasePlan(""), sim.Notifying("ops"))
			f.change(sim.Version("v2"))
			f.wantWeights(sim.Split{"v2": 100})
			f.wantCondition(f.set(), v1.ConditionReady, v1.ReasonReady)
			f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonUnknownReceiver, "--notification-receivers")
			f.wantWarning(sim.App, notify.EventFailed, "spec.notify[0].receiver", `"ops"`)
			f.wantNoRecord()
		})
	}
}

func TestAnAttemptIsOneThread(t *testing.T) {
	f := deployWithPlan(t, twoGates).heard()
	f.change(sim.Version("v2"))
	f.Restart()
	f.change(sim.Version("v3"))
	told := f.wantTold("ops", "Started v2", "Waiting v2", "Aborted v2", "Started v3", "Waiting v3")
	var threads []string
	for _, d := range told {
		threads = append(threads, d.Thread)
	}
	wantEqual(t, "threads", threads, []string{"", "1", "1", "", "4"})
}

func TestAnOutageIsAWarningAndLosesNothing(t *testing.T) {
	f := deployWithPlan(t, "").heard()
	f.replying(sim.IsDown)
	f.change(sim.Version("v2"))
	f.Restart()
	f.wantSilence()
	f.wantWeights(sim.Split{"v2": 100})
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonReceiverFailing, "ops", "status 503")
	f.wantWarning(sim.App, notify.EventFailed, "keeps failing")

	f.change(releasePlan(`watch: {duration: 0s}`))
	f.wantStalled(f.set(), v1.ReasonInvalidSpec)
	f.Replies = nil
	f.settle()
	f.wantTold("ops", "Started v2", "Promoted v2", "Stalled v2")
	f.change(releasePlan(""))
	f.wantStable("v2")
}

func TestARefusedNotificationIsCountedAndHoldsUpNoOther(t *testing.T) {
	f := deployWithPlan(t, twoGates).heard()
	f.replying(sim.Rejects)
	f.change(sim.Version("v2"))
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonReceiverFailing, "refused", "status 400")
	f.Replies = nil
	f.command(release.Promote, "v2")
	f.wantTold("ops", "Promoted v2")
	f.wantStable("v2")
	wantEqual(t, "refused", f.set().Status.Notifications.Receivers[0].Refused, 2)
}

func TestOverflowCostsOnlyTheSlowestReceiverItsOldest(t *testing.T) {
	f := deployWithPlan(t, twoGates)
	f.Receivers = model.Receivers{
		"ops": {Default: true}, "pager": {Default: true, Occasions: []v1.Occasion{v1.OccasionAborted}},
	}
	f.Replies = func(model.Delivery) sim.Reply { return sim.IsDown }
	f.change(sim.Version("v2"))
	f.command(release.Abort, "v2")
	for range 12 {
		f.command(release.Retry, "v2")
	}
	record := f.set().Status.Notifications
	wantEqual(t, "recorded and pending", fmt.Sprint(record.Sequence, len(record.Pending)), "27 20")
	wantEqual(t, "dropped in the status and the metric", [2]int64{record.Receivers[0].Dropped, f.Dropped}, [2]int64{8, 8})

	f.Replies = nil
	f.settle()
	f.wantTold("pager", "Aborted v2")
	told := f.take("ops")
	wantEqual(t, "messages", len(told), 19)
	for i, d := range told {
		wantEqual(t, "sequence", d.Notification.Sequence, int64(9+i))
	}
}

func TestANewReceiverIsToldNothingOld(t *testing.T) {
	f := deployWithPlan(t, twoGates).heard()
	f.replying(sim.IsDown)
	f.change(sim.Version("v2"))
	f.Receivers = model.Receivers{"ops": {Default: true}, "new": {Default: true}}
	f.command(release.Promote, "v2")
	f.wantTold("new", "Promoted v2")
}

func TestRemovingTheLastReceiverFreesTheRecordAndReusesNoID(t *testing.T) {
	f := deployWithPlan(t, twoGates).heard()
	f.change(sim.Version("v2"))
	first := f.take("ops")[0]
	f.replying(sim.IsDown)
	f.command(release.Promote, "v2")
	f.Receivers, f.Replies = nil, nil
	f.settle()
	f.wantNoRecord()
	f.wantStable("v2")

	f.heard().change(sim.Version("v3"))
	if again := f.wantTold("ops", "Started v3", "Waiting v3")[0]; again.ID == first.ID {
		t.Errorf("two notifications have the id %s", first.ID)
	}
}

// standing returns clusters whose past would be an occasion, or whose restore passes through a stall.
func standing() map[string]func(*testing.T) *fixture {
	return map[string]func(*testing.T) *fixture{
		"a pause":     func(t *testing.T) *fixture { t.Helper(); return midRelease(t) },
		"a promotion": afterRelease,
		"an abort": func(t *testing.T) *fixture {
			t.Helper()
			f := midRelease(t)
			f.command(release.Abort, "v2")
			f.wait(time.Minute)
			return f
		},
		"a split by hand": func(t *testing.T) *fixture { t.Helper(); return deploySplit(t, sim.Split{"v1": 30, "v2": 70}) },
		"a stall": func(t *testing.T) *fixture {
			t.Helper()
			f := deploy(t)
			f.change(unknownStack)
			return f
		},
	}
}

func TestAnUpgradeAnnouncesAndWritesNothing(t *testing.T) {
	for name, stage := range standing() {
		t.Run(name, func(t *testing.T) {
			f := stage(t).heard()
			f.Restart()
			f.wantSilence()
			f.wait(time.Hour)
			f.wantTold("ops")
			f.wantNoRecord()
		})
	}
}

func TestAStallIsOldAtATakeoverAndNewsForANewStackSet(t *testing.T) {
	f := deploy(t)
	f.change(unknownStack)
	sim.Edit(f.Cluster, sim.App, func(set *v1.StackSet) { set.Status.Observation = v1.Observation{} })
	f.heard().inherit()
	f.settle()
	f.wantStalled(f.set(), v1.ReasonUnknownStack)
	f.wantTold("ops")

	f = newFixture(t).heard()
	f.create(releasePlan(`watch: {duration: 0s}`))
	f.wantTold("ops")
	f.wait(time.Minute)
	f.wantTold("ops", "Stalled v1")
}

func adopts(sent sim.Sent) bool {
	return sent.Verb == change.Update && len(sent.Live.GetOwnerReferences()) < len(sent.Want.GetOwnerReferences())
}

func TestARestoreAnnouncesNothingOld(t *testing.T) {
	for name, stage := range standing() {
		t.Run(name, func(t *testing.T) {
			f := stage(t).heard()
			clusters := []*fixture{f.restored()}
			for seed := range uint64(5) {
				other := f.elsewhere()
				other.restoreShuffled(f.Backup(), rand.New(rand.NewPCG(seed, 0)))
				clusters = append(clusters, other)
			}
			for _, restored := range clusters {
				restored.wait(time.Hour)
				// A StackSet that comes first, makes its only Stack and has nothing to take back is a new one.
				if name == "a stall" && !slices.ContainsFunc(restored.Sent, adopts) {
					restored.wantTold("ops", "Stalled v1")
					continue
				}
				restored.wantTold("ops")
				restored.wantNoRecord()
			}
		})
	}
	t.Run("a status with pending ones", func(t *testing.T) {
		f := deployWithPlan(t, twoGates).heard()
		f.replying(sim.IsDown)
		f.change(sim.Version("v2"))
		wantEqual(t, "pending", len(f.set().Status.Notifications.Pending), 2)
		restored := f.withMendedOwners(true)
		restored.wantTold("ops")
		restored.wantNoRecord()
		restored.command(release.Promote, "v2")
		restored.wantTold("ops", "Promoted v2")
	})
}

func TestCRDsThatDropTheRecordCauseNeitherWritesNorRepeats(t *testing.T) {
	for name, prune := range map[string]func(*v1.StackSetStatus){
		"the record":         func(*v1.StackSetStatus) {},
		"the conditions too": func(status *v1.StackSetStatus) { status.Observation = v1.Observation{} },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t).heard()
			f.Admit = func(obj model.Object) error {
				if set, is := obj.(*v1.StackSet); is {
					set.Status.Notifications = nil
					prune(&set.Status)
				}
				return nil
			}
			f.create(releasePlan(""))
			f.change(sim.Version("v2"))
			f.change(releasePlan(`watch: {duration: 0s}`))
			f.wait(time.Hour)
			f.wantSilence()
			f.wantTold("ops")
			if warnings := fmt.Sprint(f.warnings()); !containsAll(warnings, []string{"FailedNotify", "update the CRDs"}) {
				t.Errorf("the loss is not among the warnings %s", warnings)
			}

			f.Restart()
			f.relent()
			f.wantTold("ops")
		})
	}
}
