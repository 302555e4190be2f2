// Package queue decides which StackSet gets the next free worker. It holds each StackSet once, hands it to one worker
// at a time, and serves the more urgent first. The choice is made only when a worker is free, so an edit can still
// overtake everything that has not started. order.go has the rules of that choice.
package queue

import (
	"container/list"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/model"
)

// Turn is one pass over a StackSet or a free-standing experiment, from when it is asked for until it is done.
type Turn struct {
	Owner model.Owner
	// Urgency is the highest at which the pass was asked for.
	Urgency snapshot.Urgency
	// QueuedAt is when the pass was first asked for at that urgency.
	QueuedAt time.Time
	// Postponed is set by a worker that has left work undone. Done then asks for a background pass.
	Postponed bool
	// Unserved is set by a worker that had no view to plan from. If the turn was an edit's, so is the owner's next.
	Unserved bool

	// position is the turn's place among the waiting ones. It is nil while an earlier turn of the owner is running.
	position  *list.Element
	startedAt time.Time
}

// Queue hands out turns. All its methods may be called from any goroutine, but only one may be in Next at a time.
type Queue struct {
	workers int
	depth   prometheus.Gauge

	// mutex guards all that follows. A turn is chosen and removed under one hold of it,
	// because any Add in between could make the choice wrong.
	mutex sync.Mutex
	// turnAvailable wakes Next.
	turnAvailable *sync.Cond
	closed        bool

	// pending has the turns that have not started. Each is also in waiting, unless its owner has a running turn.
	pending map[model.Owner]*Turn
	// waiting has, for each urgency, the turns that lack only a worker, in order of arrival.
	waiting [snapshot.Edited + 1]list.List
	running []*Turn
	// deadlines has the earliest time for which AddAfter has asked, for each owner.
	deadlines map[model.Owner]*deadline
	// owed has the owners whose edit went unserved, and that have no pending turn.
	owed map[model.Owner]struct{}

	// routineLimit is how many routine passes may run at once, not counting those that hang.
	routineLimit int
	// hangTimer is set while a routine turn waits for a running one to count as hanging.
	hangTimer *time.Timer
	// started counts the turns that have got a worker.
	started int
	// progressAt is when a turn last started, or when the queue stopped being empty if that is later.
	progressAt time.Time
}

type deadline struct {
	at    time.Time
	timer *time.Timer
}

// New returns an empty queue for that many workers. It keeps depth at the number of turns that wait for a worker.
func New(workers int, depth prometheus.Gauge) *Queue {
	q := &Queue{
		workers:      workers,
		depth:        depth,
		pending:      map[model.Owner]*Turn{},
		deadlines:    map[model.Owner]*deadline{},
		owed:         map[model.Owner]struct{}{},
		routineLimit: workers,
	}
	q.turnAvailable = sync.NewCond(&q.mutex)
	return q
}

// Add asks for a pass. If one is pending already, it is raised to this urgency, and never lowered.
func (q *Queue) Add(owner model.Owner, urgency snapshot.Urgency) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.add(owner, urgency)
	q.wakeNext()
}

// AddAfter asks for a pass when some time has gone by. Only the earliest deadline of an owner is kept,
// since the pass that it brings names the next one.
func (q *Queue) AddAfter(owner model.Owner, wait time.Duration) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.closed {
		return
	}
	if wait <= 0 {
		q.addDue(owner)
		return
	}
	next := &deadline{at: time.Now().Add(wait)}
	if known := q.deadlines[owner]; known != nil {
		if !next.at.Before(known.at) {
			return
		}
		known.timer.Stop()
	}
	q.deadlines[owner] = next
	next.timer = time.AfterFunc(wait, func() {
		q.mutex.Lock()
		defer q.mutex.Unlock()
		if q.deadlines[owner] == next {
			delete(q.deadlines, owner)
			q.addDue(owner)
		}
	})
}

// Forget drops the deadline of an owner that is gone.
func (q *Queue) Forget(owner model.Owner) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if known := q.deadlines[owner]; known != nil {
		known.timer.Stop()
		delete(q.deadlines, owner)
	}
}

// Next blocks until a turn may start, and starts it. It returns nil once the queue is closed.
func (q *Queue) Next() *Turn {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for !q.closed {
		now := time.Now()
		if turn := q.take(now); turn != nil {
			return turn
		}
		q.watchForHangs(now)
		q.turnAvailable.Wait()
	}
	return nil
}

