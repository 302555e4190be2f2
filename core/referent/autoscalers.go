package referent

import (
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release/history"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// holdsAutoscalers reports whether a release under some plan, which may be nil, keeps the user's autoscalers still.
func holdsAutoscalers(r *model.Referent, plan *v1.Release) bool {
	return referable(r).Terms().SharesReplicas || plan != nil && plan.Autoscaling == v1.AutoscalingHold
}

// checkRoom says why an autoscaler would not let the workload have a whole new revision beside the old one, if so.
func checkRoom(c *model.Container) string {
	r := c.Referent
	for _, obj := range r.Objects {
		if _, lacking := roomFor(r, obj, 2*r.Replicas); lacking != "" {
			return lacking
		}
	}
	return ""
}

// roomFor returns the maximum that an object must be given for some pods, if it is an HPA whose own is too low.
// If a deploy tool would put that back, it says so instead.
func roomFor(r *model.Referent, obj model.Object, pods int32) (most int32, lacking string) {
	field := builtin.Kinds().Info(model.KindOf(obj)).Lendable.Field(loan.MaxReplicas)
	if field == nil || loan.OfKEDA(obj) || !referable(r).Terms().SharesReplicas {
		return 0, ""
	}
	if model.CountOf(loan.UsersValue(obj, field)) >= pods {
		return 0, ""
	}
	if manager := field.AppliedBy(obj); manager != "" {
		return 0, fmt.Sprintf("%s of %s %s is applied by %.128q, and must leave room for %d pods of two revisions: raise it",
			field.Name, model.KindOf(obj), obj.GetName(), manager, pods)
	}
	return pods, ""
}

// planAutoscalers holds the workload's autoscalers from the start of an attempt
// until every pod is updated and ready. It reports whether they let the revisions have some pods in all.
func planAutoscalers(b *change.Builder, pods int32) (still bool) {
	r := b.Container.Referent
	begins, goesOn := stillnessOf(b.Container)
	still = true
	for _, obj := range r.Objects {
		if model.KindOf(obj) != model.KindHPA && model.KindOf(obj) != loan.KindScaledObject {
			continue
		}
		// At zero only the autoscaler can wake the workload.
		if r.Replicas > 0 && (begins || model.Borrower(obj) != "" && goesOn) {
			still = holdAutoscaler(b, obj, pods) && still
		} else {
			loan.GiveBack(b, obj, change.Task{})
		}
	}
	return still
}

// stillnessOf reports whether an autoscaler is to be held now, and whether one that is held is to stay so.
func stillnessOf(c *model.Container) (begins, goesOn bool) {
	r := c.Referent
	if !r.Held {
		return false, r.ListsPods // One that cut down the replicas of several revisions would take the stable pods.
	}
	busy := history.InAttempt(c.StackSet.Status.Release) || !r.Settled
	unready := r.Latest == r.Stable && referable(r).ObserveRevision(c, r.Stable).Ready < r.Replicas
	plan := ptr.Deref(c.StackSet.Status.Release, v1.ReleaseStatus{}).Plan
	return busy && holdsAutoscalers(r, plan), busy || unready
}

// holdAutoscaler reports whether the autoscaler is held already.
func holdAutoscaler(b *change.Builder, obj model.Object, pods int32) bool {
	c := b.Container
	settings := loan.Stillness(obj)
	if settings == nil {
		b.Wait(c.StackSet, v1.ReasonObjectsPending, "", "%s gets no new pods until KEDA has paused and removed %s %s",
			c.Referent, model.KindOf(obj), obj.GetName())
		return false
	}
	// The maximum never falls during a loan, as it would then be ahead of the replicas.
	most, lacking := roomFor(c.Referent, obj, pods)
	if most = max(most, model.CountOf(loan.Standing(obj)[loan.MaxReplicas])); most > 0 {
		settings[loan.MaxReplicas] = model.CountText(most)
	}
	if lacking != "" {
		b.Stall(c.StackSet, v1.ReasonFieldApplied, loan.Topic.Failure(), "%s", lacking)
	}
	return loan.Borrow(b, obj, loan.Terms{Settings: settings}).Done() && lacking == ""
}
