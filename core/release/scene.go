package release

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Scene is what a release sees of its container. Stacks are known by their position in it.
type Scene struct {
	*change.Builder
	Table *router.Table
	// Weights is the actual weights or, if nothing serves, those of the fallback.
	Weights traffic.Weights
	Live    []workload.State
	// Shortfall is the gate's judgement of a Stack at a size. It is empty if the Stack may gain traffic.
	Shortfall func(stack int, size workload.Override) string
}

// none is the position of a Stack that is not there.
const none = -1

// view is a scene with one status, which may be the recorded one or one in the making.
type view struct {
	*Scene
	set    *v1.StackSet
	status *v1.ReleaseStatus
}

// RecordOf returns what a StackSet's releases know about a Stack, or nil.
// A Stack that was made again under the same name starts afresh.
func RecordOf(status *v1.ReleaseStatus, stack metav1.Object) *v1.ReleaseRecord {
	if status == nil {
		return nil
	}
	at := slices.IndexFunc(status.History, func(record v1.ReleaseRecord) bool { return record.UID == stack.GetUID() })
	if at < 0 {
		return nil
	}
	return &status.History[at]
}

// Failed reports whether a Stack was aborted or rolled back, and has not been retried.
func Failed(record *v1.ReleaseRecord) bool {
	return record != nil && (record.Outcome == v1.OutcomeAborted || record.Outcome == v1.OutcomeRolledBack)
}

func (v *view) record(stack int) *v1.ReleaseRecord {
	if stack == none {
		return nil
	}
	return RecordOf(v.status, &v.Container.Stacks[stack])
}

// find returns the position of a lasting Stack that is no arm.
func (v *view) find(name string) int {
	if i, exists := v.Container.StackIndex(name); exists && !v.Container.Stacks[i].Leaving() && !v.Container.Stacks[i].IsArm() {
		return i
	}
	return none
}

// known is find for a Stack that must be the very one that the status speaks of.
func (v *view) known(name string) int {
	if i := v.find(name); v.record(i) != nil {
		return i
	}
	return none
}

func (v *view) name(stack int) string { return v.Container.Stacks[stack].Name }

// active reports whether the release sets sizes.
func (v *view) active() bool { return v.status.Plan != nil }

// moving reports whether a candidate is on its way to being stable.
func (v *view) moving() bool {
	return v.active() && v.status.Phase != v1.PhaseAborting && v.status.Phase != v1.PhaseSettling
}

// elapsed errs on the long side, as stored times are cut to the second. A missing time is long past.
func (v *view) elapsed(since *metav1.Time, duration time.Duration) bool {
	return since == nil || v.Passed(model.EndOfSecond(since.Time).Add(duration))
}

func (v *view) trial(st *stage) router.Trial {
	return router.Trial{Stable: v.known(v.status.Stable), Candidate: v.known(v.status.Candidate), Match: st.Match, Mirror: traffic.FromPercent(st.Mirror)}
}
