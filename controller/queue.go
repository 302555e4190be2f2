package controller

import (
	"container/list"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/util/workqueue"

	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/world"
)

// queue is client-go's work queue, which holds a StackSet once and hands it to one worker
// at a time, with an order of its own: the more urgent first.
type queue struct {
	work  workqueue.TypedDelayingInterface[world.Owner]
	lanes *lanes
}

func newQueue(depth prometheus.Gauge) *queue {
	order := &lanes{tickets: map[world.Owner]*ticket{}, depth: depth}
	plain := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[world.Owner]{Queue: order})
	return &queue{lanes: order, work: workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[world.Owner]{Queue: plain})}
}

func (q *queue) add(owner world.Owner, urgency snapshot.Urgency) {
	q.lanes.raise(owner, urgency)
	q.work.Add(owner)
}

func (q *queue) addAfter(owner world.Owner, wait time.Duration) { q.work.AddAfter(owner, wait) }

// get blocks until a StackSet is due, and returns since when it has been. Only the dispatcher calls it.
func (q *queue) get() (owner world.Owner, queuedAt time.Time, open bool) {
	owner, closed := q.work.Get()
	return owner, q.lanes.poppedAt, !closed
}

func (q *queue) done(owner world.Owner) { q.work.Done(owner) }

func (q *queue) shutDown() { q.work.ShutDown() }

// fairShare is how often the longest wait is served whatever its urgency, so that changes cannot starve the tick.
const fairShare = 8

// lanes implements workqueue.Queue with one lane for each urgency.
type lanes struct {
	mutex   sync.Mutex
	lanes   [snapshot.Edited + 1]list.List
	tickets map[world.Owner]*ticket
	depth   prometheus.Gauge

	pops     int
	poppedAt time.Time
}

// ticket is a StackSet's claim on a worker. It has no place while the StackSet is still being worked on.
type ticket struct {
	owner   world.Owner
	urgency snapshot.Urgency
	since   time.Time
	place   *list.Element
}

func (l *lanes) ticketOf(owner world.Owner, urgency snapshot.Urgency) *ticket {
	t := l.tickets[owner]
	if t == nil {
		t = &ticket{owner: owner, urgency: urgency, since: time.Now()}
		l.tickets[owner] = t
	}
	return t
}

func (l *lanes) raise(owner world.Owner, urgency snapshot.Urgency) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if t := l.ticketOf(owner, urgency); urgency > t.urgency {
		if t.place != nil {
			l.lanes[t.urgency].Remove(t.place)
			t.place = l.lanes[urgency].PushBack(t)
		}
		t.urgency, t.since = urgency, time.Now()
	}
}

// Touch has nothing to do, as raise has moved the ticket.
func (*lanes) Touch(world.Owner) {}

// Push gives a StackSet without a ticket, whose deadline has come, the urgency of a change.
func (l *lanes) Push(owner world.Owner) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	t := l.ticketOf(owner, snapshot.Changed)
	t.place = l.lanes[t.urgency].PushBack(t)
	l.depth.Inc()
}

func (l *lanes) Len() (length int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for i := range l.lanes {
		length += l.lanes[i].Len()
	}
	return length
}

func (l *lanes) Pop() world.Owner {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.pops++
	var next *ticket
	for i := range l.lanes {
		if front := l.lanes[i].Front(); front != nil {
			if t, _ := front.Value.(*ticket); next == nil || l.pops%fairShare != 0 || t.since.Before(next.since) {
				next = t
			}
		}
	}
	l.lanes[next.urgency].Remove(next.place)
	delete(l.tickets, next.owner)
	l.depth.Dec()
	l.poppedAt = next.since
	return next.owner
}
