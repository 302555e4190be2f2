// Package inspect lists the pods of the Stacks that plans ask about, off the loop, and keeps one line about each
// Stack. So no pod is cached, and a fleet whose pods are ready costs no request.
package inspect

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/model"
)

// Lister is the API server.
type Lister interface {
	// ListPods visits the pods that a selector matches as they are now, up to a limit of its own.
	// It reports whether that was all of them. An urgent list does not wait behind other requests.
	ListPods(ctx context.Context, namespace, selector string, urgent bool, visit func(*corev1.Pod)) (all bool, err error)
}

// Config is what an inspector is made from.
type Config struct {
	Lister Lister
	// Arrived is told that a report on one of an owner's Stacks has changed. It must not block.
	Arrived func(owner model.Owner, urgent bool)
	Log     logrus.FieldLogger
}

// Inspector follows the pods of Stacks for as long as their owners' plans ask for that.
type Inspector struct {
	config  Config
	running sync.WaitGroup
	// routine and urgent are semaphores, so that no verdict waits behind a thousand Stacks that are starting.
	routine, urgent chan struct{}

	mutex  sync.Mutex
	owners map[model.Owner]map[types.UID]*subject
	// forbiddenAt is when the role was last found to lack the right. It is zero once a list has succeeded.
	forbiddenAt time.Time
	closed      bool
}

// subject is a Stack that is being followed. The inspector's mutex guards it.
type subject struct {
	owner model.Owner
	query model.PodQuery
	// report is nil until the first look, and unseen until a pass has taken it.
	report *model.PodReport
	unseen bool
	// recounted tells the goroutine that follows the Stack of new counts, and stop ends it.
	recounted chan struct{}
	stop      context.CancelFunc
}

// New returns an inspector that has nothing to do. Close it.
func New(config Config) *Inspector {
	return &Inspector{
		config:  config,
		routine: make(chan struct{}, 1),
		urgent:  make(chan struct{}, urgentLists),
		owners:  map[model.Owner]map[types.UID]*subject{},
	}
}

// Want replaces all that an owner asks. The Stacks that it leaves out are forgotten.
func (in *Inspector) Want(owner model.Owner, queries []model.PodQuery) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	before := in.owners[owner]
	if in.closed || before == nil && len(queries) == 0 {
		return
	}
	wanted := make(map[types.UID]*subject, len(queries))
	for _, query := range queries {
		wanted[query.Stack] = in.ask(owner, before[query.Stack], query)
	}
	for stack, s := range before {
		if wanted[stack] != s {
			s.stop()
		}
	}
	in.owners[owner] = wanted
	if len(wanted) == 0 {
		delete(in.owners, owner)
	}
}

// ask returns the subject for a query, given the one that the Stack had, if any. The start and the end of
// a loss each make a new one, so a list that was under way by then cannot pass for one about that loss.
func (in *Inspector) ask(owner model.Owner, old *subject, query model.PodQuery) *subject {
	if old != nil && old.query.Urgent == query.Urgent && old.query.Selector == query.Selector {
		if old.query != query {
			old.query = query
			select {
			case old.recounted <- struct{}{}:
			default:
			}
		}
		return old
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &subject{owner: owner, query: query, recounted: make(chan struct{}, 1), stop: stop}
	if old != nil && old.report != nil {
		s.report = new(*old.report)
		s.report.SinceLoss = false
	}
	in.running.Go(func() { in.follow(ctx, s, query) })
	return s
}

// Forget stops following the Stacks of an owner.
func (in *Inspector) Forget(owner model.Owner) { in.Want(owner, nil) }

// Reports returns those on an owner's Stacks.
func (in *Inspector) Reports(owner model.Owner) model.PodReports {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	reports := model.PodReports{Expected: in.forbiddenAt.IsZero()}
	for _, s := range in.owners[owner] {
		s.unseen = false
		if s.report != nil {
			reports.Items = append(reports.Items, *s.report)
		}
	}
	slices.SortFunc(reports.Items, func(a, b model.PodReport) int { return cmp.Compare(a.Stack, b.Stack) })
	return reports
}

// Unseen reports whether a report has changed since the owner's were last taken.
func (in *Inspector) Unseen(owner model.Owner) bool {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	for _, s := range in.owners[owner] {
		if s.unseen {
			return true
		}
	}
	return false
}

// Close stops following anything, and waits for the lists in flight to return.
func (in *Inspector) Close() {
	in.mutex.Lock()
	in.closed = true
	for _, subjects := range in.owners {
		for _, s := range subjects {
			s.stop()
		}
	}
	clear(in.owners)
	in.mutex.Unlock()
	in.running.Wait()
}
