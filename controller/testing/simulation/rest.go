package simulation

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/stackshift-io/stackshift/controller"
	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// rest is the last pass over an owner that the daemon leaves alone until it is woken.
type rest struct {
	result *controller.Result
	// outside is all that the pass was given from beyond the cache. A change of it wakes the owner.
	outside string
	// wakeAt is the next moment at which anything is due, a measurement too.
	wakeAt time.Time
}

func outsideOf(c *model.Container) string {
	return fmt.Sprint(*c.Options, c.Outages, c.Readings, c.Pods, c.Receivers, c.Receipts, c.Unsettled)
}

// restAfter returns nil if the owner does not rest after a pass. One that waits for an answer is passed over here as
// in any round, since the stand-ins for the pools work only during a pass.
func restAfter(c *model.Container, result *controller.Result) *rest {
	if !result.Rests || result.Failed || c.Unsettled != nil || len(result.Deliveries) > 0 {
		return nil
	}
	return &rest{result: result, outside: outsideOf(c), wakeAt: wakeAt(result)}
}

func wakeAt(result *controller.Result) time.Time {
	at := result.RecheckAt
	for _, request := range result.Measurements {
		at = model.Sooner(at, request.NotBefore)
	}
	return at
}

// disturb is the cache's notice of a change.
func (s *Simulation) disturb(owner model.Owner, _ snapshot.Urgency) {
	if state := s.daemon.owners[owner]; state != nil && !s.Sabotage.WakeUps {
		state.rest = nil
	}
}

// lasts reports whether a rest, which may be nil, goes on.
func (r *rest) lasts(c *model.Container, now time.Time) bool {
	return r != nil && (r.result.RecheckAt.IsZero() || now.Before(r.result.RecheckAt)) && r.outside == outsideOf(c)
}

// checkRest holds that a pass which the daemon skips would have come to the same as the last one.
func (s *Simulation) checkRest(ctx context.Context, c *model.Container, r *rest) {
	var missed []change.Write
	result := controller.Pass(ctx, c, writerFunc(func(writes []change.Write) []change.Outcome {
		missed = append(missed, writes...)
		outcomes := make([]change.Outcome, len(writes))
		for i := range outcomes {
			outcomes[i].Result = change.Skipped
		}
		return outcomes
	}), s.clock)
	var what string
	switch last := r.result; {
	case missed != nil:
		what = fmt.Sprint(missed[0].Verb, " ", missed[0].Key())
	case len(result.Events) > 0:
		what = "tell that " + result.Events[0].Message
	case len(result.Deliveries) > 0 || !reflect.DeepEqual(result.PodQueries, last.PodQueries) ||
		!reflect.DeepEqual(result.Measurements, last.Measurements) || !reflect.DeepEqual(result.Stacks, last.Stacks):
		what = "ask for or count something else"
	default:
		return
	}
	s.broken = cmp.Or(s.broken, fmt.Errorf("at %s nothing has woken %s, which would %s",
		s.Now.Format(time.TimeOnly), c.Owner.GetName(), what))
}

type writerFunc func([]change.Write) []change.Outcome

func (f writerFunc) Apply(_ context.Context, writes []change.Write) []change.Outcome {
	return f(writes)
}
