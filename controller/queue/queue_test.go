package queue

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

func newQueue(workers int) *Queue {
	return New(workers, prometheus.NewGauge(prometheus.GaugeOpts{Name: "depth"}))
}

func named(name string) model.Owner { return model.Owner{UID: types.UID(name)} }

// dispatched is a queue with a dispatcher, on a clock that moves only when the test waits.
type dispatched struct {
	*Queue
	t     *testing.T
	turns chan *Turn
}

func withQueue(t *testing.T, workers int, test func(q dispatched)) {
	synctest.Test(t, func(t *testing.T) {
		q := dispatched{newQueue(workers), t, make(chan *Turn, 100)}
		defer q.Close()
		go func() {
			for turn := q.Next(); turn != nil; turn = q.Next() {
				q.turns <- turn
			}
		}()
		test(q)
	})
}

// done ends a turn as a worker does.
func (q dispatched) done(turn *Turn) {
	if next := q.Done(turn); next != nil {
		q.turns <- next
	}
}

func (q dispatched) put(urgency snapshot.Urgency, names ...string) {
	for _, name := range names {
		q.Add(named(name), urgency)
		time.Sleep(time.Millisecond)
	}
}

// requireStarted returns the turns that have got a worker since its last call, which must be the named ones.
func (q dispatched) requireStarted(want ...string) []*Turn {
	q.t.Helper()
	synctest.Wait()
	var turns []*Turn
	var got []string
	for len(q.turns) > 0 {
		turn := <-q.turns
		turns = append(turns, turn)
		got = append(got, string(turn.Owner.UID))
	}
	if !slices.Equal(got, want) {
		q.t.Fatalf("started %q, want %q", got, want)
	}
	return turns
}

// followedBy ends the one running turn again and again, and requires the order of those that follow.
func (q dispatched) followedBy(running *Turn, want ...string) {
	q.t.Helper()
	for _, name := range want {
		q.done(running)
		running = q.requireStarted(name)[0]
	}
	q.done(running)
	q.requireStarted()
}

func TestQueueServesByUrgencyThenByArrival(t *testing.T) {
	withQueue(t, 1, func(q dispatched) {
		q.put(snapshot.Routine, "running", "tick-1", "tick-2")
		q.put(snapshot.Changed, "change-1", "change-2")
		q.put(snapshot.Edited, "edit")
		q.followedBy(q.requireStarted("running")[0], "edit", "change-1", "change-2", "tick-1", "tick-2")
	})
}

func TestQueueHoldsAStackSetOnceAtItsHighestUrgency(t *testing.T) {
	withQueue(t, 1, func(q dispatched) {
		q.put(snapshot.Routine, "running", "other", "raised")
		q.put(snapshot.Edited, "raised")
		q.put(snapshot.Routine, "raised", "other")
		q.followedBy(q.requireStarted("running")[0], "raised", "other")
	})
}

func TestQueueGivesAStackSetToOneWorkerAtATime(t *testing.T) {
	withQueue(t, 2, func(q dispatched) {
		q.put(snapshot.Routine, "a")
		first := q.requireStarted("a")[0]
		editedAt := time.Now()
		q.put(snapshot.Edited, "a", "a")
		q.requireStarted()
		q.done(first)
		again := q.requireStarted("a")[0]
		if again.Urgency != snapshot.Edited || !again.QueuedAt.Equal(editedAt) {
			t.Errorf("the second turn has urgency %d since %s, want that of the edit at %s",
				again.Urgency, again.QueuedAt, editedAt)
		}
	})
}

func TestQueueLetsNoStreamOfEditsStarveTheTick(t *testing.T) {
	withQueue(t, 1, func(q dispatched) {
		q.put(snapshot.Routine, "running", "tick")
		var edits []string
		for i := range 2 * oldestFirstEvery {
			edits = append(edits, fmt.Sprint("edit-", i))
		}
		q.put(snapshot.Edited, edits...)
		q.followedBy(q.requireStarted("running")[0], slices.Insert(edits, oldestFirstEvery-2, "tick")...)
	})
}

func TestQueueKeepsAWorkerForEdits(t *testing.T) {
	withQueue(t, 4, func(q dispatched) {
		q.put(snapshot.Changed, "a", "b", "c", "d", "e")
		running := q.requireStarted("a", "b", "c")
		q.put(snapshot.Edited, "e", "f")
		edit := q.requireStarted("e")[0]
		q.done(edit)
		q.done(q.requireStarted("f")[0])
		q.requireStarted()
		q.done(running[0])
		q.requireStarted("d")
	})
}

func TestQueueKeepsNoWorkerOutOfAFew(t *testing.T) {
	withQueue(t, 3, func(q dispatched) {
		q.put(snapshot.Routine, "a", "b", "c", "d")
		q.requireStarted("a", "b", "c")
	})
}

