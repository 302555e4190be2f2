package forecast

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/controller"
	"github.com/stackshift-io/stackshift/core/assemble"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// maxPasses is far more than a container takes to come to rest while nothing else moves.
const maxPasses = 20

// course is what the controller does to a container while no time passes and no pod starts.
type course struct {
	// states has the container after each pass.
	states []*model.Container
	writes []change.Write
	stored []model.Object
	events []change.Event
	rests  bool
}

func (c *course) end() *model.Container { return c.states[len(c.states)-1] }

// follow runs passes until one writes nothing, and enters their writes into the index.
func (r *run) follow(ctx context.Context, index *model.Index, c *model.Container) *course {
	done, first := &course{}, len(r.server.Writes)
	for len(done.states) < maxPasses && !done.rests {
		before := len(r.server.Writes)
		result := controller.Pass(ctx, c, &r.server, func() time.Time { return r.Now })
		for i := before; i < len(r.server.Writes); i++ {
			if stored := r.server.Stored[i]; stored != nil {
				index.Put(stored)
			} else {
				index.Delete(r.server.Writes[i].Key())
			}
		}
		next := assemble.Container(index, model.OwnerOf(c.Owner))
		next.Options, next.Outages, next.Memo = c.Options, c.Outages, result.Container.Memo
		c, done.rests = next, len(r.server.Writes) == before
		done.states, done.events = append(done.states, c), append(done.events, result.Events...)
	}
	done.writes, done.stored = r.server.Writes[first:], r.server.Stored[first:]
	return done
}

// planOwner fills in what the controller would do for a StackSet or a free-standing experiment.
func (r *run) planOwner(ctx context.Context, m *manifest, item *Item) {
	if !r.Options.Enabled(m.key.Kind) {
		r.report.refuse(m.Errorf("kind", "%s", (&model.Container{Surroundings: model.Surroundings{Options: &r.Options}}).Off(m.key.Kind)))
		return
	}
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
	done := r.follow(ctx, r.index, start)
	if !done.rests {
		r.report.note("the controller would still be writing for %s after the %d passes that are shown", refOf(m.key), maxPasses)
	}
	item.Changes = slices.DeleteFunc(netChanges(done), func(c Change) bool {
		unseen := r.unseen[keyOf(model.Kind(c.Kind), c.Namespace, "")]
		if unseen {
			r.report.note("you may not list the kind %s in %s, so its changes are left out, and the rest is planned as if there were none of it", c.Kind, c.Namespace)
		}
		return unseen
	})
	// The controller's stamps will have another time, and two plans of one state should be equal.
	now := r.Now.UTC().Format(time.RFC3339Nano)
	for _, c := range item.Changes {
		for i := range c.Diff {
			c.Diff[i] = strings.ReplaceAll(c.Diff[i], now, "(then)")
		}
	}
	item.Conditions = conditionsOf(start, done)
	problems := len(r.report.Problems)
	r.judge(m, done.end(), item.Conditions)
	if set, is := done.end().Owner.(*v1.StackSet); is {
		item.Traffic, item.Release = shifts(start.StackSet, set), releaseOf(start.StackSet, set)
		if len(r.report.Problems) == problems {
			r.checkNextVersion(ctx, m, done.end())
		}
	}
}
