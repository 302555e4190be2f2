package await

import (
	"testing"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestVersionPassesOnlyWhatServes(t *testing.T) {
	dead := func(f *viewtest.Fixture) { f.Stacks[2].Status.ReadyReplicas = 0 }
	forwards := func(f *viewtest.Fixture) { f.Stacks[2].Annotations = map[string]string{v1.AnnotationForward: ""} }
	first := func(f *viewtest.Fixture) { f.Set.Status.Release.History[2].Reason = v1.ReasonServing }
	parked := func(f *viewtest.Fixture) { f.Set.Spec.Replicas = new(int32(0)) }
	ignored := viewtest.Warns(v1.ReasonTemplateIgnored)
	for name, test := range map[string]struct {
		version string
		edits   edits
		kind    failure.Kind
		text    string
	}{
		"watched":                  {"c", edits{viewtest.Watching}, 0, "the watch to end at"},
		"the one before a watched": {"b", edits{viewtest.Watching}, 0, "the watch to end at"},
		"rolled back by the watch": {
			"c", edits{viewtest.Failed(v1.OutcomeRolledBack, v1.ReasonUnhealthy)}, failure.Failed,
			"app-c is rolled back (Unhealthy): the cause",
		},
		"unhealthy":                   {"c", edits{viewtest.Unhealthy}, 0, "app-c to recover by"},
		"the stable one, abort stuck": {"b", edits{viewtest.StuckAbort(10)}, 0, "to return to app-b; the warning"},
		"promoted and dead": {
			"c", edits{viewtest.Promoted, dead, viewtest.Warns(v1.ReasonUnhealthy)}, 0, "are updated and ready; the warning",
		},
		"promoted, and has no pods to lose": {"c", edits{viewtest.Promoted, dead, forwards}, 0, ""},
		"the first is awaited":              {"c", edits{viewtest.AwaitsFirst}, 0, "nothing is routed until then"},
		"the first is routed":               {"c", edits{viewtest.Promoted, first}, 0, ""},
		"the first one's route is on its way": {
			"c", edits{viewtest.Promoted, first, viewtest.Reports(v1.ConditionReconciling, v1.ReasonRouteUnacknowledged)},
			0, "the finding",
		},
		"the first one's route is refused": {
			"c", edits{viewtest.Promoted, first, viewtest.Reports(v1.ConditionStalled, v1.ReasonWriteRefused)},
			failure.Stuck, "the finding",
		},
		"an ignored edit":           {"c", edits{viewtest.Promoted, ignored}, failure.Stuck, "no effect: the warning"},
		"an ignored edit at a step": {"c", edits{ignored}, failure.Stuck, "no effect: the warning"},
		"an edit of another":        {"b", edits{ignored}, 0, ""},
		"an ignored edit of a failed one": {
			"c", edits{viewtest.Failed(v1.OutcomeAborted, v1.ReasonUnhealthy), ignored}, failure.Failed, "the cause",
		},
		"promoted, and scaled to zero": {"c", edits{viewtest.Promoted, dead, parked}, 0, ""},
		"the first, at zero":           {"c", edits{viewtest.AwaitsFirst, parked}, 0, ""},
		"a step at zero": {
			"c", edits{viewtest.InPhase(v1.PhaseProgressing, v1.ReasonScaledToZero), parked}, 0, "spec.replicas to be above 0",
		},
		"another warning": {"c", edits{viewtest.Promoted, viewtest.Warns(v1.ReasonDrifted)}, 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := (&Version{Name: test.version}).Progress(viewtest.MidRelease(test.edits...))
			wantProgress(t, got, err, test.kind, test.text)
		})
	}
}

func TestSwitchSaysWhereTrafficIsHeld(t *testing.T) {
	lent := viewtest.New(view.Shares{50, 50, 0}, view.Shares{100, 0, 0}).App(func(f *viewtest.Fixture) {
		f.Stacks[1].Status.ReadyReplicas = 0
		viewtest.Reports(v1.ConditionReconciling, v1.ReasonStackNotReady)(f)
		viewtest.Warns(v1.ReasonFailedOver)(f)
	})
	for want, a := range map[string]*view.App{
		"app-b: 0 of the 2 pods it needs are updated and ready; the warning": lent,
		"app-b: 1 of the 2 pods it needs are updated and ready; the warning": viewtest.MidRelease(viewtest.StuckAbort(10)),
	} {
		pending, err := Switch(nil)(a)
		wantProgress(t, pending, err, 0, want)
	}
}
