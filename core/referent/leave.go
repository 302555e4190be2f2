package referent

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/service"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// EventHoldStays is the reason of the event for a workload that has left with a template which was not promoted.
const EventHoldStays change.EventReason = "HoldStays"

// holdStays says how to end the hold of a workload that has left.
func holdStays(r *model.Referent) string {
	var fields []string
	for name := range referable(r).Terms().Hold {
		fields = append(fields, string(name))
	}
	slices.Sort(fields)
	return "It stays held, as its template has not been promoted: revert the template, or remove " +
		strings.Join(fields, " and ") + " to roll it out"
}

// keepHold adds to a workload's terms that only its hold remains. The event goes with the write that records it.
func keepHold(terms *loan.Terms, r *model.Referent) {
	terms.Left = true
	if !model.LoanOf(r.Workload).Left {
		terms.Events = []change.Event{{
			Subject: r.Workload, Warning: true, Reason: EventHoldStays,
			Message: fmt.Sprintf("%s is no longer released by a StackSet. %s", r, holdStays(r)),
		}}
	}
}

func giveBackAll(b *change.Builder, after change.Task) {
	for obj := range borrowed(b.Container) {
		loan.GiveBack(b, obj, after)
	}
}

// giveBackShared lets go of a Service that spec.service has taken over.
// No router is asked any more once the workload has left.
func giveBackShared(b *change.Builder) {
	for _, obj := range b.Container.Referent.Objects {
		if model.Borrower(obj) == b.Container.StackSet.Name && model.Annotated(obj, v1.AnnotationSharedService) {
			builtin.Routers().GiveBack(b, obj)
		}
	}
}

// widenStable has the stable Stack's Service select all revisions of a workload that has lost its loan at one stroke,
// as by kubectl replace. The routes still lead to that Service, while the workload replaces the stable pods.
func widenStable(b *change.Builder) {
	c, status := b.Container, b.Container.StackSet.Status.Release
	if status == nil || c.Referent.Refusal.Reason == v1.ReasonWorkloadMissing {
		return
	}
	at := c.FindVersion(status.Stable)
	if at == model.NoStack {
		return
	}
	s := &c.Stacks[at]
	if live := service.Live(s); live != nil && live.Spec.Selector[model.LabelRevision] != "" {
		change.Edit(b, live, change.Intent{Owner: s.Stack, Topic: change.TopicService}, func(want *corev1.Service) {
			want.Spec.Selector = maps.Clone(live.Spec.Selector)
			delete(want.Spec.Selector, model.LabelRevision)
		})
	}
}

// Abandon gives back what a StackSet has borrowed that is deleted, or is being so. Its routes and Stacks go at the
// same time, so there is nothing to drain. A hold that keeps an unpromoted template from rolling out stays until
// the template is reverted or somebody lifts it.
func Abandon(scope *change.Scope) change.Set {
	c, r := scope.Container, scope.Container.Referent
	if r == nil || featureOff(c) != "" {
		return change.Set{}
	}
	b := scope.Builder()
	var returned change.Task
	if model.Borrower(r.Workload) == c.StackSet.Name {
		returned = abandonWorkload(b)
	}
	for _, obj := range r.Objects {
		switch {
		case obj == r.Workload || model.Borrower(obj) != c.StackSet.Name || keepsUnapprovedOut(c, obj):
		case model.Annotated(obj, v1.AnnotationSharedService):
			builtin.Routers().GiveBack(b, obj)
		case model.KindOf(obj) == model.KindService:
			loan.GiveBack(b, obj, change.Task{})
		default:
			loan.GiveBack(b, obj, returned) // An autoscaler would take the pods of two revisions for the workload's size.
		}
	}
	return b.Set
}

// abandonWorkload returns the task after which the workload has its own size again.
func abandonWorkload(b *change.Builder) change.Task {
	r := b.Container.Referent
	terms, goal := referable(r).Terms(), goalFor(b)
	switch {
	case holdIsLifted(r):
		return loan.GiveBack(b, r.Workload, change.Task{})
	case terms.SharesReplicas && isPinnedToCandidate(r):
		return change.Blocked() // The Service is given back first, or it would be left with no pod.
	case r.Unobserved || terms.SharesReplicas && !r.Settled:
		referable(r).PlanRevisions(b, goal)
		return change.Blocked()
	case r.Latest == r.Stable:
		return loan.GiveBack(b, r.Workload, change.Task{})
	}
	goal.Loan.Settings = terms.Hold
	keepHold(&goal.Loan, r)
	return loan.Borrow(b, r.Workload, goal.Loan)
}

// isPinnedToCandidate reports whether a borrowed Service selects only a revision that is not the stable one.
func isPinnedToCandidate(r *model.Referent) bool {
	return slices.ContainsFunc(r.Objects, func(obj model.Object) bool {
		named, _ := obj.(*corev1.Service)
		pin := loan.PinnedTo(named)
		return pin != "" && pin != r.Stable
	})
}

// holdIsLifted reports whether somebody has taken a workload's hold off, which is theirs to do once it has left.
func holdIsLifted(r *model.Referent) bool {
	lendable, standing := builtin.Kinds().Info(r.Key.Kind).Lendable, loan.Standing(r.Workload)
	for name := range referable(r).Terms().Hold {
		if lendable.Field(name).Get(r.Workload) != standing[name] {
			return true
		}
	}
	return false
}

// keepsUnapprovedOut reports whether an object is a Service that selects the
// stable revision alone, while the pods of one that was never promoted have yet to go.
func keepsUnapprovedOut(c *model.Container, obj model.Object) bool {
	r := c.Referent
	named, is := obj.(*corev1.Service)
	if !is || r.Workload == nil || !r.Held || r.Settled || loan.PinnedTo(named) != r.Stable {
		return false
	}
	return referable(r).ObserveRevision(c, r.Stable).Ready > 0
}
