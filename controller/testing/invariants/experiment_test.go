package invariants

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var ofExperiment = ref("StackExperiment", "trial")

func theExperiment(owners ...metav1.OwnerReference) *v1.StackExperiment {
	return &v1.StackExperiment{ObjectMeta: meta("StackExperiment", "trial", owners...)}
}

func armOf(name, arm string) *v1.Stack {
	stack := stackOf(name, viaIngress)
	stack.OwnerReferences = []metav1.OwnerReference{ofExperiment}
	stack.Annotations = map[string]string{v1.AnnotationArm: arm}
	return stack
}

func job(name string) *batchv1.Job { return &batchv1.Job{ObjectMeta: meta("Job", name, ofExperiment)} }

// withArm is halves with an experiment, whose arm x has no traffic yet.
func (c *cluster) withArm(ready int32) {
	c.halves()
	c.we.put(theExperiment(ofSet), armOf("x", "canary"), service("x"), deployment("x", 1, ready))
}

func (c *cluster) withServingArm() {
	c.withArm(1)
	c.we.put(segment("x", .9, 1), segment("b", .5, .9))
}

func TestArms(t *testing.T) {
	run(t, map[string]scenario{
		"from creation to removal": {play: func(c *cluster) {
			c.withServingArm()
			c.we.put(segment("b", .5, 1), segment("x", 0, 0))
			c.wait(10 * time.Second)
			c.we.delete(theStack("x"), theExperiment())
		}},
		"a segment before it is ready": {want: "CapacityGate: takes x from 0% to 10%", play: func(c *cluster) {
			c.withArm(0)
			c.we.put(segment("x", .9, 1))
		}},
		"a central weight": {want: "CapacityGate: takes x from 10% to 20%", play: func(c *cluster) {
			c.start(viaIngress)
			c.we.put(central(weights{"a": 100}), theExperiment(ofSet), armOf("x", "canary"), service("x"), deployment("x", 1, 1))
			c.we.put(central(weights{"a": 90, "x": 10}))
			c.crash("x")
			c.we.put(central(weights{"a": 80, "x": 20}))
		}},
		"its segment goes first": {want: "NoGap: [0.9, 1)", play: func(c *cluster) {
			c.withServingArm()
			c.we.put(segment("x", 0, 0))
		}},
		"removed while draining": {want: "TeardownOrder: tears down x 0s after", play: func(c *cluster) {
			c.withServingArm()
			c.we.put(segment("b", .5, 1), segment("x", 0, 0))
			c.we.delete(theStack("x"))
		}},
		"its experiment is removed while it serves": {
			want: "TeardownOrder: tears down x, which has 10%",
			play: func(c *cluster) {
				c.withServingArm()
				c.we.delete(theExperiment())
			},
		},
		"seen before its experiment": {want: "TeardownOrder: tears down x, which has 10%", play: func(c *cluster) {
			c.halves()
			c.they.put(segment("x", .9, 1), deployment("x", 1, 1), armOf("x", "canary"), theExperiment(ofSet))
			c.we.put(deployment("x", 0, 0))
		}},
		"a free-standing experiment's is not the StackSet's": {
			want: "CapacityGate: x, which is not a Stack of the StackSet",
			play: func(c *cluster) {
				c.start(viaIngress)
				c.they.put(theExperiment())
				c.we.put(central(weights{"a": 100}), armOf("x", "canary"), service("x"), deployment("x", 1, 1),
					central(weights{"a": 90, "x": 10}))
			},
		},
		"a free-standing experiment's status, arms and Jobs are ours": {play: func(c *cluster) {
			c.runningJob()
			c.we.put(armOf("x", "canary"))
			edit(c.we, theExperiment(), func(e *v1.StackExperiment) { e.Status.Phase = v1.VerdictCancelled })
			c.we.delete(theStack("x"), job("first"))
		}},
		"its spec and its life are not": {
			want: "HandsOff: changes its spec\nHandsOff: deleting StackExperiment",
			play: func(c *cluster) {
				c.they.put(theExperiment())
				edit(c.we, theExperiment(), func(e *v1.StackExperiment) { e.Spec.Terminate = true })
				c.we.delete(theExperiment())
			},
		},
	})
}
