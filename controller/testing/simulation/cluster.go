// Package simulation runs the real planner, applier, cache and barrier against an API server
// in memory, on a simulated clock, and has the invariant checker judge every write.
// It is deterministic, and for tests only.
package simulation

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/controller/testing/invariants"
	"github.com/stackshift-io/stackshift/core/model"
)

// Namespace holds every simulated object.
const Namespace = "default"

// Cluster is the stored objects and their history. A stored object is never changed.
type Cluster struct {
	Now time.Time
	// Admit, if set, plays an admission webhook or a pruning CRD for the controller's writes.
	// It may change the object, or refuse it with an error.
	Admit func(model.Object) error
	// Always, if set, is a further invariant that must hold after each of the controller's writes.
	Always func(*Cluster) error
	// broken is the first error that Always returned, or that the audit found.
	broken error
	// Violations holds what the checker has found.
	Violations []invariants.Violation

	objects map[model.Key]model.Object
	history []revision
	version int
	// counted holds the budgets whose status Kubernetes takes to be current.
	counted map[string]bool
	// landing is true while delayed writes arrive.
	landing bool
	checker *invariants.Checker
	// audit is nil until a team has installed something.
	audit *audit
}

// revision is one change, as a watch would tell it.
type revision struct {
	object  model.Object
	deleted bool
	at      time.Time
}

// NewCluster returns an empty cluster.
func NewCluster(checks invariants.Options) *Cluster {
	// The clock starts between two whole seconds, to expose code that forgets that stored times are cut to seconds.
	start := time.Date(2026, time.January, 1, 0, 0, 0, int(700*time.Millisecond), time.UTC)
	return &Cluster{
		Now: start, objects: map[model.Key]model.Object{}, counted: map[string]bool{}, checker: invariants.New(checks),
	}
}

// Get returns a stored object, or nil.
func Get[T model.Object](c *Cluster, name string) T {
	var none T
	obj, _ := c.objects[model.Key{Kind: model.KindOf(none), Namespace: Namespace, Name: name}].(T)
	return obj
}

// All returns the stored objects, sorted by kind and name.
func (c *Cluster) All() model.Objects {
	all := make(model.Objects, 0, len(c.objects))
	for _, obj := range c.objects {
		all = append(all, obj)
	}
	slices.SortFunc(all, func(a, b model.Object) int {
		return cmp.Or(cmp.Compare(model.KindOf(a), model.KindOf(b)), cmp.Compare(a.GetName(), b.GetName()))
	})
	return all
}

// Put stores an object as somebody other than the controller, status and all.
func (c *Cluster) Put(obj model.Object) {
	obj = clone(obj)
	obj.SetNamespace(Namespace)
	c.store(obj, false)
}

// Edit changes a stored object as somebody other than the controller. It panics if there is none.
func Edit[T model.Object](c *Cluster, name string, edit func(T)) {
	var none T
	stored := c.objects[model.Key{Kind: model.KindOf(none), Namespace: Namespace, Name: name}]
	if stored == nil {
		panic(fmt.Sprintf("there is no %s %s to edit", model.KindOf(none), name))
	}
	obj, _ := clone(stored).(T)
	edit(obj)
	c.store(obj, false)
}

// Delete removes an object as somebody other than the controller, if it is there. A pod gets its grace period.
func (c *Cluster) Delete(kind model.Kind, name string) {
	c.remove(model.Key{Kind: kind, Namespace: Namespace, Name: name}, false)
}

// store keeps obj itself, so the caller must not change it afterwards.
// Like the API server, it drops a write that changes nothing.
func (c *Cluster) store(obj model.Object, byController bool) model.Object {
	key := model.KeyOf(obj)
	old := c.objects[key]
	setDefaults(obj)
	if old == nil {
		obj.SetUID(cmp.Or(obj.GetUID(), types.UID("uid-"+strconv.Itoa(c.version+1))))
		obj.SetGeneration(max(obj.GetGeneration(), 1))
		created := obj.GetCreationTimestamp()
		if created.IsZero() {
			obj.SetCreationTimestamp(metav1.NewTime(c.Now.Truncate(time.Second)))
		}
	} else {
		obj.SetUID(old.GetUID())
		obj.SetCreationTimestamp(old.GetCreationTimestamp())
		obj.SetResourceVersion(old.GetResourceVersion())
		obj.SetGeneration(old.GetGeneration())
		if same(old, obj) {
			return old
		}
		if newGeneration(old, obj) {
			obj.SetGeneration(old.GetGeneration() + 1)
		}
	}
	c.commit(old, obj, revision{object: obj}, byController)
	c.objects[key] = obj
	c.audit.follow(c, old, obj, byController)
	if c.Always != nil && byController {
		c.broken = cmp.Or(c.broken, c.Always(c))
	}
	return obj
}

func (c *Cluster) remove(key model.Key, byController bool) {
	if pod, isPod := c.objects[key].(*corev1.Pod); isPod {
		c.terminate(pod, byController)
	} else {
		c.erase(key, byController)
	}
}

func (c *Cluster) erase(key model.Key, byController bool) {
	old := c.objects[key]
	if old != nil {
		c.commit(old, nil, revision{object: clone(old), deleted: true}, byController)
		delete(c.objects, key)
		c.audit.follow(c, old, nil, byController)
	}
}

func (c *Cluster) commit(old, obj model.Object, r revision, byController bool) {
	c.version++
	r.object.SetResourceVersion(strconv.Itoa(c.version))
	r.at = c.Now
	c.history = append(c.history, r)
	c.noteForBudgets(r.object)
	violations := c.checker.Observe(invariants.Change{
		Old:          forChecker(old),
		New:          forChecker(obj),
		ByController: byController,
		At:           c.Now,
		Late:         c.landing,
	})
	c.Violations = append(c.Violations, violations...)
}

// Err returns what the checker has found, if anything.
func (c *Cluster) Err() error { return errors.Join(c.broken, asError(c.Violations)) }

// Leaks returns the arms, Jobs and experiments that nothing needs, if any. It is for the end of a story.
func (c *Cluster) Leaks() error { return asError(c.checker.Leaks()) }

func asError(violations []invariants.Violation) error {
	var errs []error
	for _, violation := range violations {
		errs = append(errs, errors.New(violation.String()))
	}
	return errors.Join(errs...)
}

func clone(obj model.Object) model.Object {
	copied, _ := obj.DeepCopyObject().(model.Object)
	return copied
}
