// Package controller is the loop. A ticker takes the whole world from a source, changes and
// deadlines bring single StackSets forward, and a bounded group of workers plans and applies them.
package controller

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"
	"golang.org/x/sync/errgroup"

	"github.com/stackshift-io/stackshift/controller/apply"
	"github.com/stackshift-io/stackshift/controller/kube"
	"github.com/stackshift-io/stackshift/controller/measure"
	"github.com/stackshift-io/stackshift/controller/metrics"
	"github.com/stackshift-io/stackshift/controller/queue"
	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// SourceMode is how the cluster is read.
type SourceMode string

// The modes. SourceAuto watches if the role allows it, and lists otherwise.
const (
	SourceAuto  SourceMode = "auto"
	SourceWatch SourceMode = "watch"
	SourceList  SourceMode = "list"
)

// Cluster is the API server.
type Cluster interface {
	snapshot.Reader
	apply.API
}

// Config is what a controller is made from.
type Config struct {
	Cluster Cluster
	Options *model.Options
	// Namespace is empty for all.
	Namespace string
	Source    SourceMode
	Interval  time.Duration
	Workers   int

	// Endpoints are those of Options, with their addresses and credentials.
	Endpoints       measure.Endpoints
	AnalysisWorkers int

	// SendEvent must not block.
	SendEvent func(change.Event)
	Metrics   *metrics.Metrics
	Log       *logrus.Logger
}

func (c *Config) scope() snapshot.Scope {
	return snapshot.Scope{Reader: c.Cluster, Options: c.Options, Kinds: kube.Kinds(c.Options), Namespace: c.Namespace, Now: time.Now, Log: c.Log}
}

// Controller runs the loop.
type Controller struct {
	Config
	queue  *queue.Queue
	pool   *measure.Pool
	source snapshot.Source
	// watched is the source if that is a watched one.
	watched atomic.Pointer[snapshot.Watched]
	// early brings the next tick forward.
	early chan struct{}
	// slowSlots keeps StackSets whose writes hang to half of the workers.
	slowSlots chan struct{}

	readError atomic.Pointer[error]

	mutex  sync.Mutex
	owners map[model.Owner]*ownerState
}

// New returns a controller that has not started.
func New(config Config) *Controller {
	c := &Controller{
		Config:    config,
		queue:     queue.New(config.Workers, config.Metrics.QueueDepth),
		early:     make(chan struct{}, 1),
		slowSlots: make(chan struct{}, max(1, config.Workers/2)),
		owners:    map[model.Owner]*ownerState{},
	}
	c.pool = measure.NewPool(measure.PoolConfig{
		Measure: config.Endpoints.Measure, Workers: config.AnalysisWorkers, Metrics: config.Metrics, Log: config.Log,
		Arrived: func(owner model.Owner) { c.queue.Add(owner, snapshot.Changed) },
	})
	notRead := errors.New("the cluster has not been read yet")
	c.readError.Store(&notRead)
	return c
}

// Run works until the context ends, and then waits for the passes and measurements in flight.
func (c *Controller) Run(ctx context.Context) error {
	defer c.queue.Close()
	defer c.pool.Close()
	watch, err := c.chooseSource(ctx)
	if err != nil || ctx.Err() != nil {
		return err
	}
	var loops sync.WaitGroup
	defer loops.Wait()
	c.source = snapshot.NewListed(c.scope())
	if watch {
		watched := snapshot.NewWatched(c.scope(), snapshot.Listener{Changed: c.queue.Add, Whole: c.tickEarly, Failed: c.readFailed})
		c.source = watched
		c.queue.LimitRoutine()
		c.watched.Store(watched)
		loops.Go(func() { watched.Run(ctx) })
	}
	loops.Go(func() { c.dispatch(ctx) })
	defer c.queue.Close()

	ticker := time.NewTicker(c.Interval)
	defer ticker.Stop()
	for spread := false; ; {
		c.tick(ctx, spread)
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			spread = watch
		case <-c.early:
			spread = false
		}
	}
}

