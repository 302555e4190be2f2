package core

import (
	"cmp"
	"fmt"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// reportScale tells what is amiss with the size of the application as a whole.
func reportScale(b *change.Builder, o *observed.State) {
	set := o.StackSet
	if err := model.CheckScale(set); err != nil {
		b.Stall(set, v1.ReasonInvalidSpec, change.EventFailedManageStackSet, "%v", err)
	}
	// For workers, 0 is the right size while there is no work. An autoscaler may go there often, so it is no event.
	switch {
	case !model.Parked(set):
	case o.Referent != nil:
		b.Wait(set, v1.ReasonScaledToZero, "", "%s is scaled to 0, so no template is released", o.Referent)
	case o.TakesRequests():
		b.Wait(set, v1.ReasonScaledToZero, "", "spec.replicas is 0, so no request is answered")
	}
	if !o.Routed && set.Spec.Release == nil {
		warnOfOldVersions(b, o)
	}
}

// warnOfOldVersions is for a StackSet in which nothing ever stops a version. It sends no event: such StackSets have
// always been valid, and under CRDs without conditions each new process would send it again.
func warnOfOldVersions(b *change.Builder, o *observed.State) {
	first, old, running := "", 0, 0
	for i := range o.Stacks {
		if s := &o.Stacks[i]; s.IsVersion() && s.Live.Size > 0 {
			running++
			if s.Name != o.CurrentStack {
				first = cmp.Or(first, s.Name)
				old++
			}
		}
	}
	if running < 2 {
		return
	}
	subject := first + " keeps"
	if old > 1 {
		subject = fmt.Sprintf("%s and %d more keep", first, old-1)
	}
	b.Warn(o.StackSet, v1.ReasonOldVersionsRun, "",
		"%s running, as nothing stops an old version: add spec.release with split: Replicas, or delete the old Stacks",
		subject)
}

// keepStopped leaves the versions that spec.release.split has stopped without pods, even once that field is gone.
// They would otherwise all go back to work. One runs again if the spec names it, or if it is given a weight.
// Nor does an idle revision ever grow, as its template may be one that no release has got to.
func keepStopped(o *observed.State, stacks []desired.Stack) {
	for i := range stacks {
		s, want := &o.Stacks[i], &stacks[i]
		stopped := s.Status.Stopped && s.Name != o.CurrentStack || s.IsRevision() && want.Size.Mode == desired.FromSpec
		if stopped && want.Weight == 0 && !want.Reserved {
			want.Size = desired.Size{Mode: desired.Retire}
		}
	}
}
