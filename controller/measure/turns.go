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
	running  int
	timedOut bool
}

// ownerReserve is how many workers an owner leaves free for each that it holds. That keeps it
// to half of an endpoint's share, so that its slow queries leave room for others' on the same server.
const ownerReserve = 3

func newTurns(workers int) turns {
	return turns{workers: workers, free: workers, lanes: map[string]*lane{}}
}

func (q *turns) add(t *task) {
	if t.lane = q.lanes[t.probe.Endpoint]; t.lane == nil {
		t.lane = &lane{}
		q.lanes[t.probe.Endpoint] = t.lane
	}
	q.due = append(q.due, t)
}

func (q *turns) remove(t *task) {
	q.due = slices.DeleteFunc(q.due, func(other *task) bool { return other == t })
}

func (q *turns) admits(t *task) bool {
	return t.lane.running < q.free && ownerReserve*t.account.running < q.free && (!t.lane.timedOut || q.suspects < max(1, q.workers/2))
}

// take gives a worker to the task whose endpoint, and then owner, has the fewest. It returns nil if none may start.
func (q *turns) take() (next *task) {
	for _, t := range q.due {
		if q.admits(t) && (next == nil || cmp.Or(t.lane.running-next.lane.running, t.account.running-next.account.running) < 0) {
			next = t
		}
	}
	if next != nil {
		q.remove(next)
		next.suspect = next.lane.timedOut
		q.count(next, 1)
	}
	return next
}

func (q *turns) done(t *task) { q.count(t, -1) }

func (q *turns) count(t *task, workers int) {
	q.free -= workers
	t.lane.running += workers
	t.account.running += workers
	if t.suspect {
		q.suspects += workers
	}
}
