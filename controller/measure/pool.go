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
	Measure func(ctx context.Context, namespace string, probe *model.Probe) model.Reading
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

// account is what the pool holds for one owner.
type account struct {
	owner model.Owner
	tasks map[model.ProbeID]*task
	// running includes cancelled tasks that have not returned yet.
	running int
	unseen  bool
}

// task is one measurement. It waits for its timer, then for its turn, runs, and ends with a reading.
type task struct {
	account *account
	probe   model.Probe
	timer   *time.Timer
	// cancel is set once the task has started, and its probe no longer changes.
	cancel  context.CancelFunc
	reading *model.Reading
	// lane is set once the task is due, and suspect once it has started.
	lane    *lane
	suspect bool
}

// NewPool returns a pool that has nothing to do. Close it.
func NewPool(config PoolConfig) *Pool {
	return &Pool{config: config, owners: map[model.Owner]*account{}, turns: newTurns(config.Workers)}
}

// Want replaces all that an owner wants. Whatever else it had is cancelled and forgotten, but for the started
// measurements that keep reports, if that is not nil. A probe that has not started takes its newest form.
func (p *Pool) Want(owner model.Owner, probes []model.Probe, keep func(model.ProbeID) bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	a := p.owners[owner]
	if p.closed || a == nil && len(probes) == 0 {
		return
	}
	if a == nil {
		a = &account{owner: owner, tasks: map[model.ProbeID]*task{}}
		p.owners[owner] = a
	}
	wanted := make(map[model.ProbeID]bool, len(probes))
	for _, probe := range probes {
		wanted[probe.ID] = true
		p.schedule(a, probe)
	}
	for id, t := range a.tasks {
		if !wanted[id] && (t.cancel == nil || keep == nil || !keep(id)) {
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
func (p *Pool) Readings(owner model.Owner) (readings []model.Reading) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	a := p.owners[owner]
	if a == nil {
		return nil
	}
	a.unseen = false
	for _, t := range a.tasks {
		if t.reading != nil {
			readings = append(readings, *t.reading)
		}
	}
	slices.SortFunc(readings, func(a, b model.Reading) int {
		return cmp.Or(cmp.Compare(a.ID.Experiment, b.ID.Experiment), cmp.Compare(a.ID.Metric, b.ID.Metric), cmp.Compare(a.ID.Taken, b.ID.Taken))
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

func (p *Pool) schedule(a *account, probe model.Probe) {
	if t := a.tasks[probe.ID]; t != nil {
		if t.cancel != nil {
			return
		}
		// A task that is due keeps its place in line.
		if stillDue := t.lane != nil && !probe.NotBefore.After(time.Now()); t.probe.Endpoint == probe.Endpoint && (stillDue || t.probe.NotBefore.Equal(probe.NotBefore)) {
			t.probe = probe
			return
		}
		p.drop(t)
	}
	t := &task{account: a, probe: probe}
	a.tasks[probe.ID] = t
	t.timer = time.AfterFunc(time.Until(probe.NotBefore), func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if t.wanted() {
			p.turns.add(t)
			p.startDue()
		}
	})
}

// wanted is false for a task that was dropped, which its timer or its measurement may learn too late.
func (t *task) wanted() bool { return t.account.tasks[t.probe.ID] == t }

func (p *Pool) drop(t *task) {
	delete(t.account.tasks, t.probe.ID)
	t.timer.Stop()
	if t.cancel != nil {
		t.cancel()
	} else if t.lane != nil {
		p.turns.remove(t)
	}
}

func (p *Pool) startDue() {
	for t := p.turns.take(); t != nil; t = p.turns.take() {
		var ctx context.Context
		ctx, t.cancel = context.WithCancel(context.Background())
		p.running.Go(func() { p.run(ctx, t) })
	}
}

func (p *Pool) run(ctx context.Context, t *task) {
	began := time.Now()
	observed := p.config.Metrics.Measuring(&t.probe, began)
	reading := p.measure(ctx, t, began)
	observed(&reading, ctx.Err() != nil)

	p.mutex.Lock()
	t.cancel()
	wanted := t.wanted()
	if wanted {
		t.reading, t.account.unseen = &reading, true
		t.lane.timedOut = reading.Error != "" && time.Since(began) >= cmp.Or(t.probe.Timeout, defaultTimeout)
	}
	p.turns.done(t)
	p.startDue()
	p.mutex.Unlock()
	if wanted {
		p.config.Arrived(t.account.owner)
	}
}

func (p *Pool) measure(ctx context.Context, t *task, began time.Time) (reading model.Reading) {
	defer func() {
		if cause := recover(); cause != nil {
			p.config.Metrics.Panics.Inc()
			p.config.Log.WithField("stack", string(debug.Stack())).Errorf("recovered from a panic while measuring: %v", cause)
			reading = model.Reading{ID: t.probe.ID, At: began, Error: "the measurement panicked: see the controller's log"}
		}
	}()
	return p.config.Measure(ctx, t.account.owner.Namespace, &t.probe)
}
