package release

import (
	"cmp"

	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/traffic"
)

// The base is the size that serves all traffic. An attempt takes it from the
// stable Stack, and from then on only raises it, so no step is sized for a load that is past.
// The StackSet's spec.replicas says what the load is, so with that the base follows it up and down.

// scale returns spec.replicas, which must be set, as a base. Nothing is sized from the base while it is 0.
func (v *view) scale() int32 { return min(max(*v.set.Spec.Replicas, 1), maxReplicas) }

// baseSize returns the stable Stack's size, and at least its autoscaler's minimum.
// One that forwards has none, so the candidate's own stands in.
func (v *view) baseSize(candidate int) int32 {
	if v.set.Spec.Replicas != nil {
		return v.scale()
	}
	at := v.stable()
	stable := &v.o.Stacks[at]
	size := max(cmp.Or(stable.Live.Size, stable.Replicas()), sizing.Minimum(&stable.Spec.Application))
	if v.divided() && v.weights[at] < traffic.Total {
		size = max(size, v.ownSize(at)) // It has only its part.
	}
	if stable.Live.Podless {
		size = v.ownSize(candidate)
	}
	return min(max(size, 1), maxReplicas)
}

// baseOfNext returns the base of a new attempt.
// One that is under way may have shrunk the stable Stack, so its base still stands.
func (v *view) baseOfNext(candidate int) int32 {
	if v.state != Idle {
		return v.status.BaseReplicas
	}
	return v.baseSize(candidate)
}

// ownSize returns the size at which a Stack's spec starts it.
func (v *view) ownSize(stack int) int32 {
	s := &v.o.Stacks[stack]
	return min(max(s.Replicas(), sizing.Minimum(&s.Spec.Application)), maxReplicas)
}

// rebase raises the base to what serves now, before a step or the promotion sizes the candidate from it.
func (m *machine) rebase() {
	status, stable, candidate := m.status, m.stable(), m.candidate()
	if m.set.Spec.Replicas != nil {
		status.BaseReplicas = m.scale()
		return
	}
	if stable == none || candidate == none || m.live(stable).Podless {
		return
	}
	serving := m.live(stable).Size
	if !m.divided() {
		serving += m.addedByAutoscaler(candidate)
	}
	status.BaseReplicas = min(max(status.BaseReplicas, serving), maxReplicas)
}

// addedByAutoscaler returns the units that the load has added to the candidate, beyond the sizes of its
// steps. The steps' own units do not count, as the stable Stack has kept the units that they relieve.
func (v *view) addedByAutoscaler(candidate int) int32 {
	status := v.status
	if status.Step < 1 || v.weights[candidate] == 0 || v.o.Stacks[candidate].Spec.Autoscaler == nil {
		return 0
	}
	var largest int32
	for number := range status.Step {
		largest = max(largest, resolveStep(status.Plan, number+1, status.BaseReplicas).size)
	}
	return min(max(v.live(candidate).Size-largest, 0), maxReplicas)
}

// followScaling raises the base between steps. Otherwise an edit of the stable Stack would have no
// effect while the release pins the sizes, and a slow promotion would be made for the load at its start.
func (m *machine) followScaling() {
	if m.set.Spec.Replicas != nil {
		if m.state != Idle && !m.parked() {
			m.status.BaseReplicas = m.scale()
		}
		return
	}
	stable := m.stable()
	if m.state == Idle || stable == none || m.live(stable).Podless {
		return
	}
	if m.state == Settling && m.status.Plan.MaxSurge != nil && m.occupiedBeside(stable) > 0 {
		return // The new version's own size must not widen the surge while the old one is still there.
	}
	own := &m.o.Stacks[stable].Spec.Application
	least := m.o.Stacks[stable].Replicas()
	if own.Autoscaler != nil {
		least = sizing.Minimum(own)
	}
	if m.state == Promoting && m.weights[stable] > 0 {
		least = max(least, m.live(stable).Size)
	}
	m.status.BaseReplicas = min(max(m.status.BaseReplicas, least), maxReplicas)
}
