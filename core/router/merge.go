package router

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/model"
)

// lags reports whether a router may be held at other weights than the rest. That is so
// for a leaving one whose routes are per Stack, once a Stack that it has no route for gets weight.
func (m *member) lags() bool { return m.leaving && m.traits.PerStack }

// carries reports whether a router has anything to say about weights.
func (m *member) carries() bool { return m.state.Shares != nil && !m.state.Follows }

// merge is the one rule for reading routers that stand side by side. One of them leads, and its weights are the actual
// ones. The others can only make the planner more careful: a Stack serves if any router may send it a request,
// drains from the latest change in any, and must be judged by the gate if its route would grow in any.
func (t *Table) merge() []Share {
	lead := t.lead()
	var merged []Share
	switch {
	case lead == nil:
		merged = t.sharesByStatus()
	case len(t.members) == 1:
		return lead.state.Shares
	default:
		merged = slices.Clone(lead.state.Shares)
	}
	for i := range t.members {
		if other := &t.members[i]; other != lead {
			for stack, share := range other.state.Shares {
				merged[stack] = other.mergeInto(merged[stack], share)
			}
		}
	}
	return merged
}

// lead returns the first router that has weights of its own and keeps up. Failing
// that, it returns the first with weights of its own, and then the first with any.
func (t *Table) lead() *member {
	var lead *member
	best := 0
	for i := range t.members {
		if rank := t.members[i].rank(); rank > best {
			lead, best = &t.members[i], rank
		}
	}
	return lead
}

func (m *member) rank() int {
	switch {
	case !m.carries():
		return 0
	case !m.state.OwnWeights:
		return 1
	case m.lags():
		return 2
	}
	return 3
}

func (m *member) mergeInto(merged, own Share) Share {
	merged.Serving = merged.Serving || own.Serving
	merged.ChangedAt = model.Later(merged.ChangedAt, own.ChangedAt)
	if !m.state.OwnWeights || own.LeftOut {
		return merged
	}
	// A route that has fallen behind catches up through the gate.
	merged.Ungated = min(merged.Ungated, own.Ungated)
	// A router that lags may never agree again, and must not keep a switch from ending.
	if !m.lags() {
		merged.Uncertain = merged.Uncertain || own.Uncertain || own.Weight != merged.Weight
	}
	return merged
}

// sharesByStatus is for a container in which no router has anything to say about weights.
func (t *Table) sharesByStatus() []Share {
	shares := make([]Share, len(t.reported))
	for i, weight := range FillUp(t.Container, t.reported) {
		shares[i] = Share{Weight: weight, Ungated: weight, Serving: weight > 0}
	}
	return shares
}
