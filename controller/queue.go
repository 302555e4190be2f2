package controller

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/util/workqueue"

	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/model"
)

// queue is client-go's work queue, which holds a StackSet once and hands it to one worker at a time,
// with an order of its own: the more urgent first. The choice is made only when a worker is free.
type queue struct {
	work  workqueue.TypedDelayingInterface[model.Owner]
	lanes *lanes
	// taking makes one step of seeing a turn and taking it.
	taking sync.Mutex
}

func newQueue(workers int, depth prometheus.Gauge) *queue {
	order := &lanes{tickets: map[model.Owner]*ticket{}, depth: depth, free: workers, freeForAny: workers, freeForRoutine: workers}
	order.moved.L = &order.mutex
	if workers >= leastToReserve {
		order.freeForAny--
	}
	plain := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[model.Owner]{Queue: order})
	return &queue{lanes: order, work: workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[model.Owner]{Queue: plain})}
}

// limitRoutine keeps routine passes to a third of the workers. More would not create a thousand StackSets
// sooner, under the rate limit, but would crowd the API server that a switch has to pass. Call it before the first turn.
func (q *queue) limitRoutine() { q.lanes.freeForRoutine = max(leastRoutine, q.lanes.free/3) }

const leastRoutine = 3

func (q *queue) add(owner model.Owner, urgency snapshot.Urgency) {
	q.lanes.raise(owner, urgency)
	q.work.Add(owner)
}

func (q *queue) addAfter(owner model.Owner, wait time.Duration) { q.work.AddAfter(owner, wait) }

// get blocks until a StackSet is due and a worker is free for it. It returns nil after shutDown. Only the dispatcher calls it.
func (q *queue) get() *ticket {
	for q.lanes.awaitTurn() {
		if t := q.take(); t != nil {
			return t
		}
	}
	return nil
}

// done ends a turn, and returns the next for the same worker if one is due. A new goroutine,
// with a stack to grow and a thread to wake, would add much to a pass at rest.
func (q *queue) done(t *ticket) *ticket {
	q.work.Done(t.owner)
	if t.postponed {
		q.add(t.owner, snapshot.Spare)
	}
	q.lanes.release(t)
	next := q.take()
	if q.lanes.hasTurn() {
		q.lanes.moved.Signal()
	}
	return next
}

func (q *queue) take() *ticket {
	q.taking.Lock()
	defer q.taking.Unlock()
	if !q.lanes.hasTurn() {
		return nil
	}
	q.work.Get()
	return q.lanes.popped
}

func (q *queue) shutDown() {
	q.work.ShutDown()
	q.lanes.close()
}

// stalledFor returns how long StackSets have been waiting with none getting a worker.
func (q *queue) stalledFor() time.Duration {
	q.lanes.mutex.Lock()
	defer q.lanes.mutex.Unlock()
	if q.lanes.waiting == 0 {
		return 0
	}
	return time.Since(q.lanes.movedAt)
}
