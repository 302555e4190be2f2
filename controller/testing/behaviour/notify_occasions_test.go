package behaviour_test

import (
	"testing"
	"time"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/notify"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const showStatus = "status app -n default"

func TestAReleaseIsAnnouncedFromItsStartToItsRollback(t *testing.T) {
	f := newFixture(t).heard()
	f.create(sim.Replicas(4), releasePlan(twoGates))
	f.wantNoRecord()

	f.change(sim.Version("v2"))
	told := f.wantTold("ops", "Started v2", "Waiting v2")
	wantNotification(t, told[0], "", showStatus, "the release of app-v2 has started", "app-v1")
	waiting := told[1].Notification
	wantEqual(t, "the notification", waiting, v1.Notification{
		Sequence: 2, Occasion: v1.OccasionWaiting, Time: waiting.Time, Stack: "app-v2", Version: "v2", Stable: "app-v1",
		Attempt: 1, Step: 1, Reason: v1.ReasonAwaitingApproval, Message: "step 1 of 2 of app-v2 waits for approval",
		Command: "kubectl stackset approve app -n default --attempt 1 --step 1",
	})

	f.command(release.Approve, "v2")
	f.command(release.Pause, "v2")
	told = f.wantTold("ops", "Waiting v2", "Waiting v2")
	wantNotification(t, told[0], v1.ReasonAwaitingApproval, "approve app -n default --attempt 1 --step 2")
	wantNotification(t, told[1], v1.ReasonPausedByCommand, "resume app -n default --attempt 1 --step 2")

	f.command(release.Promote, "v2")
	wantNotification(t, f.wantTold("ops", "Promoted v2")[0],
		v1.ReasonPromoted, "rollback app -n default --attempt 1", "app-v2 is stable, in place of app-v1")

	f.command(release.Rollback, "v1")
	wantNotification(t, f.wantTold("ops", "RolledBack v2")[0],
		v1.ReasonRolledBack, "retry app -n default --attempt 2", "app-v2 is rolled back, and app-v1 is stable")
	f.wantStalled(f.set(), v1.ReasonRolledBack)
	wantEqual(t, "pending", f.set().Status.Notifications.Pending, nil)
}

func TestAnAbortNamesTheFailingMetric(t *testing.T) {
	f := deployWithPlan(t, `steps: [{weight: 25, analysis: [{template: thrice}]}]`).withTemplates().heard()
	f.measure(badRate)
	f.change(sim.Version("2.0"))
	f.wait(time.Hour)
	told := f.wantTold("ops", "Started 2.0", "Aborted 2.0")
	wantNotification(t, told[1], v1.ReasonAnalysisFailed, "retry app -n default --attempt 1", "app-2-0", "metric m", "0.5")

	f.measure(unclearRate)
	f.command(release.Retry, "2-0")
	f.wait(time.Hour)
	told = f.wantTold("ops", "Started 2.0", "Waiting 2.0")
	wantNotification(t, told[1], f.Release().Reason, "resume app -n default --attempt 2 --step 1", "Inconclusive")
}

func TestALossOfHealthNamesThePodsReason(t *testing.T) {
	f := midRelease(t).heard()
	f.ReadyAtMost["app-v2"], f.Ailments["app-v2"] = 0, sim.Eviction
	f.settle()
	wantNotification(t, f.wantTold("ops", "Unhealthy v2")[0], v1.ReasonPodEvicted, "abort app -n default --attempt 1")
	f.cure()
	f.wantTold("ops", "Waiting v2")

	f.ReadyAtMost["app-v2"], f.Ailments["app-v2"] = 0, sim.Crashing
	f.wait(time.Hour)
	told := f.wantTold("ops", "Unhealthy v2", "Aborted v2")
	wantNotification(t, told[0], v1.ReasonUnhealthy, "abort app -n default --attempt 1", whyCrash)
	wantNotification(t, told[1], v1.ReasonUnhealthy, "retry app -n default --attempt 1", whyCrash)
}

func TestAFailedWatchIsARollbackAndNoPromotion(t *testing.T) {
	f := deployWithPlan(t, `watch: {duration: 10m}`).heard()
	f.change(sim.Version("v2"))
	f.ReadyAtMost["app-v2"], f.Ailments["app-v2"] = 0, sim.Crashing
	f.wait(time.Hour)
	told := f.wantTold("ops", "Started v2", "Unhealthy v2", "RolledBack v2")
	wantNotification(t, told[1], v1.ReasonUnhealthy, showStatus, whyCrash)
	wantNotification(t, told[2], v1.ReasonUnhealthy, "retry app -n default --attempt 1", "back to app-v1", whyCrash)
}

func TestASupersededReleaseOffersNoRetry(t *testing.T) {
	f := midRelease(t).heard()
	f.change(sim.Version("v3"))
	told := f.wantTold("ops", "Aborted v2", "Started v3", "Waiting v3")
	wantNotification(t, told[0], v1.ReasonSuperseded, showStatus, "app-v3")
	wantEqual(t, "attempts", [2]int32{told[0].Notification.Attempt, told[1].Notification.Attempt}, [2]int32{1, 2})
}

func TestARetryThatPausesAtOnceWaitsAgain(t *testing.T) {
	f := midRelease(t).heard()
	f.command(release.Retry, "v2")
	wantNotification(t, f.wantTold("ops", "Started v2", "Waiting v2")[1],
		v1.ReasonAwaitingApproval, "approve app -n default --attempt 2 --step 1")
}

func TestAStallThatFlapsIsAnnouncedOnceUnlessItLasts(t *testing.T) {
	f := deploy(t).heard()
	for range 5 {
		f.change(unknownStack)
		f.change(knownStack)
	}
	f.wait(time.Hour)
	wantNotification(t, f.wantTold("ops", "Stalled v1")[0], v1.ReasonUnknownStack, showStatus, "app is stalled", "app-v9")

	f.change(unknownStack)
	f.change(knownStack)
	f.change(unknownStack)
	first := f.wantTold("ops", "Stalled v1")[0].Notification
	f.Restart()
	f.wait(time.Hour)
	second := f.wantTold("ops", "Stalled v1")[0].Notification
	wantEqual(t, "the time between them", second.Time.Sub(first.Time.Time), notify.StallPause)
}

func TestAStallBehindAFailedReleaseIsAnnounced(t *testing.T) {
	f := midRelease(t).heard()
	f.command(release.Abort, "v2")
	f.wantTold("ops", "Aborted v2")
	f.change(releasePlan(`watch: {duration: 0s}`))
	wantNotification(t, f.wantTold("ops", "Stalled v2")[0], v1.ReasonInvalidSpec, showStatus, "watch.duration")
}

func TestReleasesOfGroupsAreAnnounced(t *testing.T) {
	f := deployWithPlan(t, twoGates, sim.InGroups(2)).heard()
	f.roll(sim.Version("v2"))
	f.Command(release.Promote, "v2")
	f.roll()
	f.wantTold("ops", "Started v2", "Waiting v2", "Promoted v2")
}

func TestReleasesOfAReferencedWorkloadAreAnnounced(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		f := installed(t, kind).heard().refer()
		f.ship("v2")
		revision := f.Revision("v2")
		f.order(release.Promote, "v2")
		f.wantTold("ops", "Started "+revision, "Waiting "+revision, "Promoted "+revision)
	})
}
