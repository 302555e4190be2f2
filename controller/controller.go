// Package controller is the loop. A ticker takes the whole world from a source, changes and
// deadlines bring single StackSets forward, and a bounded group of workers plans and applies them.
//
// What this package says of a StackSet also holds for a free-standing experiment. Either is an owner.
package controller

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/stackshift-io/stackshift/controller/apply"
	"github.com/stackshift-io/stackshift/controller/endpoint"
	"github.com/stackshift-io/stackshift/controller/inspect"
	"github.com/stackshift-io/stackshift/controller/measure"
	"github.com/stackshift-io/stackshift/controller/metrics"
	"github.com/stackshift-io/stackshift/controller/notify"
	"github.com/stackshift-io/stackshift/controller/queue"
	"github.com/stackshift-io/stackshift/controller/receiver"
	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// Cluster is the API server.
type Cluster interface {
	snapshot.Reader
	apply.API
	inspect.Lister
}

// Config is what a controller is made from.
type Config struct {
	Cluster Cluster
	// Options are those of the start. SetEndpoints leaves them as they are.
	Options *model.Options
	// Namespace is the only one to read and write, or empty for all.
	Namespace string
	Source    SourceMode
	// Interval is the time between ticks.
	Interval time.Duration
	// Workers is how many passes may run at once.
	Workers int

	// Endpoints are those of Options, with their addresses and credentials. SetEndpoints replaces them.
	Endpoints       endpoint.Set
	AnalysisWorkers int
	// Receivers are those that notifications may go to. SetReceivers replaces them.
	Receivers receiver.Set

	// SendEvent is called by the workers, and must not block.
	SendEvent func(change.Event)
	// DescribeWrite gives the text with which a write is logged. It is called only at the debug level.
	DescribeWrite func(*change.Write) string
	Metrics       *metrics.Metrics
	Log           *logrus.Logger
}

// Scope returns the part of the cluster that a controller with this configuration reads.
func (c *Config) Scope() snapshot.Scope {
	return snapshot.Scope{
		Reader:    c.Cluster,
		Options:   c.Options,
		Kinds:     c.Options.EnabledKinds(),
		Namespace: c.Namespace,
		Now:       time.Now,
		Log:       c.Log,
	}
}

// Controller runs the loop.
type Controller struct {
	Config
	queue      *queue.Queue
	pool       *measure.Pool
	deliveries *notify.Pool
	inspector  *inspect.Inspector
	source     snapshot.Source
	// watched is the source if that is the watched one, and nil otherwise.
	watched atomic.Pointer[snapshot.Watched]
	// sourceChosen is set after source, for the probes, which run on other goroutines.
	sourceChosen atomic.Bool
	// earlyTick brings the next tick forward.
	earlyTick chan struct{}
	// hangingSlots is a semaphore that keeps the StackSets whose writes or plans hang to half of the workers.
	hangingSlots chan struct{}
	// readError is why the last attempt to read the cluster failed. It points to nil after a success.
	readError atomic.Pointer[error]

	// current holds the options that the next pass gets, and endpoints those that the next measurement may ask.
	current   atomic.Pointer[model.Options]
	endpoints atomic.Pointer[endpoint.Set]
	// receivers holds what the next pass knows of those.
	receivers atomic.Pointer[model.Receivers]

	// mutex guards the map of owners, and not the states in it.
	mutex  sync.Mutex
	owners map[model.Owner]*ownerState
}

// New returns a controller that has not started.
func New(config Config) *Controller {
	c := &Controller{
		Config:       config,
		queue:        queue.New(config.Workers, config.Metrics.QueueDepth),
		earlyTick:    make(chan struct{}, 1),
		hangingSlots: make(chan struct{}, max(1, config.Workers/2)),
		owners:       map[model.Owner]*ownerState{},
	}
	c.current.Store(config.Options)
	c.endpoints.Store(&config.Endpoints)
	c.pool = measure.NewPool(measure.PoolConfig{
		Measure: c.measure,
		Workers: config.AnalysisWorkers,
		Metrics: config.Metrics,
		Log:     config.Log,
		Arrived: func(owner model.Owner) { c.queue.Add(owner, snapshot.Changed) },
	})
	c.deliveries = notify.NewPool(notify.Config{
		Metrics: config.Metrics,
		Log:     config.Log,
		Arrived: func(owner model.Owner) { c.queue.Add(owner, snapshot.Changed) },
	})
	c.useReceivers(config.Receivers)
	c.inspector = inspect.New(inspect.Config{Lister: config.Cluster, Arrived: c.podsInspected, Log: config.Log})
	notRead := errors.New("the cluster has not been read yet")
	c.readError.Store(&notRead)
	return c
}

// podsInspected brings an owner forward for news of its pods. Only the verdict on a loss is waited for.
func (c *Controller) podsInspected(owner model.Owner, urgent bool) {
	if urgent {
		c.queue.Add(owner, snapshot.Changed)
	} else {
		c.queue.Add(owner, snapshot.Routine)
	}
}

// Run works until the context ends, and then waits for the passes, measurements and deliveries in flight.
func (c *Controller) Run(ctx context.Context) error {
	var loops sync.WaitGroup
	defer func() {
		c.queue.Close()
		loops.Wait()
		c.pool.Close()
		c.deliveries.Close()
		c.inspector.Close()
	}()

	mode, err := c.chooseSource(ctx)
	if err != nil || ctx.Err() != nil {
		return err
	}
	if mode == SourceWatch {
		watched := c.useWatchedSource()
		loops.Go(func() { watched.Run(ctx) })
	} else {
		c.source = snapshot.NewListed(c.Scope())
	}
	c.sourceChosen.Store(true)
	loops.Go(func() { c.dispatch(ctx) })
	c.tickUntilDone(ctx)
	return nil
}

// Alive fails if the dispatcher has waited for a worker for longer than any pass may take, or if reading is stuck.
// An API server that is down does not fail it, as a restart would not help.
func (c *Controller) Alive() error {
	limit := 2*(applyDeadline+2*reportDeadline) + 5*c.Interval
	if c.queue.StalledFor() > limit {
		return fmt.Errorf("no worker has been free for %s", limit)
	}
	if c.sourceChosen.Load() {
		return c.source.Stuck()
	}
	return nil
}

// Ready fails while the controller has no whole view of the cluster, or a watch has stopped.
func (c *Controller) Ready() error {
	if watched := c.watched.Load(); watched != nil {
		return watched.Ready()
	}
	return *c.readError.Load()
}
