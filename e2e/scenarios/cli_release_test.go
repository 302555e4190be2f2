package scenarios

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func twoApprovals(set *zv1.StackSet) {
	set.Spec.Release = &zv1.Release{
		Steps: []zv1.Step{{Weight: new(zv1.Weight(25)), Approve: true}, {Weight: new(zv1.Weight(50)), Approve: true}},
	}
}

// awaitStandstill waits until the release will not go on by itself, and the statuses say so.
func (a *app) awaitStandstill() {
	a.t.Helper()
	a.eventually(func(t *assert.CollectT) {
		set := a.stackSet(t)
		require.Equal(t, set.Generation, set.Status.ObservedGeneration)
		require.NotNil(t, set.Status.Release)
		require.Contains(t, []zv1.Phase{zv1.PhaseStable, zv1.PhasePaused, zv1.PhaseAborted, zv1.PhaseRolledBack},
			set.Status.Release.Phase)
		for _, entry := range set.Status.Traffic {
			// A Stack has its desired weight from the start of a step, and its actual one only after the StackSet.
			status := a.stack(t, entry.StackName).Status
			require.Equal(t, entry.Weight, status.DesiredTrafficWeight)
			require.Equal(t, entry.Weight, status.ActualTrafficWeight)
		}
	})
	a.awaitPasses(3)
}

func TestCLIReleaseManual(t *testing.T) {
	a := newScenario(t).deploy("web", twoApprovals)
	u := a.newCLIUser("watch", "patch")
	a.update(version("v2"))
	u.runManual(manualOnReleases, a.awaitStandstill)

	set := a.stackSet(t)
	assert.Nil(t, set.Spec.Release)
	assert.Nil(t, set.Status.Release)
	assert.Equal(t, []zv1.DesiredTraffic{{StackName: "web-v1", Weight: 100}}, set.Spec.Traffic)
	u.expect("kubectl stackset approve web", 2, "has no spec.release")
}

func TestCLIReleaseFromAPipeline(t *testing.T) {
	a := newScenario(t).deploy("app", twoApprovals, traffic(weights{"v1": 100}), func(set *zv1.StackSet) {
		set.Spec.StackTemplate.OnChange = zv1.OnChangeNewStack
	})
	u := a.newCLIUser("watch", "patch")
	u.expect("kubectl stackset wait app --version v1", 0, "app-v1 is stable")

	// The status says that v1 is stable, but the template is another by now.
	require.NoError(t, a.daemon.Stop(patiently(t)))
	a.update(func(set *zv1.StackSet) { set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers[0].Image = "edited" })
	edit, next := u.begin("kubectl stackset wait app --version v1"), u.begin("kubectl stackset wait app --version v2")
	u.awaitOutput(edit, "has not acted on the latest change")
	u.expect("kubectl stackset abort app --timeout 1s", 4, "the request stands")
	u.expect("kubectl stackset pause app", 7, `has not dealt with the command "abort attempt=0`)
	a.start(a.daemon)
	u.awaitOutput(edit, "approval of attempt 1, step 1")
	u.awaitOutput(next, "names version v1, not v2")

	a.update(version("v2"))
	edit.expect(5, "app-v1-h", "superseded")
	u.awaitOutput(next, "approval of attempt 2, step 1")

	// An approval that meets a conflict stays with the step that it was given at.
	proceed := make(chan struct{})
	lift := u.api.Inject(apiproxy.HoldUntil(proceed), verbs("patch"))
	sent := len(u.api.Writes())
	late := u.begin("kubectl stackset approve app")
	a.eventually(func(t *assert.CollectT) { assert.Greater(t, len(u.api.Writes()), sent) })
	lift()
	u.expect("kubectl stackset approve app -o json", 0, `"stack": "app-v2"`)
	a.awaitStandstill()
	close(proceed)
	late.expect(7, "the release is at attempt 2, step 2")
	assert.Equal(t, http.StatusConflict, u.api.Writes()[sent].Status)

	// spec.traffic has had these very weights all along.
	u.expect("kubectl stackset traffic app v1 100 --wait", 0, "overrides the release")
	assert.Equal(t, weights{"v1": 100}, a.actualWeights(t))
	u.expect("kubectl stackset resume app", 0)
	a.awaitStandstill()
	u.expect("kubectl stackset rollback app --to v2", 7, "app-v2 was never stable")

	sent = len(u.api.Writes())
	u.expect("kubectl stackset handback -A --dry-run -n elsewhere", 0,
		a.namespace+"/app: the release is still to be ended, at app-v1=50%, app-v2=50%")
	assert.Len(t, u.api.Writes(), sent)
	u.expect("kubectl stackset handback --all", 0, "the release is ended", "spec.stackTemplate.onChange")
	next.expect(5, "spec.release of StackSet app was removed")
	assert.Nil(t, a.stackSet(t).Status.Release)
	assert.Equal(t, weights{"v1": 50, "v2": 50}, a.actualWeights(t))
}
