// Package notify delivers the notifications that passes ask for, off the loop. Each receiver has a lane of its own,
// so none waits for another, and in a lane the namespaces take turns.
//
// The pool holds nothing that must last: what is owed is in the statuses, and a new process is asked for it again.
package notify

import (
	"cmp"
	"context"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/controller/metrics"
	"github.com/stackshift-io/stackshift/controller/receiver"
	"github.com/stackshift-io/stackshift/core/model"
)

// Receiver is what the pool needs of a receiver.Receiver. One that is edited must come as another value.
type Receiver interface {
	// Send must return soon after its context ends.
	Send(ctx context.Context, uid types.UID, delivery model.Delivery) receiver.Result
	Pace() time.Duration
	Known() model.Receiver
}

// Config is what a pool is made from.
type Config struct {
	// Arrived is told that an owner has a new or changed receipt. It must not block, nor call the pool.
	Arrived func(model.Owner)
	Metrics *metrics.Metrics
	Log     logrus.FieldLogger
}

// Pool sends the deliveries that owners want, and holds the receipts for as long as they are wanted.
type Pool struct {
	config  Config
	running sync.WaitGroup
	// ctx ends with Close.
	ctx    context.Context
	cancel context.CancelFunc

	mutex sync.Mutex
	lanes map[string]*lane
}

// NewPool returns a pool that has no receivers. Close it.
func NewPool(config Config) *Pool {
	ctx, cancel := context.WithCancel(context.Background())
	return &Pool{config: config, ctx: ctx, cancel: cancel, lanes: map[string]*lane{}}
}

// SetReceivers replaces the receivers. One that has changed is tried again at once, as the edit may be the remedy.
func (p *Pool) SetReceivers(receivers map[string]Receiver) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for name, l := range p.lanes {
		if l.receiver != nil && receivers[name] == nil {
			// The lane stays, so that a try in flight is still waited for if the receiver comes back.
			l.use(nil)
			p.config.Metrics.Notifications.Forget(name)
		}
	}
	for name, r := range receivers {
		if p.lanes[name] == nil {
			p.lanes[name] = newLane(name)
		}
		if l := p.lanes[name]; l.receiver != r {
			l.use(r)
			p.config.Metrics.Notifications.Expect(name)
			p.advance(l)
		}
	}
}

// Want replaces all that an owner wants, which is at most one delivery for each receiver.
func (p *Pool) Want(owner model.Owner, deliveries []model.Delivery) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for name, l := range p.lanes {
		var wanted *model.Delivery
		if i := slices.IndexFunc(deliveries, func(d model.Delivery) bool { return d.Receiver == name }); i >= 0 {
			wanted = new(deliveries[i])
		}
		if l.want(owner, wanted, time.Now()) {
			p.advance(l)
		}
	}
}

// Forget drops all of an owner.
func (p *Pool) Forget(owner model.Owner) { p.Want(owner, nil) }

// Receipts returns those of an owner, in the order of their receivers.
func (p *Pool) Receipts(owner model.Owner) []model.Receipt {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	var receipts []model.Receipt
	for _, l := range p.lanes {
		if t := l.tasks[owner]; t != nil && t.delivery != nil && t.outcome != "" {
			receipts = append(receipts, t.receipt())
		}
	}
	slices.SortFunc(receipts, func(a, b model.Receipt) int { return cmp.Compare(a.Receiver, b.Receiver) })
	return receipts
}

// Close cancels the tries in flight, and waits for them to return. Nothing is sent afterwards.
func (p *Pool) Close() {
	p.mutex.Lock()
	p.cancel()
	for _, l := range p.lanes {
		l.stopTimer()
	}
	p.mutex.Unlock()
	p.running.Wait()
}

// advance does all that is due in a lane, and sets its timer for the rest. The mutex is held.
func (p *Pool) advance(l *lane) {
	l.stopTimer()
	if p.ctx.Err() != nil || l.receiver == nil {
		return
	}
	now := time.Now()
	for t := l.take(now); t != nil; t = l.take(now) {
		r, delivery := l.receiver, *t.delivery
		p.running.Go(func() { p.run(l, t, r, delivery) })
	}
	p.config.Metrics.Notifications.SetFailing(l.name, l.warn(now, p.config.Arrived))
	if at := l.nextEvent(now); !at.IsZero() {
		l.timer = time.AfterFunc(at.Sub(now), func() {
			p.mutex.Lock()
			defer p.mutex.Unlock()
			p.advance(l)
		})
	}
}

func (p *Pool) run(l *lane, t *task, r Receiver, delivery model.Delivery) {
	result := p.send(r, t.owner, delivery)
	if p.ctx.Err() != nil {
		return
	}
	p.mutex.Lock()
	// An outage is logged when it begins or changes, and not for each try.
	repeated := result.Problem == l.outage.problem && !result.Final
	if l.finish(t, r, delivery.ID, result, time.Now()) {
		p.config.Arrived(t.owner)
	}
	if l.receiver != nil {
		p.config.Metrics.Notifications.Count(l.name, fateOf(result), 1)
	}
	p.advance(l)
	p.mutex.Unlock()
	p.log(&delivery, result, repeated)
}

// send turns a panic into a failure, since a format's decoding runs on whatever a server has sent.
func (p *Pool) send(r Receiver, owner model.Owner, delivery model.Delivery) (result receiver.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			p.config.Metrics.Panics.Inc()
			p.config.Log.WithField("stack", string(debug.Stack())).Errorf("recovered from a panic while notifying: %v", cause)
			result = receiver.Result{Problem: "the delivery panicked: see the controller's log"}
		}
	}()
	return r.Send(p.ctx, owner.UID, delivery)
}

func fateOf(result receiver.Result) metrics.NotificationResult {
	switch {
	case result.Accepted():
		return metrics.NotificationDelivered
	case result.Final:
		return metrics.NotificationRefused
	}
	return metrics.NotificationFailed
}

func (p *Pool) log(delivery *model.Delivery, result receiver.Result, repeated bool) {
	log := p.config.Log.WithFields(logrus.Fields{
		"receiver": delivery.Receiver, "namespace": delivery.Namespace, "name": delivery.StackSet,
		"occasion": delivery.Notification.Occasion, "id": delivery.ID,
	})
	level := logrus.WarnLevel
	if repeated {
		level = logrus.DebugLevel
	}
	switch {
	case result.Accepted():
		log.Info("Delivered a notification")
	case result.Final:
		log.Warn("A notification is refused, and given up: " + result.Problem)
	default:
		log.Log(level, "A notification is not delivered, and will be tried again: "+cmp.Or(result.Detail, result.Problem))
	}
}
