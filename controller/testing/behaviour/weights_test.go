package behaviour_test

import (
	"testing"
	"time"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
)

func TestWeightsAreNormalisedAndWrittenBack(t *testing.T) {
	f := deploy(t)
	f.wantSpecTraffic(sim.Split{"v1": 100})
	f.change(sim.Version("v2"))
	f.change(sim.Version("v3"))
	for _, test := range []struct{ asked, want sim.Split }{
		{sim.Split{"v1": 30, "v2": 10, "v3": 0}, sim.Split{"v1": 75, "v2": 25}},
		{sim.Split{"v1": 1, "v2": 1, "v3": 1}, sim.Split{"v1": 34, "v2": 33, "v3": 33}},
		{sim.Split{"v1": 10, "v2": 20, "v3": 40}, sim.Split{"v1": 14, "v2": 29, "v3": 57}},
		{sim.Split{"v1": 12.5, "v2": 87.5}, sim.Split{"v1": 12, "v2": 88}},
		{sim.Split{"v1": 99.5, "v2": 0.5}, sim.Split{"v1": 100}},
	} {
		f.change(sim.Traffic(test.asked))
		f.wantWeights(test.want)
		f.wantSpecTraffic(test.want)
	}
	// The last entry of a name wins, and the list comes back sorted.
	f.change(
		spec(`traffic: [{stackName: app-v2, weight: 90}, {stackName: app-v1, weight: 60}, {stackName: app-v2, weight: 40}]`),
	)
	f.wantSpecTraffic(sim.Split{"v1": 60, "v2": 40})
}

func TestWriteBackCannotUndoAnEdit(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 75, "v2": 25})
	// The user's second edit comes between the pass's view and the arrival of its write.
	f.Faults = sim.Faults{f.Writes(): sim.DelayLong}
	f.Change(sim.Traffic(sim.Split{"v1": 30, "v2": 10}))
	wantEqual(t, "writes", f.sentDuring(func() { f.Step() }), []string{"update StackSet app"})
	f.Change(sim.Traffic(sim.Split{"v1": 10, "v2": 90}))
	f.LandLateWrites()
	f.settle()
	f.wantSpecTraffic(sim.Split{"v1": 10, "v2": 90})
	f.wantWeights(sim.Split{"v1": 10, "v2": 90})
}

func TestNoWriteBackUnderARelease(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 100, "v2": 0})
	asked := sim.Split{"v1": 3, "v2": 0}
	f.change(spec(`release: {}`), sim.Traffic(asked))
	f.wait(time.Hour)
	f.wantSpecTraffic(asked)
}
