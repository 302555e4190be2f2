package behaviour_test

import (
	"testing"
	"time"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	plainWatch  = `watch: {duration: 10m}`
	judgedWatch = `watch: {duration: 10m, analysis: [{template: always}]}`
	watchRun    = "app-v2-1-watch"
)

// inWatch returns a cluster in which v2 has just been promoted, with no steps.
func inWatch(t *testing.T, watch string, options ...sim.Option) *fixture {
	t.Helper()
	f := releaseWith(t, watch, append(options, sim.Lifecycle(1, 10))...)
	f.wantPhase(v1.PhaseWatching, v1.ReasonWatching, 2)
	f.wantWeights(sim.Split{"v2": 100})
	return f
}

func (f *fixture) wantRolledBack(reason v1.Reason) {
	f.t.Helper()
	f.wantWeights(sim.Split{"v1": 100})
	f.wantPhase(v1.PhaseRolledBack, reason, 0)
	f.wantOutcome("v2", v1.OutcomeRolledBack, reason)
	f.wantOutcome("v1", v1.OutcomeStable, v1.ReasonServing)
}

func TestAWatchKeepsThePreviousStackAndPutsTheOutcomeOff(t *testing.T) {
	for _, watch := range []string{plainWatch, judgedWatch} {
		f := inWatch(t, watch)
		f.wait(9 * time.Minute)
		f.wantSizes(sizes{"v1": 4, "v2": 4})
		f.wantOutcome("v2", v1.OutcomeProgressing, "")
		f.wait(3 * time.Minute)
		f.wantStable("v2")
		f.wantOutcome("v2", v1.OutcomeStable, v1.ReasonPromoted)
		f.wantSizes(sizes{"v1": 0})
		wantEqual(t, "events", f.releaseEvents(), []string{"Started", "Promoting", "Watching", "Succeeded"})
	}
}

func TestAWatchRollsAnUnhealthyVersionBack(t *testing.T) {
	for name, options := range everyWay() {
		t.Run(name, func(t *testing.T) {
			f := inWatch(t, plainWatch, options...)
			f.wait(5 * time.Minute)
			f.leaveReady("v1", 3)
			f.leaveReady("v2", 1)
			f.wait(10 * time.Second)
			f.wantRolledBack(v1.ReasonUnhealthy)
			f.wantWarning(sim.App, release.EventRollingBack, "app-v2", "watch")
		})
	}
}

func TestAWatchFollowsItsAnalysis(t *testing.T) {
	f := inWatch(t, judgedWatch)
	f.measure(unclearRate)
	f.wait(time.Hour)
	f.wantPhase(v1.PhasePaused, v1.ReasonAnalysisInconclusive, 2)
	f.measure(badRate)
	f.command(release.Resume, "v2")
	f.wantVerdict(watchRun+"-r1", v1.VerdictFailed, v1.ReasonAnalysisFailed)
	f.wantRolledBack(v1.ReasonAnalysisFailed)
}

func TestAWatchWithAMissingTemplateIsRefusedBeforeTheFirstStep(t *testing.T) {
	f := releaseWith(t, `watch: {duration: 1m, analysis: [{template: later}]}`)
	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "spec.release.watch", "later")
	f.putTemplate("later", errorMetric)
	f.wait(5 * time.Minute)
	f.wantStable("v2")
}

func TestWhatEndsAWatchEarly(t *testing.T) {
	for _, leave := range []func(*fixture){
		func(f *fixture) { f.command(release.Abort, "v2") },
		func(f *fixture) { f.command(release.Rollback, "v1") },
	} {
		f := inWatch(t, judgedWatch)
		leave(f)
		f.wantRolledBack(v1.ReasonAbortedByCommand)
	}

	f := inWatch(t, judgedWatch)
	f.change(sim.Version("v1"))
	f.wantStable("v1")

	f = inWatch(t, judgedWatch)
	f.command(release.Promote, "v2")
	f.wantStable("v2")

	f = inWatch(t, judgedWatch)
	f.change(sim.Version("v3"), releasePlan(twoGates))
	f.wantWeights(sim.Split{"v2": 75, "v3": 25})
}

func TestAWatchedVersionScalesFreely(t *testing.T) {
	f := inWatch(t, plainWatch+", autoscaling: Hold", sim.Autoscaled(2, 20))
	f.Load["app-v2"] = 20
	f.leaveReady("v2", 4)
	f.wantSizes(sizes{"v1": 4, "v2": 20})
	f.wantPhase(v1.PhaseWatching, v1.ReasonWatching, 2)
}

func TestARollbackIsNotWatched(t *testing.T) {
	f := inWatch(t, plainWatch)
	f.wait(time.Hour)
	f.change(sim.Version("v1"))
	f.wantStable("v1")
}

func TestANewVersionDoesNotMakeADoubtedOneStable(t *testing.T) {
	for name, doubt := range map[string]func(*fixture){
		"weights by hand": func(f *fixture) { f.change(sim.Traffic(sim.Split{"v1": 100})) },
		"a verdict in the same pass": func(f *fixture) {
			sim.Edit(f.Cluster, watchRun, func(e *v1.StackExperiment) {
				e.Status.Phase, e.Status.Reason = v1.VerdictFailed, v1.ReasonAnalysisFailed
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := inWatch(t, judgedWatch)
			doubt(f)
			f.change(sim.Version("v3"), releasePlan(twoGates))
			f.wantWeights(sim.Split{"v1": 75, "v3": 25})
		})
	}
}
