package forecast

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/controller"
	"github.com/stackshift-io/stackshift/core"
	"github.com/stackshift-io/stackshift/core/assemble"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// maxPasses is far more than a container takes to come to rest while nothing else moves.
const maxPasses = 20

// history is what the controller does to a container while no time passes and no pod starts.
type history struct {
	passes []pass
	// writes holds those of all passes, and stored what each of them leaves, which is nil for a deletion.
	writes []change.Write
	stored []model.Object
	// atRest means that the last pass wrote nothing.
	atRest bool
}

// pass is the outcome of one of the controller's passes.
type pass struct {
	after  *model.Container
	events []change.Event
}

// end returns the container as the last pass has left it.
func (h *history) end() *model.Container { return h.passes[len(h.passes)-1].after }

// runPasses runs passes until one writes nothing, and enters their writes into the index.
func (r *run) runPasses(ctx context.Context, index *model.Index, c *model.Container) *history {
	done := &history{}
	for len(done.passes) < maxPasses && !done.atRest {
		first := len(r.server.Writes)
		result := controller.Pass(ctx, c, &r.server, func() time.Time { return r.Now })
		writes, stored := r.server.Writes[first:], r.server.Stored[first:]
		for i, obj := range stored {
			if obj == nil {
				index.Delete(writes[i].Key())
			} else {
				index.Put(noticed(writes[i].Live, obj))
			}
		}
		next := assemble.Container(index, model.OwnerOf(c.Owner))
		next.Options, next.Outages, next.Receivers, next.Memo = c.Options, c.Outages, c.Receivers, result.Container.Memo
		c = next

		done.passes = append(done.passes, pass{after: next, events: result.Events})
		done.writes = append(done.writes, writes...)
		done.stored = append(done.stored, stored...)
		done.atRest = len(writes) == 0
	}
	return done
}

// planOwner fills in what the controller would do for a StackSet or a free-standing experiment.
func (r *run) planOwner(ctx context.Context, m *manifest, item *Item) {
	if !r.Options.Enabled(m.key.Kind) {
		empty := model.Container{Surroundings: model.Surroundings{Options: &r.Options}}
		r.report.refuse(m.Errorf("kind", "%s", empty.Off(m.key.Kind)))
		return
	}
	r.assumeReferent(m.stored)
	standIns := r.assume(m)
	defer func() {
		for _, key := range standIns {
			r.index.Delete(key)
		}
	}()
	start := r.container(r.index, m.stored)
	if start == nil {
		r.report.note("%s belongs to a release, so what the controller does with it is not shown", refOf(m.key))
		return
	}
	done := r.runPasses(ctx, r.index, start)
	if !done.atRest {
		r.report.note("the controller would still be writing for %s after the %d passes that are shown",
			refOf(m.key), maxPasses)
	}
	item.Changes = r.withoutUnseen(netChanges(done))
	hideTime(item.Changes, r.Now)
	item.Conditions = conditionsOf(start, done)

	earlierProblems := len(r.report.Problems)
	r.blameStalls(m, done.end().CurrentStack, item.Conditions)
	set, ok := done.end().Owner.(*v1.StackSet)
	if !ok {
		return
	}
	if core.PodSelector(done.end()) != "" {
		r.report.note("the plan sees no pods of %s, so it leaves out the labels of its split, and what waits for them",
			refOf(m.key))
	}
	r.warnOfZero(m, set)
	r.noteProtection(m, set)
	item.Traffic = shiftsOf(start.StackSet, set)
	item.Release = releaseOf(start.StackSet, set)
	if len(r.report.Problems) == earlierProblems {
		r.checkNextVersion(ctx, m, done.end())
	}
}

// withoutUnseen drops the changes to kinds that the user may not list, since those objects may well exist already.
func (r *run) withoutUnseen(changes []Change) []Change {
	return slices.DeleteFunc(changes, func(c Change) bool {
		unseen := r.unseen[keyOf(model.Kind(c.Kind), c.Namespace, "")]
		if unseen {
			r.report.note("you may not list the kind %s in %s, so its changes are left out, "+
				"and the rest is planned as if there were none of it", c.Kind, c.Namespace)
		}
		return unseen
	})
}

// hideTime takes the plan's own time out of the diffs. The controller's
// stamps will have another time, and two plans of one state should be equal.
func hideTime(changes []Change, now time.Time) {
	stamps := strings.NewReplacer(now.UTC().Format(time.RFC3339Nano), "(then)", now.UTC().Format(time.RFC3339), "(then)")
	for _, c := range changes {
		for i := range c.Diff {
			c.Diff[i] = stamps.Replace(c.Diff[i])
		}
	}
}
