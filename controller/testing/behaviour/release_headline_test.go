package behaviour_test

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestNoStatusHasTheConditionsOfAnEarlierPhase(t *testing.T) {
	f := deployWithPlan(t, `steps: [{weight: 25, wait: 1m}, {weight: 50, approve: true}], watch: {duration: 1m}`)
	since := len(f.Sent)
	f.change(sim.Version("v2"))
	f.command(release.Abort, "v2")
	f.command(release.Retry, "v2")
	f.wait(2 * time.Minute)
	f.command(release.Approve, "v2")
	f.wait(2 * time.Minute)
	f.wantStable("v2")
	f.command(release.Rollback, "v1")

	seen := map[v1.Phase]bool{}
	for _, sent := range f.Sent[since:] {
		set, is := sent.Want.(*v1.StackSet)
		if !is || set.Status.Release.Phase == v1.PhaseStable {
			continue
		}
		status, conditions := set.Status.Release, set.Status.Conditions
		seen[status.Phase] = true
		ready := meta.FindStatusCondition(conditions, v1.ConditionReady)
		paused := meta.IsStatusConditionTrue(conditions, v1.ConditionPaused)
		if ready.Reason != string(status.Reason) || paused != (status.Phase == v1.PhasePaused) {
			t.Errorf("%s (%s) was written beside %+v", status.Phase, status.Reason, conditions)
		}
	}
	for _, phase := range []v1.Phase{v1.PhaseAborted, v1.PhasePaused, v1.PhaseWatching, v1.PhaseRolledBack} {
		wantEqual(t, "a status in "+string(phase), seen[phase], true)
	}
}

// wantAbortedBeyondRetry is wantAborted where a retry would be refused, so that the message must advise something else.
func (f *fixture) wantAbortedBeyondRetry(reason v1.Reason, advice string) {
	f.t.Helper()
	wantEqual(f.t, "phase", f.Release().Phase, v1.PhaseAborted)
	f.wantWeights(sim.Split{"v1": 100})
	f.wantStalled(f.set(), reason, "app-v2", advice)
	wantEqual(f.t, "Ready is false", meta.IsStatusConditionFalse(f.set().Status.Conditions, v1.ConditionReady), true)
	f.wait(15 * time.Second)
	f.wantSizes(sizes{"v2": 0})
}
