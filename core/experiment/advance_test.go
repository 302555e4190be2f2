package experiment_test

import (
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/experiment"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAdvanceBeforeTheArmsExist(t *testing.T) {
	const late = 10*time.Minute + time.Second
	for name, c := range map[string]struct {
		copies               string
		pendingFor           time.Duration
		terminate, dismissed bool
		want                 v1.Verdict
		events               string
	}{
		"waiting for its arm": {copies: "app-v1", pendingFor: late - time.Second, want: v1.VerdictPending},
		"the arm is too late": {copies: "app-v1", pendingFor: late, want: v1.VerdictFailed, events: "ExperimentEnded!"},
		"invalid, but early":  {copies: "nothing", want: v1.VerdictPending},
		"invalid to the last": {copies: "nothing", pendingFor: late, want: v1.VerdictError, events: "ExperimentEnded!"},
		"terminated":          {copies: "app-v1", terminate: true, want: v1.VerdictCancelled, events: "ExperimentEnded"},
		"dismissed":           {copies: "app-v1", dismissed: true, want: v1.VerdictCancelled, events: "ExperimentEnded"},
	} {
		app := fixtures.NewApp(fixtures.Version{Percent: 100, Pods: 1})
		e := &v1.StackExperiment{ObjectMeta: fixtures.Meta("test", app.Set)}
		e.Spec.Arms = []v1.ExperimentArm{{Arm: v1.Arm{Name: "a", StackName: c.copies}}}
		e.Spec.Terminate = c.terminate
		e.Status.PendingSince = fixtures.Ago(c.pendingFor)
		app.Extra = model.Objects{e}
		scope, o := app.Observe()
		next, events := experiment.Advance(scope, o, &o.Experiments[0], experiment.Role{Dismissed: c.dismissed})
		fixtures.Expect(t, name, next.Phase, c.want)
		fixtures.Expect(t, name+": the events", fixtures.Reasons(events), c.events)
	}
}
