package release

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/gate"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// none is the position of a Stack that is not there.
const none = model.NoStack

// view answers questions about a container and one status of its release,
// which may be the recorded one or one in the making. None of its methods changes anything.
type view struct {
	o      *observed.State
	set    *v1.StackSet
	scope  *change.Scope
	status *v1.ReleaseStatus
	state  State
	// weights is the actual weights or, if nothing serves, those of the gate's fallback. There is none for a first Stack.
	weights traffic.Weights
}

// newView takes a nil status for an empty one.
func newView(scope *change.Scope, o *observed.State, status *v1.ReleaseStatus) view {
	v := view{o: o, set: o.StackSet, scope: scope, status: status, state: StateOf(status), weights: o.Routes.Weights()}
	if status == nil {
		v.status = &v1.ReleaseStatus{}
	}
	if v.weights.Sum() == 0 && !v.awaitsFirst() {
		v.weights = gate.Fallback(o)
	}
	return v
}

// record returns what the history says of a Stack, or nil.
func (v *view) record(stack int) *v1.ReleaseRecord {
	if stack == none {
		return nil
	}
	return history.Of(v.status, v.o.Stacks[stack].Stack)
}

// known finds a Stack that must be the very one that the status speaks of, and not a later one of its name.
func (v *view) known(name string) int {
	if i := v.o.FindVersion(name); v.record(i) != nil {
		return i
	}
	return none
}

func (v *view) stable() int { return v.known(v.status.Stable) }

func (v *view) candidate() int { return v.known(v.status.Candidate) }

// target is the Stack that the spec named when the status was recorded.
func (v *view) target() int { return v.o.FindVersion(v.status.Target) }

func (v *view) name(stack int) string { return v.o.Stacks[stack].Name }

func (v *view) live(stack int) *workload.State { return &v.o.Stacks[stack].Live }

// targetRecord returns the record of the target, even if that has been deleted.
func (v *view) targetRecord() *v1.ReleaseRecord {
	if target := v.target(); target != none {
		return v.record(target)
	}
	return history.ByName(v.status, v.status.Target)
}

// wasStable reports whether going to a Stack is a rollback.
func (v *view) wasStable(stack int) bool {
	record := v.record(stack)
	return record != nil && record.WasStable
}

// previous returns the Stack that was stable last before the present one.
func (v *view) previous() int {
	for _, record := range slices.Backward(v.status.History) {
		if record.Outcome == v1.OutcomeReplaced {
			return v.known(record.Stack)
		}
	}
	return none
}

// elapsed errs on the long side, as stored times are cut to the second. A missing time is long past.
func (v *view) elapsed(since *metav1.Time, duration time.Duration) bool {
	return since == nil || v.scope.Clock.Passed(model.EndOfSecond(since.Time).Add(duration))
}

// shortfall is the gate's judgement of a Stack at a size. It is empty if the Stack may gain traffic.
func (v *view) shortfall(stack int, size desired.Size) string {
	if !v.o.Routes.Routable(stack) {
		return "no route can reach it"
	}
	// A release sizes the Stacks that it moves traffic to, so they have no floor.
	if found := gate.CheckAt(v.o, stack, size, 0); !found.None() || stack == v.stable() || v.status.Health == nil {
		return found.Message
	}
	// Under a gate that asks for less than health does, a candidate would lose its traffic as soon as it had it.
	return v.unhealthy(stack, v.live(stack).Size)
}

func (v *view) matchAndMirror(step *v1.Step, candidate int) router.MatchAndMirror {
	return router.MatchAndMirror{
		Stable: v.stable(), Candidate: candidate, Match: step.Match, Mirror: traffic.FromPercent(step.Mirror),
		Sticky: v.sticky(candidate),
	}
}
