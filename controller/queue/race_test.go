package queue

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stackshift-io/stackshift/controller/snapshot"
)

// withBackgroundTurnDue returns a queue with no dispatcher, whose routine passes are at their limit and whose
// background turn may start. One more routine turn would wait for the limit, and hold the background turn back.
func withBackgroundTurnDue() (q *Queue, running []*Turn) {
	q = newQueue(10)
	q.LimitRoutine()
	for i := range minRoutineLimit {
		q.Add(named(fmt.Sprint("running-", i)), snapshot.Routine)
		running = append(running, q.Next())
	}
	q.Add(named("background"), snapshot.Background)
	return q, running
}

// An Add can take away the only turn that may start, so the dispatcher cannot rely on what woke it.
func TestAnAddBetweenWakingAndTakingLosesNoTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, running := withBackgroundTurnDue()
		defer q.Close()
		if turn := q.choose(time.Now()); turn == nil || turn.Owner != named("background") {
			t.Fatalf("the turn that may start is %+v, want the background one", turn)
		}
		q.Add(named("routine"), snapshot.Routine)
		if turn := q.take(time.Now()); turn != nil {
			t.Fatalf("%s has started, want all to wait for the limit on routine passes", turn.Owner.UID)
		}
		if turn := q.Done(running[0]); turn == nil || turn.Owner != named("routine") {
			t.Fatalf("the next turn is %+v, want the routine one", turn)
		}
		if turn := q.Next(); turn.Owner != named("background") {
			t.Fatalf("the last turn is %+v, want the background one", turn)
		}
	})
}

func TestAddRacesAgainstNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for range 2000 {
			q, _ := withBackgroundTurnDue()
			var adder sync.WaitGroup
			adder.Go(func() { q.Add(named("routine"), snapshot.Routine) })
			// Either may be first. The routine turn starts when the running ones count as hanging.
			first := q.Next()
			second := q.Next()
			adder.Wait()
			q.Close()
			if first.Owner == second.Owner {
				t.Fatalf("%s has started twice", first.Owner.UID)
			}
		}
	})
}

// Each StackSet counts its changes, and each pass notes the count that it saw. When the queue has run dry,
// every change must have been seen.
func TestBusyQueueLosesNoChangeAndSharesNoStackSet(t *testing.T) {
	const workers, stackSets, changesPerUrgency = 10, 16, 5000
	type stackSet struct{ changes, seen, passes atomic.Int32 }

	synctest.Test(t, func(t *testing.T) {
		q := newQueue(workers)
		defer q.Close()
		q.LimitRoutine()
		sets := map[string]*stackSet{}
		for i := range stackSets {
			sets[fmt.Sprint(i)] = &stackSet{}
		}

		var busy atomic.Int32
		work := func(turn *Turn) {
			for ; turn != nil; turn = q.Done(turn) {
				set := sets[string(turn.Owner.UID)]
				if passes, all := set.passes.Add(1), busy.Add(1); passes > 1 || all > workers {
					t.Errorf("%d passes run over %s, and %d in all", passes, turn.Owner.UID, all)
				}
				set.seen.Store(set.changes.Load())
				turn.Postponed = turn.Urgency == snapshot.Changed
				runtime.Gosched()
				set.passes.Add(-1)
				busy.Add(-1)
			}
		}
		go func() {
			for turn := q.Next(); turn != nil; turn = q.Next() {
				go work(turn)
			}
		}()
		for urgency := snapshot.Background; urgency <= snapshot.Edited; urgency++ {
			go func() {
				for i := range changesPerUrgency {
					name := fmt.Sprint(i % stackSets)
					sets[name].changes.Add(1)
					q.Add(named(name), urgency)
					runtime.Gosched()
				}
			}()
		}

		synctest.Wait()
		for name, set := range sets {
			if seen, changes := set.seen.Load(), set.changes.Load(); seen != changes {
				t.Errorf("the last pass over %s saw %d of its %d changes", name, seen, changes)
			}
		}
	})
}