// Done ends a turn. If another may start, Done starts it and returns it for the same worker. A new goroutine,
// with a stack to grow and a thread to wake, would slow the start of a large fleet.
func (q *Queue) Done(turn *Turn) *Turn {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.running = slices.DeleteFunc(q.running, func(other *Turn) bool { return other == turn })
	if turn.Unserved && turn.Urgency == snapshot.Edited {
		q.passOnUrgency(turn.Owner)
	}
	if again := q.pending[turn.Owner]; again != nil {
		q.enqueue(again)
	}
	if turn.Postponed {
		q.add(turn.Owner, snapshot.Background)
	}
	next := q.take(time.Now())
	q.wakeNext()
	return next
}

// EditWaits reports whether a pass has been asked for at the highest urgency, and has yet to start.
func (q *Queue) EditWaits(owner model.Owner) bool {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	turn := q.pending[owner]
	return turn != nil && turn.Urgency == snapshot.Edited
}

// Close ends Next and drops all deadlines. No turn starts afterwards.
func (q *Queue) Close() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.closed = true
	for _, deadline := range q.deadlines {
		deadline.timer.Stop()
	}
	clear(q.deadlines)
	if q.hangTimer != nil {
		q.hangTimer.Stop()
	}
	q.turnAvailable.Signal()
}

// StalledFor returns how long turns have been waiting with none of them getting a worker.
func (q *Queue) StalledFor() time.Duration {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.waitingCount() == 0 {
		return 0
	}
	return time.Since(q.progressAt)
}

// The methods below, and the unexported ones in order.go, are called with the mutex held.

func (q *Queue) add(owner model.Owner, urgency snapshot.Urgency) {
	if q.closed {
		return
	}
	if turn := q.pending[owner]; turn != nil {
		q.raise(turn, urgency)
		return
	}
	if _, isOwed := q.owed[owner]; isOwed {
		delete(q.owed, owner)
		urgency = snapshot.Edited
	}
	turn := &Turn{Owner: owner, Urgency: urgency, QueuedAt: time.Now()}
	q.pending[owner] = turn
	if !slices.ContainsFunc(q.running, func(other *Turn) bool { return other.Owner == owner }) {
		q.enqueue(turn)
	}
}

// passOnUrgency makes an owner's next turn an edit's. It asks for none, as the change that brings the view will.
func (q *Queue) passOnUrgency(owner model.Owner) {
	if turn := q.pending[owner]; turn != nil {
		q.raise(turn, snapshot.Edited)
	} else {
		q.owed[owner] = struct{}{}
	}
}

// addDue asks for the pass of a deadline that has come, which is as urgent as a change. A pending turn serves
// the deadline as it is, unless it is a background one, which might wait for ever.
func (q *Queue) addDue(owner model.Owner) {
	if turn := q.pending[owner]; turn == nil || turn.Urgency == snapshot.Background {
		q.add(owner, snapshot.Changed)
		q.wakeNext()
	}
}

// raise moves a pending turn behind the others of a higher urgency.
func (q *Queue) raise(turn *Turn, urgency snapshot.Urgency) {
	if urgency <= turn.Urgency {
		return
	}
	if turn.position != nil {
		q.waiting[turn.Urgency].Remove(turn.position)
		turn.position = q.waiting[urgency].PushBack(turn)
	}
	turn.Urgency = urgency
	turn.QueuedAt = time.Now()
}

// enqueue lets a pending turn wait for a worker.
func (q *Queue) enqueue(turn *Turn) {
	if q.waitingCount() == 0 {
		q.progressAt = time.Now()
	}
	turn.position = q.waiting[turn.Urgency].PushBack(turn)
	q.depth.Inc()
}

// take starts the turn that the rules choose, and returns nil if they choose none.
func (q *Queue) take(now time.Time) *Turn {
	turn := q.choose(now)
	if turn == nil {
		return nil
	}
	q.waiting[turn.Urgency].Remove(turn.position)
	delete(q.pending, turn.Owner)
	q.depth.Dec()

	turn.startedAt = now
	q.running = append(q.running, turn)
	q.started++
	q.progressAt = now
	return turn
}

// wakeNext follows every change that could let a turn start.
func (q *Queue) wakeNext() {
	now := time.Now()
	if q.choose(now) != nil {
		q.turnAvailable.Signal()
	} else {
		q.watchForHangs(now)
	}
}

func (q *Queue) waitingCount() int {
	count := 0
	for urgency := range q.waiting {
		count += q.waiting[urgency].Len()
	}
	return count
}
