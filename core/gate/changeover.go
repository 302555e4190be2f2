package gate

import (
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/router"
)

// changeover returns the gate for a router that sends everything to one Stack, or nil if there is no such router.
func (j *judge) changeover() *router.Changeover {
	if !j.o.Routes.ChangesOver() {
		return nil
	}
	kept := *j // The judge of every other plan then stays off the heap.
	changeover := &router.Changeover{Primary: model.NoStack, Admits: kept.admitsChangeover}
	if primary := j.want.Primary; primary.Chosen {
		changeover.Primary = primary.Stack
	}
	return changeover
}

// admitsChangeover judges the receiver as for any growth, and asks less of it if the giver has failed.
func (j *judge) admitsChangeover(from, to int) bool {
	if j.want.Primary.Held {
		return false
	}
	if j.ready(to) {
		return true
	}
	if from == model.NoStack {
		return false
	}
	giver, status := j.o.Stacks[from].Stack, j.o.StackSet.Status.Release
	failed := j.o.Dead(from) || history.Failed(history.Of(status, giver)) || history.Lost(status, giver.Name)
	return failed && CheckRefuge(j.o, to).None()
}
