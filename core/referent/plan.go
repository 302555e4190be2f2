package referent

import (
	"cmp"
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Admit reports whether a container's Stacks may be made, and else plans what is to be told and given back.
func Admit(scope *change.Scope) (changes change.Set, admitted bool) {
	c, r := scope.Container, scope.Container.Referent
	if r == nil {
		return change.Set{}, true
	}
	b := scope.Builder()
	switch off := featureOff(c); {
	case off != "":
		b.Stall(c.StackSet, v1.ReasonFeatureOff, loan.Topic.Failure(), "spec.workloadRef has no effect. %s", off)
	case r.Workload == nil || model.Borrower(r.Workload) == "" && r.Refusal.Reason != "":
		reportRefusal(b)
		giveBackAll(b, change.Task{})
		giveBackShared(b)
		widenStable(b)
	default:
		return change.Set{}, true
	}
	return b.Set, false
}

// featureOff says why the workload or its pods cannot be seen, if so.
func featureOff(c *model.Container) string {
	if !c.Options.Flags.On(model.FlagWorkloadRef) {
		return "Start the controller with --" + string(model.FlagWorkloadRef)
	}
	kind := referable(c.Referent)
	if kind == nil {
		return ""
	}
	if off := c.Off(kind.Terms().Needs); off != "" {
		return off + ": grant the role " + loan.Role
	}
	return c.Off(c.Referent.Key.Kind)
}

func reportRefusal(b *change.Builder) {
	switch set, refusal := b.Container.StackSet, b.Container.Referent.Refusal; refusal.Reason {
	case "":
	case v1.ReasonRolloutInProgress:
		b.Wait(set, refusal.Reason, "", "%s", refusal.Message)
	default:
		b.Stall(set, refusal.Reason, loan.Topic.Failure(), "%s", refusal.Message)
	}
}

// Hold plans the first loan of a workload, and reports whether that is behind. Until then nothing is routed, since the
// workload may yet replace its pods. The Stack of those comes first, as only the present template can be read.
func Hold(scope *change.Scope) (changes change.Set, held bool) {
	c, r := scope.Container, scope.Container.Referent
	if r == nil || model.Borrower(r.Workload) != "" && missingStack(c) == "" {
		return change.Set{}, true
	}
	b := scope.Builder()
	b.Wait(c.StackSet, v1.ReasonObjectsPending, "", "the pods of %s have no Stack yet, or it is not held yet", r)
	if missingStack(c) == "" {
		loan.Borrow(b, r.Workload, loan.Terms{Settings: referable(r).Terms().Hold, Stable: r.Latest})
	}
	return b.Set, false
}

// Plan brings the revisions to the sizes of their Stacks. earlier has the writes to routes and Services.
func Plan(scope *change.Scope, o *observed.State, sizes sizing.Sizes, earlier ...change.Set) change.Set {
	r := o.Referent
	if r == nil {
		return change.Set{}
	}
	b := scope.Builder()
	report(b)
	if hasLeft(o.Container) {
		// The Services must select all revisions before the workload may replace its pods again.
		// And no release is followed after that, so its last state must have been stored.
		giveBackAll(b, change.Task{Blocked: writesService(earlier) || b.HasFailed(model.KeyOf(o.StackSet))})
		return b.Set
	}

	goal := goalFor(b)
	var pods int32
	for i := range o.Stacks {
		if s := &o.Stacks[i]; s.IsRevision() {
			size := sizes.Stacks[i].Replicas
			if b.HasFailed(model.KeyOf(o.StackSet)) {
				size = max(size, s.Live.Size) // The status that was not stored may have made it the candidate again.
			}
			goal.Sizes[s.Version()] = cmp.Or(goal.Sizes[s.Version()], size)
			pods += max(goal.Sizes[s.Version()], s.Live.Size)
		}
	}
	// New pods have the labels that the user's Service selects, so it must be pinned before the first exists.
	pinned := r.Service == nil || !loan.PinsService(o.StackSet) || loan.PinnedTo(r.Service) != ""
	goal.MayGrow = planAutoscalers(b, pods) && pinned && r.Contested == ""
	referable(r).PlanRevisions(b, goal)

	for obj := range borrowed(o.Container) {
		if model.KindOf(obj) == model.KindService && obj != model.Object(r.Service) {
			loan.GiveBack(b, obj, change.Task{}) // The spec has gone on to another.
		}
	}
	return b.Set
}

// goalFor returns the goal that asks only for the revisions that have the user's own size.
func goalFor(b *change.Builder) workload.RevisionGoal {
	r := b.Container.Referent
	goal := workload.RevisionGoal{Sizes: map[string]int32{r.Stable: r.Replicas}, Loan: loan.Terms{Stable: r.Stable}}
	if r.Successor != "" {
		goal.Sizes[r.Successor], goal.Loan.Stable = r.Replicas, r.Successor
	}
	if r.Leaving && r.Settled && r.Latest != r.Stable && !history.InAttempt(b.Container.StackSet.Status.Release) {
		keepHold(&goal.Loan, r)
	}
	return goal
}

func writesService(sets []change.Set) bool {
	return slices.ContainsFunc(sets, func(set change.Set) bool {
		return slices.ContainsFunc(set.Writes, func(w *change.Write) bool { return w.Key().Kind == model.KindService })
	})
}

func report(b *change.Builder) {
	set, r := b.Container.StackSet, b.Container.Referent
	switch {
	case r.Leaving && r.Latest != r.Stable:
		b.Stall(set, v1.ReasonNotOptedIn, "", "%s has lost the label %s. %s", r, v1.LabelReleasedBy, holdStays(r))
	case r.Leaving:
		b.Wait(set, v1.ReasonNotOptedIn, "", "%s has lost the label %s, and is being given back", r, v1.LabelReleasedBy)
	case r.Contested != "":
		b.Stall(set, v1.ReasonFieldReset, loan.EventFieldReset, "%s", r.Objection())
	case r.Disturbed != "":
		b.Warn(set, v1.ReasonFieldReset, loan.EventFieldReset,
			"%s was changed while it was borrowed, and has been repaired: leave it out of manifests and scripts", r.Disturbed)
	}
	if !r.Leaving {
		reportRefusal(b)
	}
}
