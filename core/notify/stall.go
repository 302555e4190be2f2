package notify

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/release/history"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A stall that is held back for one of these times is announced only if it outlasts that.
const (
	// StallPause is the least time between two announcements of a stall.
	StallPause = 10 * time.Minute
	// firstStallPause is for a StackSet that is stalled from its first status on. It may be the first
	// object of a restore or of a folder of manifests, and nothing shows that before the others come.
	firstStallPause = time.Minute
)

// FollowStall announces a stall among the findings of a pass, if it is news. Nothing is news to a pass that
// mends a restore.
func (r *Record) FollowStall(findings []change.Finding, restoring bool) {
	notice, stall := &r.status.Stall, r.stallAmong(findings)
	fromTheStart := notice.Owed || r.set.Status.Conditions == nil
	switch {
	case stall == nil || r.audience.wanting(v1.OccasionStalled) == nil:
		notice.Reason, notice.Owed = "", false
	case notice.Reason == "" && (restoring || r.isOld(stall)):
	case notice.Reason != stall.Reason:
		notice.Reason, notice.Owed = stall.Reason, true
	}
	if !notice.Owed {
		return
	}
	var due time.Time
	if last := notice.AnnouncedAt; last != nil {
		due = last.Add(StallPause)
	} else if fromTheStart {
		due = r.set.CreationTimestamp.Add(firstStallPause)
	}
	if r.scope.Clock.Passed(due) {
		notice.Owed, notice.AnnouncedAt = false, r.scope.Clock.Stored()
		r.Add(r.stalled(stall))
	}
}

// stallAmong returns the first finding that stalls the StackSet, or nil. It passes over the one which
// says that the spec names a failed version, since that failure has been an occasion of its own.
func (r *Record) stallAmong(findings []change.Finding) *change.Finding {
	var failure v1.Reason
	if status := r.set.Status.Release; status != nil {
		if target := history.ByName(status, status.Target); history.Failed(target) {
			failure = target.Reason
		}
	}
	at := slices.IndexFunc(findings, func(f change.Finding) bool {
		return f.Severity == change.Stalled && f.Subject.GetUID() == r.set.UID && (f.Reason != failure || f.Event != "")
	})
	if at < 0 {
		return nil
	}
	return &findings[at]
}

// isOld reports whether a stall of which the record knows nothing is older than the record. The stored conditions
// then have it already, or it has come with a restore, or the status is of a controller that wrote no conditions.
func (r *Record) isOld(stall *change.Finding) bool {
	conditions := r.set.Status.Conditions
	ready := meta.FindStatusCondition(conditions, v1.ConditionReady)
	if stall.Reason == v1.ReasonRestoring || ready != nil && ready.Reason == string(v1.ReasonRestoring) {
		return true
	}
	if ready == nil {
		return r.set.Status.Stacks > 0
	}
	known := meta.FindStatusCondition(conditions, v1.ConditionStalled)
	return known != nil && (known.Reason == string(stall.Reason) || strings.Contains(known.Message, stall.Message))
}

func (r *Record) stalled(stall *change.Finding) v1.Notification {
	c := r.scope.Container
	n := v1.Notification{
		Occasion: v1.OccasionStalled, Reason: stall.Reason, Version: change.Plain(r.set.Spec.StackTemplate.Spec.Version),
		Message: r.set.Name + " is stalled: " + stall.Message, Command: Command(r.set, "status"),
	}
	if c.FindStack(c.CurrentStack) != nil {
		n.Stack = c.CurrentStack
	}
	if status := r.set.Status.Release; status != nil {
		n.Stable = status.Stable
		if status.Plan != nil {
			n.Stack, n.Attempt, n.Step = status.Candidate, status.Attempt, status.Step
		}
	}
	return n
}
