package release

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/gate"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A retreat is a move of traffic away from a Stack that has failed or is unhealthy, the giver, to the Stack that is
// to have it, the refuge. The gate would hold such a move for one unready unit, so a retreat asks less:
//
//	the giver            moves all at once if              and else
//	has no ready unit    the refuge has a ready unit       nothing
//	has failed           the refuge is healthy             what the refuge's ready units can carry
//	has lost its health                                    what the refuge's ready units can carry
//
// Under maxSurge a healthy refuge may still be small, so a failed giver that serves keeps to the rounds.
// While spec.replicas is 0 no unit is worth waiting for, so all moves at once.

// retreat is the next weights after a retreat.
type retreat struct {
	next traffic.Weights
	// refuge is none if no traffic had to leave a giver.
	refuge    int
	admission desired.Admission
	// stuck is the traffic that stays with the givers.
	stuck traffic.Weight
}

// retreatFrom moves as much as is safe of what some next weights leave with the givers.
func (v *view) retreatFrom(g *goal, next traffic.Weights) retreat {
	refuge := g.stable
	if v.state == RollingBack && !v.lost(g.candidate) {
		refuge = g.candidate
	}
	givers := v.givers(g, next, refuge)
	if givers == nil {
		return retreat{next: next, refuge: none}
	}
	r := retreat{next: slices.Clone(next), refuge: refuge}
	var most traffic.Weight
	for _, giver := range givers {
		limit := v.mostForRefuge(g, refuge, giver)
		surplus := max(min(r.next[giver]-g.weights[giver], g.weights[refuge]-r.next[refuge]), 0)
		moved := max(min(surplus, limit-r.next[refuge]), 0)
		r.next[giver] -= moved
		r.next[refuge] += moved
		r.stuck += surplus - moved
		most = max(most, limit)
	}
	// The weight may have reached only some of the routes. The others must catch up on the same terms.
	switch weight := r.next[refuge]; {
	case weight > most || !v.o.Routes.Grows(refuge, weight):
	case v.status.Forced || v.parked():
		r.admission = desired.ByForce
	default:
		r.admission = desired.AsRefuge
	}
	return r
}

// givers returns the Stacks whose traffic is to retreat. The dead come first, as all their requests fail.
func (v *view) givers(g *goal, next traffic.Weights, refuge int) []int {
	if refuge == none || !v.o.Routes.Grows(refuge, g.weights[refuge]) {
		return nil
	}
	var givers []int
	for i, weight := range next {
		share := &v.o.Routes.Shares[i]
		losing := weight > g.weights[i] || i != refuge && share.Serving && share.Uncertain
		if losing && (v.isBeingLeft(i) || v.lost(i) || v.o.Dead(i) || v.parked()) {
			givers = append(givers, i)
		}
	}
	slices.SortStableFunc(givers, func(a, b int) int { return model.TrueFirst(v.o.Dead(a), v.o.Dead(b)) })
	return givers
}

// isBeingLeft reports whether an abort or a rollback is the reason that a Stack loses traffic.
func (v *view) isBeingLeft(stack int) bool {
	return v.state == Aborting || v.state == RollingBack && stack != v.candidate() || history.Failed(v.record(stack))
}

// mostForRefuge returns the weight up to which a refuge takes a giver's traffic now.
func (v *view) mostForRefuge(g *goal, refuge, giver int) traffic.Weight {
	live := v.live(refuge)
	switch {
	case (v.parked() || v.status.Forced && v.isBeingLeft(giver)) && v.o.Routes.Routable(refuge):
		return traffic.Total
	case !gate.CheckRefuge(v.o, refuge).None():
		return 0
	case v.o.Dead(giver) || live.Podless:
		return traffic.Total
	case v.isBeingLeft(giver) && g.surgeTargets == nil && v.healthyRefuge(g, refuge):
		return traffic.Total
	}
	return weightFor(v.fullSize(refuge), live.Serving())
}

// fullSize returns the size at which a refuge carries all traffic.
func (v *view) fullSize(refuge int) int32 {
	if v.state == Idle {
		return max(min(v.live(refuge).Size, maxReplicas), 1)
	}
	return v.capacity()
}

// healthyRefuge judges a refuge by the size that carries all traffic, or by the one planned if that is all it can have.
// Turning the withdrawal off says nothing of how few units can carry an application, so the default applies then.
func (v *view) healthyRefuge(g *goal, refuge int) bool {
	size := v.fullSize(refuge)
	if hasOnlyAPart := g.parts != nil && g.weights[refuge] < traffic.Total; !hasOnlyAPart {
		planned := sizing.Of(&v.o.Stacks[refuge], sizing.Needs{Desired: g.stacks[refuge].Size, InUse: true})
		size = min(size, planned.Replicas)
	}
	percent := cmp.Or(healthPercent(v.set, v.status.Plan), defaultHealthPercent)
	return hasShare(v.live(refuge).Serving(), size, percent)
}

// reportStuck says why traffic stays with the givers, and how to move it.
func reportStuck(b *change.Builder, v *view, g *goal, r retreat) {
	// Rounds under maxSurge leave traffic behind all the time. One that takes too long is reported as overdue.
	if r.stuck == 0 || g.surgeTargets != nil && !v.overdue() {
		return
	}
	s := &v.o.Stacks[r.refuge]
	if g.parts != nil && s.Live.Diagnosis.Why == "" && !v.overdue() {
		return // It had only its part of the size, and is growing again.
	}
	why := gate.CheckRefuge(v.o, r.refuge).Message
	if why == "" {
		why = fmt.Sprintf("%d of the %d %s it needs for all traffic are ready",
			s.Live.Serving(), v.fullSize(r.refuge), s.Workload.Traits().Units)
	}
	verb := Abort
	if r.refuge == g.candidate {
		verb = Rollback
	}
	b.Warn(v.set, v1.ReasonCapacityShort, EventStalled,
		"%s%% of the traffic has yet to move to %s, as %s. It follows as the Stack gets ready, or at once with %s --force",
		r.stuck, s.Name, s.Live.Diagnosis.Explain(why), verb)
}
