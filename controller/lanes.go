package controller

import (
	"container/list"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/model"
)

const (
	// fairShare is how often the longest wait is served whatever its urgency, so that changes cannot starve the tick.
	fairShare = 8
	// leastToReserve is the number of workers from which one is kept for edits. A pass that makes
	// a Stack takes ten writes, and under the rate limit a switch could wait a second for one to end.
	leastToReserve = 4
	// routineLease is how long a routine pass counts against their limit, so that a few which hang hold up no others.
	routineLease = 2 * time.Second
)

// lanes implements workqueue.Queue with one lane for each urgency.
type lanes struct {
	mutex   sync.Mutex
	lanes   [snapshot.Edited + 1]list.List
	tickets map[model.Owner]*ticket
	waiting int
	depth   prometheus.Gauge

	// free counts the idle workers, and freeForAny how many more may take what is not an edit.
	free, freeForAny int
	// freeForRoutine is how many more routine passes may start.
	freeForRoutine int
	// running counts the passes under way, by urgency.
	running [snapshot.Edited + 1]int
	// moved wakes the dispatcher.
	moved  sync.Cond
	closed bool

	pops   int
	popped *ticket
	// movedAt is the later of the last pop and the start of the present wait.
	movedAt time.Time
}

// ticket is a StackSet's claim on a worker. It has no place while the StackSet is still being worked on.
type ticket struct {
	owner   model.Owner
	urgency snapshot.Urgency
	since   time.Time
	place   *list.Element
	// postponed is set by a pass that has left work for a spare turn.
	postponed bool
	// lease runs while a routine pass counts against their limit.
	lease *time.Timer
}

func (l *lanes) ticketOf(owner model.Owner, urgency snapshot.Urgency) *ticket {
	t := l.tickets[owner]
	if t == nil {
		t = &ticket{owner: owner, urgency: urgency, since: time.Now()}
		l.tickets[owner] = t
	}
	return t
}

func (l *lanes) raise(owner model.Owner, urgency snapshot.Urgency) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.promote(l.ticketOf(owner, urgency), urgency)
}

func (l *lanes) promote(t *ticket, urgency snapshot.Urgency) {
	if urgency <= t.urgency {
		return
	}
	if t.place != nil {
		l.lanes[t.urgency].Remove(t.place)
		t.place = l.lanes[urgency].PushBack(t)
		l.moved.Signal()
	}
	t.urgency, t.since = urgency, time.Now()
}

// Touch is told of a StackSet that is asked for again while it waits. If it is still spare, raise has not seen it, so a deadline has come.
func (l *lanes) Touch(owner model.Owner) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if t := l.tickets[owner]; t.urgency == snapshot.Spare {
		l.promote(t, snapshot.Changed)
	}
}

// Push gives a StackSet without a ticket, whose deadline has come, the urgency of a change.
func (l *lanes) Push(owner model.Owner) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	t := l.ticketOf(owner, snapshot.Changed)
	t.place = l.lanes[t.urgency].PushBack(t)
	if l.waiting++; l.waiting == 1 {
		l.movedAt = time.Now()
	}
	l.depth.Inc()
	l.moved.Signal()
}

func (l *lanes) Len() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.waiting
}

// hasTurn reports whether Pop has something to give. That stays so until Pop, as only Pop takes tickets and workers.
func (l *lanes) hasTurn() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return !l.closed && l.free > 0 && l.next() != nil
}

// awaitTurn blocks until hasTurn holds, or reports that the queue is closed.
func (l *lanes) awaitTurn() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for !l.closed && (l.free == 0 || l.next() == nil) {
		l.moved.Wait()
	}
	return !l.closed
}

func (l *lanes) next() (next *ticket) {
	byAge := (l.pops+1)%fairShare == 0
	for urgency := snapshot.Routine; urgency <= snapshot.Edited; urgency++ {
		if t := l.front(urgency); t != nil && (next == nil || !byAge || t.since.Before(next.since)) {
			next = t
		}
	}
	if l.waiting == l.lanes[snapshot.Spare].Len() && l.running[snapshot.Spare]+l.running[snapshot.Edited] == 0 {
		return l.front(snapshot.Spare)
	}
	return next
}

// front returns the first ticket of a lane, if a free worker may take it.
func (l *lanes) front(urgency snapshot.Urgency) *ticket {
	first := l.lanes[urgency].Front()
	if first == nil || l.freeForAny == 0 && urgency != snapshot.Edited || l.freeForRoutine == 0 && urgency == snapshot.Routine {
		return nil
	}
	t, _ := first.Value.(*ticket)
	return t
}

func (l *lanes) Pop() model.Owner {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	t := l.next()
	l.lanes[t.urgency].Remove(t.place)
	delete(l.tickets, t.owner)
	l.waiting--
	l.depth.Dec()
	l.countFree(t, -1)
	if t.urgency == snapshot.Routine {
		l.freeForRoutine--
		t.lease = time.AfterFunc(routineLease, l.endLease)
	}
	l.pops, l.popped, l.movedAt = l.pops+1, t, time.Now()
	return t.owner
}

func (l *lanes) release(t *ticket) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.countFree(t, 1)
	if t.lease != nil && t.lease.Stop() {
		l.freeForRoutine++
	}
}

func (l *lanes) endLease() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.freeForRoutine++
	l.moved.Signal()
}

func (l *lanes) countFree(t *ticket, change int) {
	l.running[t.urgency] -= change
	if l.free += change; t.urgency != snapshot.Edited {
		l.freeForAny += change
	}
}

func (l *lanes) close() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.closed = true
	l.moved.Signal()
}
