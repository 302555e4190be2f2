// Package invariants judges each write of the controller against the promises that it
// makes to a cluster. It is a test oracle: it reads objects as a router and a user would,
// and shares no code with the planner, so that one mistake cannot hide in both.
package invariants

import (
	"cmp"
	"fmt"
	"reflect"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Invariant names a promise.
type Invariant string

// The promises that can be judged from a single write.
const (
	// NoGap is that no write takes the route away from a request that had one.
	NoGap Invariant = "NoGap"
	// CapacityGate is that a Stack gains traffic only with enough ready pods.
	CapacityGate Invariant = "CapacityGate"
	// TeardownOrder is that traffic goes first, then the drain time passes, then pods go.
	TeardownOrder Invariant = "TeardownOrder"
	// FixedSelector is that no Deployment's selector changes.
	FixedSelector Invariant = "FixedSelector"
	// HandsOff is that what belongs to others stays as they left it.
	HandsOff Invariant = "HandsOff"
	// Evidence is that no metric, experiment or judged step passes without a reason on record.
	Evidence Invariant = "Evidence"
	// NoDuplicate is that an arm has one Stack, and a measurement one Job.
	NoDuplicate Invariant = "NoDuplicate"
	// ArmIsolation is that no other Stack's Service or workload selects an arm's pods.
	ArmIsolation Invariant = "ArmIsolation"
	// WholeGroup is that a group has one revision and one incarnation, and enters the Service only when all of it
	// is ready.
	WholeGroup Invariant = "WholeGroup"
	// UpdateBounds is that a rolling update of groups keeps to maxUnavailable, maxSurge and the partition.
	UpdateBounds Invariant = "UpdateBounds"
	// RemovalOrder is that a group which has not failed loses its label, drains, and loses its leader before its workers.
	RemovalOrder Invariant = "RemovalOrder"
	// RestartRecord is that a group's restart is stored before it is made, and backs off unless it was evicted.
	RestartRecord Invariant = "RestartRecord"
	// ClaimKept is that a claim is deleted only with a group that is scaled away, and only if the policy says so.
	ClaimKept Invariant = "ClaimKept"
	// NoTrafficToDead is that an unhealthy candidate or arm keeps no requests that the stable Stack could take.
	// Whether the requests have left it is judged at rest, by Checker.Neglect.
	NoTrafficToDead Invariant = "NoTrafficToDead"
	// NoFlap is that only an unhealthy Stack is withdrawn, and that it comes back no more often than the limit allows.
	NoFlap Invariant = "NoFlap"
	// ReadyMeansServing is that no StackSet is Ready while a Stack with traffic has no ready unit.
	ReadyMeansServing Invariant = "ReadyMeansServing"
	// FailedStaysSmall is that a failed Stack never grows, unless a person gives it weight.
	FailedStaysSmall Invariant = "FailedStaysSmall"
)

// NoLeak is that arms and Jobs end with their experiment. It is judged at rest, by Checker.Leaks.
const NoLeak Invariant = "NoLeak"

// Violation is a promise that a write broke.
type Violation struct {
	Invariant Invariant
	// Message names the write and what was wrong with it.
	Message string
}

func (v Violation) String() string { return string(v.Invariant) + ": " + v.Message }

// Change is one write to the cluster. The Checker keeps the objects, so they must not be
// modified afterwards. They need UIDs, as relations are by owner reference.
type Change struct {
	// Old is nil for a create, and New is nil for a delete. Both are typed, but for a kind that has no type here.
	Old, New runtime.Object
	// ByController is false for the writes of users and of other controllers.
	ByController bool
	At           time.Time
	// Late marks a write that arrives after the controller has stopped waiting for it. A creation has
	// no precondition to fence it with, so that of a pod is then not judged. What follows from it is.
	Late bool
}

// Options describe the controller under test. The zero value is the strictest.
type Options struct {
	// Staleness is how much older than a write the view that it was planned from may be.
	// For that long a Stack still counts as ready, a StackSet as unrouted, and a route or
	// Service that somebody else removed as present.
	Staleness time.Duration
	// DrainSlack is taken off the drain time, for a feed whose times are inexact.
	DrainSlack time.Duration
	// BackendWeightsKey is the controller's --backend-weights-key, if it is not the default.
	BackendWeightsKey string
	// SyncedAnnotations are the controller's --sync-ingress-annotation keys.
	SyncedAnnotations []string
	// IstioPushTime is how late Istio's proxies follow a change, if that is not the default.
	IstioPushTime time.Duration
}

// Checker follows a cluster change by change. The work for a change is bounded by the size
// of one StackSet, unless there are arms or users' objects. A Checker is not safe for concurrent use.
type Checker struct {
	options Options
	index
}

// New returns a Checker for an empty cluster. Feed it existing objects as creates by others.
func New(options Options) *Checker {
	if options.BackendWeightsKey == "" {
		options.BackendWeightsKey = "zalando.org/backend-weights"
	}
	options.IstioPushTime = cmp.Or(options.IstioPushTime, IstioPushTime)
	return &Checker{options: options, index: newIndex()}
}

// Observe takes the cluster's next change, and judges it if it is the controller's.
func (c *Checker) Observe(change Change) []Violation {
	w := &write{ours: change.ByController, late: change.Late, at: change.At, horizon: change.At.Add(-c.options.Staleness)}
	w.old, w.new = asKnown(change.Old), asKnown(change.New)
	if w.subject() == nil {
		return nil
	}
	if w.ours && c.mendsStray(w) {
		// The object comes as it is, so its traffic and its pods are none of the controller's doing.
		c.Observe(Change{Old: change.Old, At: change.At})
		c.Observe(Change{New: change.New, At: change.At})
		return nil
	}
	if c.followPodGroup(w, change) || c.followReferenced(w, change) || c.followShared(w) {
		return w.violations
	}
	c.judge(w)
	return w.violations
}

// Routed reports whether any route gives a Stack traffic. The StackSet's status may tell of that only later.
func (c *Checker) Routed(stack types.UID) bool {
	s := c.stacks[stack]
	return s != nil && s.family != nil && s.family.largestShare(s) > 0
}

// judge deals with any write but those that only mend a restore or concern a shared Service or a loan.
func (c *Checker) judge(w *write) {
	if w.ours && w.old != nil {
		c.checkHandsOff(w)
		checkSelector(w)
	}
	switch w.subject().(type) {
	case *v1.StackExperiment:
		c.followExperiment(w)
		return
	case *batchv1.Job:
		c.followJob(w)
		return
	case *corev1.PersistentVolumeClaim:
		if w.ours && w.deletes() && isClaim(w.old) {
			c.checkClaim(w)
		}
		return
	}
	if w.ours {
		c.checkRelease(w)
		c.checkHealth(w)
		c.checkIstio(w)
	}
	c.followInPlace(w)
}

// followInPlace finds the StackSet and the Stack that w's object belongs to, and judges and records w there.
func (c *Checker) followInPlace(w *write) {
	place := c.locate(w.subject())
	if w.old != nil && w.new != nil {
		if former := c.locate(w.old); former != place {
			// To its former owner, an object that changes hands is as good as deleted.
			c.follow(&write{old: w.old, at: w.at, horizon: w.horizon}, former)
			place = c.locate(w.new)
		}
	}
	if place.stack != nil && bearsOnGroups(w.subject()) {
		c.followGroups(w, place.stack, func() { c.follow(w, place) })
	} else {
		c.follow(w, place)
	}
	if w.ours && place.stack != nil {
		c.checkArms(w, place.stack)
	}
}

// follow judges what w does to the StackSet at p, and brings the Checker up to date.
func (c *Checker) follow(w *write, p place) {
	defer c.prune(p)
	slot, next := p.routeSlot(w.subject()), p.family.nameStacks(c.readRoute(w.new, p))
	f := p.family
	if f != nil && p.stack != nil && followTrial(w, p.stack) {
		f.reviewDrains(w)
		return
	}
	if f == nil || (slot == nil && !bearsOnRoutes(w.subject())) {
		if f != nil && w.ours {
			c.checkTeardown(w, p)
		}
		c.record(w, p, slot, next)
		return
	}

	if slot == &f.mesh {
		c.followIstio(w, f)
	}
	if !w.ours {
		damaged := f.noteDamage(w, p, slot, next)
		c.record(w, p, slot, next)
		f.reviewRepair(w, damaged)
		f.reviewDrains(w)
		return
	}

	c.checkTeardown(w, p)
	if slot != nil {
		checkReadable(w, *slot, next)
		f.checkGate(w, *slot, next)
		f.checkGainers(w, *slot, next)
		f.checkTrials(w, *slot, next)
	}
	before := c.coverage(f, nil)
	c.record(w, p, slot, next)
	c.checkGap(w, f, before)
	f.reviewRepair(w, false)
	f.reviewDrains(w)
}

// write is a Change while it is being judged.
type write struct {
	old, new metav1.Object
	ours     bool
	late     bool
	at       time.Time
	// acknowledged is true if the object is an HTTPRoute that every parent follows after the write.
	acknowledged bool
	// horizon is the time of the oldest view that the write may have been planned from.
	horizon    time.Time
	violations []Violation
}

func (w *write) subject() metav1.Object {
	if w.new != nil {
		return w.new
	}
	return w.old
}

// deletes reports whether w removes its object or starts to.
func (w *write) deletes() bool {
	return w.old != nil && w.old.GetDeletionTimestamp() == nil &&
		(w.new == nil || w.new.GetDeletionTimestamp() != nil)
}

func (w *write) violatef(invariant Invariant, format string, args ...any) {
	verb := "updating"
	if w.old == nil {
		verb = "creating"
	} else if w.deletes() {
		verb = "deleting"
	}
	object := w.subject()
	w.violations = append(w.violations, Violation{invariant, fmt.Sprintf("%s %s %s/%s %s",
		verb, reflect.TypeOf(object).Elem().Name(), object.GetNamespace(), object.GetName(),
		fmt.Sprintf(format, args...))})
}
