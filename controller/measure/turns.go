package measure

import (
	"cmp"
	"slices"
)

// turns decides which due task gets a free worker. A measurement cannot be known to hang until it has,
// so each share is bounded by what is left: the more an endpoint or owner holds, the more it must leave.
type turns struct {
	workers, free int
	// suspects counts the running tasks whose endpoints had last timed out.
	suspects int
	// due is in the order of arrival.
	due   []*task
	lanes map[string]*lane
}

// lane is the state of one endpoint.
type lane struct {
	running int
	// timedOut means that its last measurement did.
	timedOut bool
}

// ownerReserve is how many workers an owner leaves free for each that it holds. That keeps it
// to half of an endpoint's share, so that its slow queries leave room for others' on the same server.
const ownerReserve = 3

func newTurns(workers int) turns {
	return turns{workers: workers, free: workers, lanes: map[string]*lane{}}
}

func (q *turns) add(t *task) {
	endpoint := t.request.Endpoint
	if q.lanes[endpoint] == nil {
		q.lanes[endpoint] = &lane{}
	}
	t.lane = q.lanes[endpoint]
	q.due = append(q.due, t)
}

func (q *turns) remove(t *task) {
	q.due = slices.DeleteFunc(q.due, func(other *task) bool { return other == t })
}

// admits reports whether a task's endpoint and owner are within their shares of the workers.
// All endpoints that last timed out share half of them.
func (q *turns) admits(t *task) bool {
	endpointHasRoom := t.lane.running < q.free
	ownerHasRoom := ownerReserve*t.account.running < q.free
	suspectsHaveRoom := q.suspects < max(1, q.workers/2)
	return endpointHasRoom && ownerHasRoom && (!t.lane.timedOut || suspectsHaveRoom)
}

// take gives a worker to the task whose endpoint, and then owner, has the fewest. It returns nil if none may start.
func (q *turns) take() *task {
	var next *task
	for _, t := range q.due {
		if q.admits(t) && (next == nil || holdsFewer(t, next)) {
			next = t
		}
	}
	if next == nil {
		return nil
	}
	q.remove(next)
	next.suspect = next.lane.timedOut
	q.count(next, 1)
	return next
}

func holdsFewer(a, b *task) bool {
	return cmp.Or(cmp.Compare(a.lane.running, b.lane.running), cmp.Compare(a.account.running, b.account.running)) < 0
}

func (q *turns) done(t *task) { q.count(t, -1) }

// count books a worker that a task takes, or with -1 one that it gives back.
func (q *turns) count(t *task, workers int) {
	q.free -= workers
	t.lane.running += workers
	t.account.running += workers
	if t.suspect {
		q.suspects += workers
	}
}
