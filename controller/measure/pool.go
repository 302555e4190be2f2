// Package measure takes the measurements that plans ask for, off the loop: each at its time, each once,
// and with the workers shared so that no slow endpoint or greedy owner holds up the others.
package measure

import (
	"cmp"
	"context"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/stackshift-io/stackshift/controller/metrics"
	"github.com/stackshift-io/stackshift/core/model"
)

// PoolConfig is what a pool is made from.
type PoolConfig struct {
	// Measure must return soon after its context ends.
	Measure func(ctx context.Context, namespace string, request *model.MeasurementRequest) model.Reading
	Workers int
	// Arrived is told that an owner has a new reading. It must not block.
	Arrived func(model.Owner)
	Metrics *metrics.Metrics
	Log     logrus.FieldLogger
}

// Pool takes the measurements that owners want, each once, and holds the readings for as long as they are wanted.
type Pool struct {
	config  PoolConfig
	running sync.WaitGroup

	mutex  sync.Mutex
	owners map[model.Owner]*account
	turns  turns
	closed bool
}

// NewPool returns a pool that has nothing to do. Close it.
func NewPool(config PoolConfig) *Pool {
	return &Pool{config: config, owners: map[model.Owner]*account{}, turns: newTurns(config.Workers)}
}

// Want replaces all that an owner wants. Whatever else it had is cancelled and forgotten, but for the started
// measurements that keep reports, if that is not nil. A request that has not started takes its newest form.
func (p *Pool) Want(owner model.Owner, requests []model.MeasurementRequest, keep func(model.MeasurementID) bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	a := p.owners[owner]
	nothingToChange := a == nil && len(requests) == 0
	if p.closed || nothingToChange {
		return
	}
	if a == nil {
		a = &account{owner: owner, tasks: map[model.MeasurementID]*task{}}
		p.owners[owner] = a
	}
	wanted := make(map[model.MeasurementID]bool, len(requests))
	for _, request := range requests {
		wanted[request.ID] = true
		p.schedule(a, request)
	}
	for id, t := range a.tasks {
		kept := t.started() && keep != nil && keep(id)
		if !wanted[id] && !kept {
			p.drop(t)
		}
	}
	if len(a.tasks) == 0 {
		delete(p.owners, owner)
	}
}

// Forget cancels and forgets all of an owner.
func (p *Pool) Forget(owner model.Owner) { p.Want(owner, nil, nil) }

// Readings returns those of an owner, in the order of their IDs.
func (p *Pool) Readings(owner model.Owner) []model.Reading {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	a := p.owners[owner]
	if a == nil {
		return nil
	}
	a.unseen = false
	var readings []model.Reading
	for _, t := range a.tasks {
		if t.reading != nil {
			readings = append(readings, *t.reading)
		}
	}
	slices.SortFunc(readings, func(a, b model.Reading) int {
		return cmp.Or(
			cmp.Compare(a.ID.Experiment, b.ID.Experiment),
			cmp.Compare(a.ID.Metric, b.ID.Metric),
			cmp.Compare(a.ID.Taken, b.ID.Taken),
		)
	})
	return readings
}

// Unseen reports whether a reading has arrived since the owner's were last taken.
func (p *Pool) Unseen(owner model.Owner) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	a := p.owners[owner]
	return a != nil && a.unseen
}

// Close cancels everything, and waits for the measurements in flight to return.
func (p *Pool) Close() {
	p.mutex.Lock()
	p.closed = true
	for _, a := range p.owners {
		for _, t := range a.tasks {
			p.drop(t)
		}
	}
	clear(p.owners)
	p.mutex.Unlock()
	p.running.Wait()
}

// schedule makes sure that a task exists for a request.
func (p *Pool) schedule(a *account, request model.MeasurementRequest) {
	old := a.tasks[request.ID]
	t := &task{account: a, request: request}
	switch {
	case old == nil:
	case old.started():
		return
	case old.keepsPlaceFor(&request):
		old.request = request
		return
	default:
		p.drop(old)
	}
	p.add(t)
}

// add makes a task the one for its measurement, and lets it wait for its time.
func (p *Pool) add(t *task) {
	t.account.tasks[t.request.ID] = t
	t.timer = time.AfterFunc(time.Until(t.request.NotBefore), func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if t.wanted() {
			p.turns.add(t)
			p.startDue()
		}
	})
}

func (p *Pool) drop(t *task) {
	delete(t.account.tasks, t.request.ID)
	t.timer.Stop()
	if t.started() {
		t.cancel()
	} else if t.due() {
		p.turns.remove(t)
	}
}

func (p *Pool) startDue() {
	for t := p.turns.take(); t != nil; t = p.turns.take() {
		ctx, cancel := context.WithCancel(context.Background())
		t.cancel = cancel
		p.running.Go(func() { p.run(ctx, t) })
	}
}

func (p *Pool) run(ctx context.Context, t *task) {
	began := time.Now()
	recordEnd := p.config.Metrics.Measuring(&t.request, began)
	reading := p.measure(ctx, t, began)
	recordEnd(&reading, ctx.Err() != nil)

	p.mutex.Lock()
	t.cancel()
	wanted := t.wanted()
	if wanted {
		t.reading = &reading
		t.account.unseen = true
		t.lane.timedOut = reading.Error != "" && time.Since(began) >= t.request.TimeLimit()
	}
	p.turns.done(t)
	p.startDue()
	p.mutex.Unlock()
	if wanted {
		p.config.Arrived(t.account.owner)
	}
}

// measure turns a panic into an error, since a provider's decoding runs on whatever a server has sent.
func (p *Pool) measure(ctx context.Context, t *task, began time.Time) (reading model.Reading) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		p.config.Metrics.Panics.Inc()
		log := p.config.Log.WithField("stack", string(debug.Stack()))
		log.Errorf("recovered from a panic while measuring: %v", cause)
		const message = "the measurement panicked: see the controller's log"
		reading = model.Reading{ID: t.request.ID, At: began, Error: message}
	}()
	return p.config.Measure(ctx, t.account.owner.Namespace, &t.request)
}
