package controller

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/model"
)

// dispatched is a queue with a dispatcher, on a clock that moves only when the test waits.
type dispatched struct {
	*queue
	t     *testing.T
	turns chan *ticket
}

func withQueue(t *testing.T, workers int, test func(q dispatched)) {
	synctest.Test(t, func(t *testing.T) {
		q := dispatched{newQueue(workers, prometheus.NewGauge(prometheus.GaugeOpts{Name: "depth"})), t, make(chan *ticket, 100)}
		defer q.shutDown()
		go func() {
			for turn := q.get(); turn != nil; turn = q.get() {
				q.turns <- turn
			}
		}()
		test(q)
	})
}

// done ends a turn as a worker does.
func (q dispatched) done(turn *ticket) {
	if next := q.queue.done(turn); next != nil {
		q.turns <- next
	}
}

func (q dispatched) put(urgency snapshot.Urgency, names ...string) {
	for _, name := range names {
		q.add(model.Owner{UID: types.UID(name)}, urgency)
		time.Sleep(time.Millisecond)
	}
}

// started returns the turns that have got a worker since it was last called, and requires them to be the named ones.
func (q dispatched) started(want ...string) []*ticket {
	q.t.Helper()
	synctest.Wait()
	var turns []*ticket
	var got []string
	for len(q.turns) > 0 {
		turn := <-q.turns
		turns, got = append(turns, turn), append(got, string(turn.owner.UID))
	}
	if !slices.Equal(got, want) {
		q.t.Fatalf("started %q, want %q", got, want)
	}
	return turns
}

// followedBy ends the one running turn again and again, and requires the order of those that follow.
func (q dispatched) followedBy(running *ticket, want ...string) {
	q.t.Helper()
	for _, name := range want {
		q.done(running)
		running = q.started(name)[0]
	}
	q.done(running)
	q.started()
}

func TestQueueServesByUrgencyThenByArrival(t *testing.T) {
	withQueue(t, 1, func(q dispatched) {
		q.put(snapshot.Routine, "running", "tick-1", "tick-2")
		q.put(snapshot.Changed, "change-1", "change-2")
		q.put(snapshot.Edited, "edit")
		q.followedBy(q.started("running")[0], "edit", "change-1", "change-2", "tick-1", "tick-2")
	})
}

func TestQueueHoldsAStackSetOnceAtItsHighestUrgency(t *testing.T) {
	withQueue(t, 1, func(q dispatched) {
		q.put(snapshot.Routine, "running", "other", "raised")
		q.put(snapshot.Edited, "raised")
		q.put(snapshot.Routine, "raised", "other")
		q.followedBy(q.started("running")[0], "raised", "other")
	})
}

func TestQueueGivesAStackSetToOneWorkerAtATime(t *testing.T) {
	withQueue(t, 2, func(q dispatched) {
		q.put(snapshot.Routine, "a")
		first := q.started("a")[0]
		editedAt := time.Now()
		q.put(snapshot.Edited, "a", "a")
		q.started()
		q.done(first)
		if again := q.started("a")[0]; again.urgency != snapshot.Edited || !again.since.Equal(editedAt) {
			t.Errorf("the second turn has urgency %d since %s, want that of the edit at %s", again.urgency, again.since, editedAt)
		}
	})
}

func TestQueueLetsNoStreamOfEditsStarveTheTick(t *testing.T) {
	withQueue(t, 1, func(q dispatched) {
		q.put(snapshot.Routine, "running", "tick")
		var edits []string
		for i := range 2 * fairShare {
			edits = append(edits, fmt.Sprint("edit-", i))
		}
		q.put(snapshot.Edited, edits...)
		q.followedBy(q.started("running")[0], slices.Insert(edits, fairShare-2, "tick")...)
	})
}

func TestQueueKeepsAWorkerForEdits(t *testing.T) {
	withQueue(t, 4, func(q dispatched) {
		q.put(snapshot.Changed, "a", "b", "c", "d", "e")
		running := q.started("a", "b", "c")
		q.put(snapshot.Edited, "e", "f")
		edit := q.started("e")[0]
		q.done(edit)
		q.done(q.started("f")[0])
		q.started()
		q.done(running[0])
		q.started("d")
	})
}

func TestQueueKeepsNoWorkerOutOfAFew(t *testing.T) {
	withQueue(t, 3, func(q dispatched) {
		q.put(snapshot.Routine, "a", "b", "c", "d")
		q.started("a", "b", "c")
	})
}

func TestQueueTreatsADeadlineAsAChange(t *testing.T) {
	withQueue(t, 1, func(q dispatched) {
		q.put(snapshot.Routine, "running", "tick")
		q.addAfter(model.Owner{UID: "due"}, time.Second)
		q.addAfter(model.Owner{UID: "not due"}, time.Hour)
		time.Sleep(time.Minute)
		q.followedBy(q.started("running")[0], "due", "tick")
	})
}

func TestQueueIsStalledOnlyWhileSomethingWaits(t *testing.T) {
	withQueue(t, 1, func(q dispatched) {
		requireStall := func(want time.Duration) {
			t.Helper()
			if got := q.stalledFor().Truncate(time.Second); got != want {
				t.Errorf("stalled for %s, want %s", got, want)
			}
		}
		q.put(snapshot.Routine, "running")
		running := q.started("running")[0]
		time.Sleep(time.Hour)
		requireStall(0)
		q.put(snapshot.Routine, "a", "b")
		time.Sleep(time.Minute)
		requireStall(time.Minute)
		q.done(running)
		q.started("a")
		requireStall(0)
	})
}

func TestQueueGivesSpareTurnsOneAtATimeAndNoneBesideAnEdit(t *testing.T) {
	withQueue(t, 8, func(q dispatched) {
		q.put(snapshot.Spare, "a", "b", "c")
		spare := q.started("a")[0]
		q.put(snapshot.Changed, "change")
		q.put(snapshot.Edited, "edit")
		edit := q.started("change", "edit")[1]
		q.done(spare)
		q.started()
		q.followedBy(edit, "b", "c")
	})
}

func TestQueueKeepsTheDeadlineOfAPostponedTurn(t *testing.T) {
	withQueue(t, 8, func(q dispatched) {
		q.put(snapshot.Spare, "hanging")
		q.put(snapshot.Changed, "a")
		turn := q.started("hanging", "a")[1]
		turn.postponed = true
		q.addAfter(turn.owner, time.Minute)
		q.done(turn)
		q.started()
		time.Sleep(time.Minute)
		q.started("a")
	})
}

func TestQueueLimitsRoutinePassesButNotByThoseThatHang(t *testing.T) {
	withQueue(t, 10, func(q dispatched) {
		synctest.Wait()
		q.limitRoutine()
		q.put(snapshot.Routine, "a", "b", "c", "d", "e", "f", "g", "h")
		q.put(snapshot.Changed, "change")
		running := q.started("a", "b", "c", "change")
		time.Sleep(routineLease / 2)
		q.done(running[0])
		q.started("d")
		time.Sleep(routineLease * 3 / 4)
		q.started("e", "f")
		q.done(running[1])
		q.started()
	})
}
