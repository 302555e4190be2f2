package behaviour_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var restoreRuns = flag.Int("restore.runs", 1, "shuffles of each restore; with 1, each phase takes one workload in turn")

const watchedPlan = `steps: [{weight: 25, approve: true}, {weight: 50, approve: true, analysis: [{template: thrice}]}],
	watch: {duration: 10m}`

// restorePhase is a moment at which a backup is taken, in a release of v2 that has begun under watchedPlan.
type restorePhase struct {
	reach func(*fixture)
	// is is the phase that is reached, and becomes the one after the restore.
	is, becomes v1.Phase
	// moves is set if the traffic is to go on to these weights. Otherwise the restore must disturb nothing.
	moves sim.Split
}

func restorePhases() map[string]restorePhase {
	watch := func(f *fixture) { f.command(release.Promote, "v2") }
	finish := func(f *fixture) {
		watch(f)
		f.wait(11 * time.Minute)
	}
	return map[string]restorePhase{
		"awaiting approval": {func(*fixture) {}, v1.PhasePaused, v1.PhasePaused, nil},
		"analysing": {func(f *fixture) {
			f.command(release.Approve, "v2")
		}, v1.PhaseProgressing, v1.PhasePaused, nil},
		"scaling for a step": {func(f *fixture) {
			f.ReadyAtMost["app-v2"] = 1
			f.command(release.Approve, "v2")
		}, v1.PhaseProgressing, v1.PhasePaused, nil},
		"unhealthy": {func(f *fixture) {
			f.ReadyAtMost["app-v2"] = 0
			f.settle()
		}, v1.PhaseProgressing, v1.PhasePaused, nil},
		"overridden": {func(f *fixture) {
			f.change(sim.Traffic(sim.Split{"v1": 30, "v2": 70}))
		}, v1.PhasePaused, v1.PhasePaused, nil},
		"promoting": {func(f *fixture) {
			f.ReadyAtMost["app-v2"] = 3
			watch(f)
		}, v1.PhasePromoting, v1.PhasePaused, nil},
		"watching": {watch, v1.PhaseWatching, v1.PhasePaused, nil},
		"stable":   {finish, v1.PhaseStable, v1.PhaseStable, nil},
		"stable, with the previous Stack scaled down": {func(f *fixture) {
			finish(f)
			f.wait(10 * time.Minute)
		}, v1.PhaseStable, v1.PhaseStable, nil},
		"aborting": {func(f *fixture) {
			f.ReadyAtMost["app-v1"] = 1
			f.command(release.Abort, "v2")
			clear(f.ReadyAtMost)
		}, v1.PhaseAborting, v1.PhaseAborted, sim.Split{"v1": 100}},
		"aborted": {func(f *fixture) {
			f.command(release.Abort, "v2")
			f.wait(time.Minute)
		}, v1.PhaseAborted, v1.PhaseAborted, nil},
		"rolling back": {func(f *fixture) {
			finish(f)
			f.ReadyAtMost["app-v1"] = 1
			f.command(release.Rollback, "v1")
		}, v1.PhaseRollingBack, v1.PhasePaused, nil},
		"rolled back": {func(f *fixture) {
			finish(f)
			f.command(release.Rollback, "v1")
			f.wait(time.Minute)
		}, v1.PhaseRolledBack, v1.PhaseRolledBack, nil},
	}
}

func TestARestoreInEveryPhase(t *testing.T) {
	routers := map[string][]sim.Option{
		"segments": {sim.ViaBoth}, "central": {sim.ViaBoth, inCentralMode},
		"gateway": {sim.ViaGateway}, "external": {sim.ViaExternal},
		"pod counts": {sim.ViaPodCounts}, "with a Service": {sim.WithService},
	}
	workloads := []struct {
		name   string
		option sim.Option
	}{{"Deployment", sim.Autoscaled(4, 8)}, {"CloneSet", sim.OnCloneSet}, {"groups", sim.InGroups(2)}}
	phases := restorePhases()
	for i, phase := range slices.Sorted(maps.Keys(phases)) {
		for j, router := range slices.Sorted(maps.Keys(routers)) {
			for k, workload := range workloads {
				if *restoreRuns == 1 && (i+j)%len(workloads) != k {
					continue
				}
				t.Run(phase+"/"+router+"/"+workload.name, func(t *testing.T) {
					t.Parallel()
					f := releaseWith(t, watchedPlan, append(slices.Clip(routers[router]), workload.option)...)
					phases[phase].reach(f)
					wantEqual(t, "the phase of the backup", f.Release().Phase, phases[phase].is)
					for run := range *restoreRuns {
						f.checkRestore(phases[phase], uint64(run<<12|i<<6|j<<3|k))
					}
				})
			}
		}
	}
}

// checkRestore restores a backup in the order of a seed, while some of the controller's writes go wrong.
func (f *fixture) checkRestore(phase restorePhase, seed uint64) {
	f.t.Helper()
	f.t.Logf("seed %d", seed)
	random, r := rand.New(rand.NewPCG(seed, 0)), f.elsewhere()
	r.Faults = sim.Faults{}
	for range 4 {
		r.Faults[random.IntN(40)] = []sim.Fault{sim.Crash, sim.Refuse, sim.LoseReply}[random.IntN(3)]
	}
	before := f.Release()
	r.Always = func(c *sim.Cluster) error {
		if sim.Get[*v1.StackSet](c, sim.App) != nil && c.Release().Step > before.Step {
			return fmt.Errorf("the release went from step %d to %d", before.Step, c.Release().Step)
		}
		return nil
	}
	backup := f.Backup()
	r.restoreShuffled(backup, random)
	r.wait(time.Minute)
	r.Faults = nil
	wantEqual(f.t, "the phase", r.Release().Phase, phase.becomes)
	wantEqual(f.t, "the stable Stack", r.Release().Stable, before.Stable)
	r.wantOwned()
	if phase.moves != nil {
		r.wantWeights(phase.moves)
		return
	}
	r.wantWeights(f.Reported())
	wantEqual(f.t, "what was restarted, resized or rerouted", r.disturbances(0, harmlessIn(backup)), nil)
	// No deadline and no wait of the old attempt may act.
	r.wait(time.Hour)
	wantEqual(f.t, "the phase an hour later", r.Release().Phase, phase.becomes)
	r.wantWeights(f.Reported())
}

// harmlessIn returns the test for writes that a restore may cause, as they restart nothing and move
// nothing. An autoscaler gets the minimum of the step that is taken up, and an object
// may be made just before the restore brings it.
func harmlessIn(backup model.Objects) func(*change.Write) bool {
	return func(w *change.Write) bool {
		key := w.Key()
		isWorkload := key.Kind == deployment.KindDeployment || key.Kind == cloneset.KindCloneSet
		early := w.Verb == change.Create && !isWorkload && backup.Get(key.Kind, key.Name) != nil
		return early || w.Verb == change.Update && key.Kind == model.KindHPA
	}
}
