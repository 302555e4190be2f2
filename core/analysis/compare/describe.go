package compare

import (
	"fmt"
	"math"
	"strconv"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Describe says in one sentence what was seen on each side, and what is shown or still open.
func (s Settings) Describe(state *v1.Comparison) string {
	if state != nil && !s.sound(state) {
		return "The stored comparison is damaged, so it starts afresh with the next measurement."
	}
	state = s.resume(state)
	return fmt.Sprintf("The candidate %s and the baseline %s: %s.",
		describeSide(state.Seen.Candidate), describeSide(state.Seen.Baseline), s.finding(state))
}

func describeSide(t v1.Tally) string {
	if t.Requests == 0 {
		return "has no requests counted"
	}
	noun := "requests"
	if t.Requests == 1 {
		noun = "request"
	}
	return fmt.Sprintf("failed %s of %s %s (%s)",
		grouped(t.Errors), grouped(t.Requests), noun, percent(float64(t.Errors)/float64(t.Requests)))
}

func (s Settings) finding(state *v1.Comparison) string {
	switch {
	case s.worse.shown(state.Worse):
		return "the candidate has failed more often than chance explains"
	case s.withinMargin.shown(state.WithinMargin):
		factor := decimal(rounded(1+s.margin, 6))
		return fmt.Sprintf("the candidate's error rate was shown to be at most %s times the baseline's", factor)
	case s.negligible.shown(state.Negligible):
		return "the candidate's error rate was shown to be below " + percent(s.negligibleRate)
	case state.Last != nil && !possible(*state.Last):
		return "the counters show more errors than requests, so check the queries"
	case state.Seen.Candidate.Requests == 0:
		return "there is nothing to judge yet"
	}
	const open = "it is too early to tell"
	// farOff is more requests than are worth naming.
	const farOff = 1e12
	more := float64(state.Seen.Candidate.Requests) * min(
		s.worse.repeatsNeeded(state.Worse, state.Seen),
		s.withinMargin.repeatsNeeded(state.WithinMargin, state.Seen),
		s.negligible.repeatsNeeded(state.Negligible, state.Seen))
	if more > farOff {
		return open
	}
	return fmt.Sprintf("%s, and at these rates a verdict takes roughly %s more requests to the candidate",
		open, grouped(int64(rounded(max(more, 10), 1))))
}

// repeatsNeeded is how many more times all that was seen must be seen for the best bet alone to show the claim.
func (c claim) repeatsNeeded(evidence []float64, seen v1.Tallies) float64 {
	repeats := math.Inf(1)
	for i, b := range c.bets {
		gain := c.gain(b, seen)
		if gain > 0 {
			repeats = min(repeats, (c.enough-math.Log(b.weight)-evidence[i])/gain)
		}
	}
	return repeats
}

func percent(fraction float64) string { return decimal(rounded(100*fraction, 3)) + "%" }

// rounded keeps so many significant digits.
func rounded(x float64, digits int) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64)
	return x
}

// grouped writes a count with commas between its thousands.
func grouped(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
