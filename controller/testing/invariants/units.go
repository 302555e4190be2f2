package invariants

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"
)

// unitCount is how many of a Stack's pods or groups were wanted and ready, from a moment on.
type unitCount struct {
	since       time.Time
	size, ready int
}

// keptCounts is for how long a count is remembered once it is outdated. No view is that old.
const keptCounts = 10 * time.Minute

func (s *stack) size() int {
	if s.deployment != nil {
		return int(ptr.Deref(s.deployment.Spec.Replicas, 1))
	}
	return groupsWanted(s.object)
}

// readyUnits counts those of any template, as all of them answer requests.
func (s *stack) readyUnits() int {
	if d := s.deployment; d != nil {
		return min(int(max(d.Status.ReadyReplicas, d.Status.AvailableReplicas)), s.size())
	}
	return min(s.readyGroups(), s.size())
}

func (s *stack) noteCount(at time.Time) {
	now := unitCount{since: at, size: s.size(), ready: s.readyUnits()}
	if last := len(s.counts) - 1; last < 0 || s.counts[last].size != now.size || s.counts[last].ready != now.ready {
		s.counts = append(s.countsSince(at.Add(-keptCounts)), now)
	}
	if now.size > 0 {
		s.gated = min(s.gated, now.size)
	}
}

// countsSince returns the counts that a view from after horizon may show.
func (s *stack) countsSince(horizon time.Time) []unitCount {
	counts := s.counts
	for len(counts) > 1 && !counts[1].since.After(horizon) {
		counts = counts[1:]
	}
	return counts
}

// mayHaveSeen reports whether the view that w was planned from may have shown a count of some sort.
func (s *stack) mayHaveSeen(w *write, fits func(unitCount) bool) bool {
	return slices.ContainsFunc(s.countsSince(w.horizon), fits)
}

func (c unitCount) dead() bool { return c.ready == 0 }

func (c unitCount) alive() bool { return c.ready > 0 }
