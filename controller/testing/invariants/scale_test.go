package invariants

import (
	"testing"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func (a actor) scale(replicas int32) {
	edit(a, theSet(), func(set *v1.StackSet) { set.Spec.Replicas = &replicas })
}

func TestOnlyPodsMayGoAtZero(t *testing.T) {
	at := func(replicas int32, deed func(*cluster)) func(*cluster) {
		return func(c *cluster) {
			c.halves()
			c.they.scale(replicas)
			deed(c)
		}
	}
	stop := func(c *cluster) { c.we.put(deployment("b", 0, 0)) }
	const tooEarly = "TeardownOrder: has 50% of the traffic"
	run(t, map[string]scenario{
		"scale to zero":         {play: at(0, stop)},
		"at another size":       {play: at(1, stop), want: tooEarly},
		"delete the Deployment": {play: at(0, func(c *cluster) { c.we.delete(deployment("b", 0, 0)) }), want: tooEarly},
		"after waking": {want: tooEarly, play: at(0, func(c *cluster) {
			c.they.scale(2)
			stop(c)
		})},
		"a step passes": {want: "Evidence: leaves step 1 while spec.replicas is 0", play: func(c *cluster) {
			c.judging(&v1.Release{Steps: []v1.Step{{}}}, v1.VerdictSuccessful)
			c.they.scale(0)
			c.we.release(toStep(2))
		}},
	})
}

func TestWorkersKeepTheGateAndTheOrder(t *testing.T) {
	working := func(deed func(*cluster)) func(*cluster) {
		return func(c *cluster) {
			c.start(v1.Routing{})
			edit(c.they, theSet(), func(set *v1.StackSet) { set.Spec.Release = &v1.Release{Split: v1.SplitReplicas} })
			c.we.report(weights{"a": 100})
			deed(c)
		}
	}
	stop := func(c *cluster) { c.we.put(deployment("a", 0, 0)) }
	run(t, map[string]scenario{
		"stopped with weight": {play: working(stop), want: "TeardownOrder: has 100% of the traffic"},
		"stopped as the weight goes": {play: working(func(c *cluster) {
			c.we.report(weights{"b": 100})
			stop(c)
		})},
		"weight for unready pods": {want: "CapacityGate: takes b", play: working(func(c *cluster) {
			c.crash("b")
			c.we.report(weights{"b": 100})
		})},
	})
}
