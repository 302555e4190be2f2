package compare

import (
	"math"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	// maxCounter is where counters that are float64 stop counting by one.
	maxCounter = 1 << 53
	// maxSeen leaves room to add batches, and the two sides, without overflow.
	maxSeen = 1 << 61
)

// Observe returns the state after one more reading of the counters. The first reading only sets the starting point.
// The previous state is not changed. If it is nil, or none that Observe can have made, the comparison starts afresh.
func (s Settings) Observe(previous *v1.Comparison, counters v1.Tallies) *v1.Comparison {
	state := s.resume(previous)
	last := state.Last
	state.Last = nil
	if !within(counters, maxCounter) {
		return state
	}
	if last == nil {
		state.Last = &counters
		return state
	}

	batch := v1.Tallies{
		Baseline:  rise(last.Baseline, counters.Baseline),
		Candidate: rise(last.Candidate, counters.Candidate),
	}
	// A reading that fell is no starting point: a pod that missed one scrape comes back with its whole past,
	// and of two counters that are out of step the second falls one reading later.
	fell := sum(*last, batch) != counters
	if !fell {
		state.Last = &counters
	}
	s.weigh(state, batch, fell || !possible(batch))
	return state
}

// Add returns the state after one more batch, whose requests must be in no other. It treats the previous
// state as Observe does.
func (s Settings) Add(previous *v1.Comparison, batch v1.Tallies) *v1.Comparison {
	state := s.resume(previous)
	if within(batch, maxCounter) {
		s.weigh(state, batch, !possible(batch))
	}
	return state
}

// weigh adds a batch to the evidence for each claim.
func (s Settings) weigh(state *v1.Comparison, batch v1.Tallies, doubtful bool) {
	s.worse.weigh(state.Worse, batch, doubtful)
	s.withinMargin.weigh(state.WithinMargin, batch, doubtful)
	s.negligible.weigh(state.Negligible, batch, doubtful)
	if !doubtful {
		before := reserve(state.Seen)
		state.Seen = sum(state.Seen, batch)
		s.worse.restake(state.Worse, before-reserve(state.Seen))
	}
}

// Verdict is Failed, Successful or Running. Failed is final, and Successful can only turn into Failed.
//
// Worse beats within the margin: the margin is the doubt that a pass may leave, and no allowance for known harm.
// Also, the evidence for a pass may be older than the candidate's trouble.
func (s Settings) Verdict(state *v1.Comparison) v1.Verdict {
	switch {
	case !s.sound(state):
		return v1.VerdictRunning
	case s.worse.shown(state.Worse):
		return v1.VerdictFailed
	case s.withinMargin.shown(state.WithinMargin), s.negligible.shown(state.Negligible):
		return v1.VerdictSuccessful
	default:
		return v1.VerdictRunning
	}
}

// resume returns a copy of a sound state, or else a new one.
func (s Settings) resume(previous *v1.Comparison) *v1.Comparison {
	if s.sound(previous) {
		return previous.DeepCopy()
	}
	state := &v1.Comparison{}
	for range s.worse.bets {
		state.Worse = append(state.Worse, math.Log1p(-reserve(state.Seen)))
	}
	for range s.withinMargin.bets {
		state.WithinMargin = append(state.WithinMargin, 0)
	}
	for range s.negligible.bets {
		state.Negligible = append(state.Negligible, 0)
	}
	return state
}

// sound reports whether a state has the right shape, and no more evidence than its own counts allow.
func (s Settings) sound(state *v1.Comparison) bool {
	return state != nil && within(state.Seen, maxSeen) && possible(state.Seen) &&
		(state.Last == nil || within(*state.Last, maxCounter)) &&
		s.worse.couldHave(state.Worse, state.Seen.Candidate.Errors) &&
		s.withinMargin.couldHave(state.WithinMargin, state.Seen.Baseline.Errors) &&
		s.negligible.couldHave(state.Negligible, state.Seen.Candidate.Requests-state.Seen.Candidate.Errors)
}

// within reports whether all four counters are from 0 to most.
func within(t v1.Tallies, most int64) bool {
	return min(t.Baseline.Requests, t.Baseline.Errors, t.Candidate.Requests, t.Candidate.Errors) >= 0 &&
		max(t.Baseline.Requests, t.Baseline.Errors, t.Candidate.Requests, t.Candidate.Errors) <= most
}

// possible reports whether neither side has more errors than requests.
func possible(t v1.Tallies) bool {
	return t.Baseline.Errors <= t.Baseline.Requests && t.Candidate.Errors <= t.Candidate.Requests
}

// rise is by how much each counter rose, and 0 for one that fell.
func rise(from, to v1.Tally) v1.Tally {
	return v1.Tally{Requests: max(0, to.Requests-from.Requests), Errors: max(0, to.Errors-from.Errors)}
}

func sum(a, b v1.Tallies) v1.Tallies {
	return v1.Tallies{Baseline: add(a.Baseline, b.Baseline), Candidate: add(a.Candidate, b.Candidate)}
}

func add(a, b v1.Tally) v1.Tally {
	return v1.Tally{Requests: a.Requests + b.Requests, Errors: a.Errors + b.Errors}
}