func TestQueueTreatsADeadlineAsAChange(t *testing.T) {
	withQueue(t, 1, func(q dispatched) {
		q.put(snapshot.Routine, "running", "tick")
		q.AddAfter(named("due"), time.Second)
		q.AddAfter(named("not due"), time.Hour)
		time.Sleep(time.Minute)
		q.followedBy(q.requireStarted("running")[0], "due", "tick")
	})
}

func TestQueueIsStalledOnlyWhileSomethingWaits(t *testing.T) {
	withQueue(t, 1, func(q dispatched) {
		requireStall := func(want time.Duration) {
			t.Helper()
			if got := q.StalledFor().Truncate(time.Second); got != want {
				t.Errorf("stalled for %s, want %s", got, want)
			}
		}
		q.put(snapshot.Routine, "running")
		running := q.requireStarted("running")[0]
		time.Sleep(time.Hour)
		requireStall(0)
		q.put(snapshot.Routine, "a", "b")
		time.Sleep(time.Minute)
		requireStall(time.Minute)
		q.done(running)
		q.requireStarted("a")
		requireStall(0)
	})
}

func TestQueueGivesBackgroundTurnsOneAtATimeAndNoneBesideAnEdit(t *testing.T) {
	withQueue(t, 8, func(q dispatched) {
		q.put(snapshot.Background, "a", "b", "c")
		spare := q.requireStarted("a")[0]
		q.put(snapshot.Changed, "change")
		q.put(snapshot.Edited, "edit")
		edit := q.requireStarted("change", "edit")[1]
		q.done(spare)
		q.requireStarted()
		q.followedBy(edit, "b", "c")
	})
}

func TestQueueKeepsTheDeadlineOfAPostponedTurn(t *testing.T) {
	withQueue(t, 8, func(q dispatched) {
		q.put(snapshot.Background, "hanging")
		q.put(snapshot.Changed, "a")
		turn := q.requireStarted("hanging", "a")[1]
		turn.Postponed = true
		q.AddAfter(turn.Owner, time.Minute)
		q.done(turn)
		q.requireStarted()
		time.Sleep(time.Minute)
		q.requireStarted("a")
	})
}

func TestQueueLimitsRoutinePassesButNotByThoseThatHang(t *testing.T) {
	withQueue(t, 10, func(q dispatched) {
		synctest.Wait()
		q.LimitRoutine()
		q.put(snapshot.Routine, "a", "b", "c", "d", "e", "f", "g", "h")
		q.put(snapshot.Changed, "change")
		running := q.requireStarted("a", "b", "c", "change")
		time.Sleep(hangsAfter / 2)
		q.done(running[0])
		q.requireStarted("d")
		time.Sleep(hangsAfter * 3 / 4)
		q.requireStarted("e", "f")
		q.done(running[1])
		q.requireStarted()
	})
}

func TestQueueKeepsTheEarliestDeadlineOfAStackSet(t *testing.T) {
	withQueue(t, 1, func(q dispatched) {
		for _, wait := range []time.Duration{time.Hour, time.Minute, 2 * time.Minute} {
			q.AddAfter(named("a"), wait)
		}
		time.Sleep(time.Minute - time.Second)
		q.requireStarted()
		time.Sleep(time.Second)
		q.done(q.requireStarted("a")[0])
		time.Sleep(2 * time.Hour)
		q.requireStarted()
	})
}

func TestQueueKeepsADeadlineThatComesDuringAPass(t *testing.T) {
	withQueue(t, 2, func(q dispatched) {
		q.put(snapshot.Routine, "a")
		first := q.requireStarted("a")[0]
		q.AddAfter(first.Owner, 0)
		q.requireStarted()
		q.done(first)
		if again := q.requireStarted("a")[0]; again.Urgency != snapshot.Changed {
			t.Errorf("the second turn has urgency %d, want that of a change", again.Urgency)
		}
	})
}

func (q dispatched) gaugedDepth() float64 {
	registry := prometheus.NewRegistry()
	registry.MustRegister(q.depth)
	families, err := registry.Gather()
	if err != nil {
		q.t.Fatal(err)
	}
	return families[0].GetMetric()[0].GetGauge().GetValue()
}

func TestQueueDepthCountsTheTurnsThatLackOnlyAWorker(t *testing.T) {
	withQueue(t, 1, func(q dispatched) {
		q.put(snapshot.Routine, "running", "a", "b", "running")
		q.put(snapshot.Edited, "b")
		if depth := q.gaugedDepth(); depth != 2 {
			t.Errorf("the depth is %v, want 2", depth)
		}
		q.followedBy(q.requireStarted("running")[0], "b", "a", "running")
		if depth := q.gaugedDepth(); depth != 0 {
			t.Errorf("the depth of the empty queue is %v", depth)
		}
	})
}

func TestQueueStartsNothingOnceClosed(t *testing.T) {
	withQueue(t, 1, func(q dispatched) {
		q.put(snapshot.Routine, "running", "waiting")
		running := q.requireStarted("running")[0]
		q.Close()
		q.put(snapshot.Edited, "late")
		q.followedBy(running)
	})
}
