package queue

import (
	"slices"
	"time"

	"github.com/stackshift-io/stackshift/controller/snapshot"
)

const (
	// oldestFirstEvery is how often the turn that has waited longest is served whatever its urgency,
	// so that a stream of changes cannot starve the tick.
	oldestFirstEvery = 8
	// minWorkersToReserve is the number of workers from which one is kept for edits. A pass that makes
	// a Stack takes ten writes, and under the rate limit a switch could wait a second for one to end.
	minWorkersToReserve = 4
	// minRoutineLimit is the least to which LimitRoutine lowers the number of routine passes.
	minRoutineLimit = 3
	// hangsAfter is how long a routine pass counts against their limit, so that a few which hang hold up no others.
	hangsAfter = 2 * time.Second
)

// LimitRoutine keeps routine passes to a third of the workers. More would create
// a thousand StackSets little sooner, but they would crowd the API server that a switch has to pass.
func (q *Queue) LimitRoutine() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.routineLimit = max(minRoutineLimit, q.workers/3)
}

// choose returns the turn that should start now, or nil if none may.
func (q *Queue) choose(now time.Time) *Turn {
	if q.closed || len(q.running) == q.workers {
		return nil
	}
	if q.waitingCount() == q.waiting[snapshot.Background].Len() {
		return q.firstThatMayStart(snapshot.Background, now)
	}
	oldestFirst := (q.started+1)%oldestFirstEvery == 0
	var chosen *Turn
	for urgency := snapshot.Routine; urgency <= snapshot.Edited; urgency++ {
		turn := q.firstThatMayStart(urgency, now)
		if turn == nil {
			continue
		}
		if chosen == nil || !oldestFirst || turn.QueuedAt.Before(chosen.QueuedAt) {
			chosen = turn
		}
	}
	return chosen
}

// firstThatMayStart returns the first waiting turn of an urgency, if a free worker may take it.
func (q *Queue) firstThatMayStart(urgency snapshot.Urgency, now time.Time) *Turn {
	first := q.waiting[urgency].Front()
	if first == nil || !q.hasRoomFor(urgency, now) {
		return nil
	}
	turn, _ := first.Value.(*Turn)
	return turn
}

// hasRoomFor reports whether the running passes leave room for one more of an urgency, given that a worker is free.
func (q *Queue) hasRoomFor(urgency snapshot.Urgency, now time.Time) bool {
	switch {
	case urgency == snapshot.Edited:
		return true
	case q.onlyReservedWorkerIsFree():
		return false
	case urgency == snapshot.Routine:
		return q.routineCount(now) < q.routineLimit
	case urgency == snapshot.Background:
		return q.runningCount(snapshot.Background) == 0 && q.runningCount(snapshot.Edited) == 0
	}
	return true
}

// onlyReservedWorkerIsFree reports whether passes other than edits have all the workers that they may have.
func (q *Queue) onlyReservedWorkerIsFree() bool {
	others := len(q.running) - q.runningCount(snapshot.Edited)
	return q.workers >= minWorkersToReserve && others >= q.workers-1
}

func (q *Queue) runningCount(urgency snapshot.Urgency) int {
	count := 0
	for _, turn := range q.running {
		if turn.Urgency == urgency {
			count++
		}
	}
	return count
}

// routineCount returns how many running passes count against routineLimit.
func (q *Queue) routineCount(now time.Time) int {
	count := 0
	for _, turn := range q.running {
		if turn.countsAsRoutine(now) {
			count++
		}
	}
	return count
}

func (t *Turn) countsAsRoutine(now time.Time) bool {
	return t.Urgency == snapshot.Routine && now.Sub(t.startedAt) < hangsAfter
}

// watchForHangs makes sure that the queue looks again when a routine pass starts to count as hanging, if a routine
// turn is waiting for that. It is the one way in which time alone makes room. One timer serves all passes: it is
// set for the oldest, so it can be early for those that start later, but never late.
func (q *Queue) watchForHangs(now time.Time) {
	if q.closed || q.hangTimer != nil || q.waiting[snapshot.Routine].Len() == 0 {
		return
	}
	// The running turns are in the order of their start.
	oldest := slices.IndexFunc(q.running, func(turn *Turn) bool { return turn.countsAsRoutine(now) })
	if oldest < 0 {
		return
	}
	hangsAt := q.running[oldest].startedAt.Add(hangsAfter)
	q.hangTimer = time.AfterFunc(hangsAt.Sub(now), func() {
		q.mutex.Lock()
		defer q.mutex.Unlock()
		q.hangTimer = nil
		q.wakeNext()
	})
}
