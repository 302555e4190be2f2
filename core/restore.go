package core

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/restore"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// mendRestore plans the next of the steps that make a restored container whole. If
// the container waits, it is not to be planned, as it lacks objects that bear on its traffic.
func mendRestore(scope *change.Scope, p pass) (changes change.Set, waits bool) {
	if p.adopted {
		return awaitRetry(scope), true // Only the next view has what the adopted objects own, and the names that they want.
	}
	var adoption restore.Adoption
	if len(scope.Container.Strays) > 0 {
		adoption = restore.Adopt(scope, new(p).futile)
	}
	if len(adoption.Changes.Writes) > 0 {
		return adoption.Changes, false
	}
	// A refusal may last, and must not keep a StackSet that has its status from aborting.
	refused := slices.ContainsFunc(p.failures, func(f change.Finding) bool { return f.Reason == v1.ReasonWriteRefused })
	if adoption.Incomplete && (!refused || restore.Unsettled(scope.Container)) {
		return awaitRetry(scope), true
	}
	if !p.statusRestored {
		if verdict := restore.Plan(scope); verdict.Waits || len(verdict.Changes.Writes) > 0 {
			return verdict.Changes, verdict.Waits
		}
	}
	mending, complete := restore.MendStacks(scope)
	if !complete && !refused {
		return awaitRetry(scope), true
	}
	return p.unlessFutile(mending), false
}

// awaitRetry says why nothing is planned in a pass that leaves something to mend.
func awaitRetry(scope *change.Scope) change.Set {
	b := scope.Builder()
	b.Wait(scope.Container.Owner, v1.ReasonRestoring, "", "restored objects have yet to be taken back")
	return b.Set
}

func (d *Decision) asRestoring(scope *change.Scope, changes change.Set) *Decision {
	d.restoring, d.Preliminary = true, len(changes.Writes) > 0
	return d.with(scope, changes)
}

// noteRestored takes note of the applied writes of a restoring plan, and of the container that they have left.
func (p *pass) noteRestored(d *Decision, outcomes []change.Outcome, next *model.Container) {
	p.adopted = p.adopted || len(next.Strays) < len(d.container.Strays)
	for i := range d.Writes {
		if w := &d.Writes[i]; outcomes[i].Result == change.Applied {
			p.statusRestored = p.statusRestored || w.Topic == change.TopicStackSetStatus
			p.restored = append(slices.Clip(p.restored), w.Key())
		}
	}
}

// maxMends is how often a pass may write one object to mend it, which is once for its metadata and
// once for its status. More would mean that a webhook undoes the write, and the pass would never end.
const maxMends = 2

// futile reports whether this pass has mended an object too often.
func (p *pass) futile(key model.Key) bool {
	count := 0
	for _, mended := range p.restored {
		if mended == key {
			count++
		}
	}
	return count >= maxMends
}

// unlessFutile leaves out the writes to such objects. None of the writes may depend on another.
func (p *pass) unlessFutile(changes change.Set) change.Set {
	changes.Writes = slices.DeleteFunc(changes.Writes, func(w *change.Write) bool { return p.futile(w.Key()) })
	return changes
}