// chooseSource reports whether to watch. It waits for an API server that does not answer.
func (c *Controller) chooseSource(ctx context.Context) (bool, error) {
	for c.Source != SourceList && ctx.Err() == nil {
		probe, cancel := context.WithTimeout(ctx, applyDeadline)
		err := snapshot.Probe(probe, c.scope())
		cancel()
		switch {
		case err == nil:
			c.Log.Info("Using the watched source: changes are planned at once")
			return true, nil
		case errors.Is(err, snapshot.ErrCannotWatch) && c.Source == SourceWatch:
			return false, fmt.Errorf("%w; grant the role watch, or use --source=auto", err)
		case errors.Is(err, snapshot.ErrCannotWatch):
			c.Log.WithError(err).Warnf("Watching is off, so a change waits up to %s for the next tick", c.Interval)
			c.Source = SourceList
		case ctx.Err() == nil:
			c.readError.Store(&err)
			c.readFailed(err)
			select {
			case <-ctx.Done():
			case <-time.After(min(c.Interval, 2*time.Second)):
			}
		}
	}
	c.Log.Info("Using the listed source")
	return false, nil
}

func (c *Controller) tickEarly() {
	select {
	case c.early <- struct{}{}:
	default:
	}
}

func (c *Controller) readFailed(err error) {
	c.Metrics.ReadErrors.Inc()
	c.Metrics.Errors.Inc()
	c.Log.WithError(err).Error("Cannot read the cluster; nothing is planned until it can be")
}

// tickBatch is how many StackSets a watched tick queues at once. The batches are spread over half an
// interval, so that an edit never has to share the processors with the planning of a whole fleet.
const tickBatch = 100

// tick queues every StackSet, and also those that may have gone, so that their workers forget them.
func (c *Controller) tick(ctx context.Context, spread bool) {
	owners, err := c.source.Tick(ctx)
	c.readError.Store(&err)
	if err != nil {
		if c.watched.Load() == nil && ctx.Err() == nil {
			c.readFailed(err)
		}
		return
	}
	c.mutex.Lock()
	for _, owner := range owners {
		if state := c.owners[owner]; state != nil {
			state.listed = true
		}
	}
	for owner, state := range c.owners {
		if !state.listed {
			owners = append(owners, owner)
		}
		state.listed = false
	}
	c.mutex.Unlock()
	for i, owner := range owners {
		if spread && i > 0 && i%tickBatch == 0 {
			select {
			case <-ctx.Done():
			case <-time.After(c.Interval / 2 * tickBatch / time.Duration(len(owners))):
			}
		}
		c.queue.Add(owner, snapshot.Routine)
	}
	c.Metrics.Ticks.Inc()
}

// dispatch gives each queued StackSet a worker as soon as one is free.
func (c *Controller) dispatch(ctx context.Context) {
	var workers errgroup.Group
	workers.SetLimit(c.Workers)
	for turn := c.queue.Next(); turn != nil && ctx.Err() == nil; turn = c.queue.Next() {
		workers.Go(func() error {
			for turn := turn; turn != nil && ctx.Err() == nil; turn = c.queue.Done(turn) {
				pass := ctx
				if turn.Urgency == snapshot.Edited {
					pass = kube.Express(ctx)
				}
				c.work(pass, turn)
			}
			return nil
		})
	}
	_ = workers.Wait() // Workers return no errors: one StackSet's trouble is not the group's.
}

// Alive fails if the dispatcher has waited for a worker for longer than any pass may take.
// An API server that is down does not fail it, as a restart would not help.
func (c *Controller) Alive() error {
	limit := 2*(applyDeadline+2*reportDeadline) + 5*c.Interval
	if c.queue.StalledFor() > limit {
		return fmt.Errorf("no worker has been free for %s", limit)
	}
	return nil
}

// Ready fails while the controller has no whole view of the cluster.
func (c *Controller) Ready() error {
	if watched := c.watched.Load(); watched != nil {
		return watched.Err()
	}
	return *c.readError.Load()
}
