package compare

import (
	"math"
	"math/rand/v2"
	"testing"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// binomial draws how many of n requests fail, by inversion. The work grows with the errors, not with n.
func binomial(random *rand.Rand, n int64, p float64) int64 {
	if n == 0 {
		return 0
	}
	if p > 0.5 {
		return n - binomial(random, n, 1-p)
	}
	if float64(n)*p > 400 { // The chance of no error would underflow.
		return binomial(random, n/2, p) + binomial(random, n-n/2, p)
	}
	var k int64
	mass := math.Exp(float64(n) * math.Log1p(-p))
	odds := p / (1 - p)
	for left := random.Float64(); left > mass && k < n; k++ {
		left -= mass
		mass *= odds * float64(n-k) / float64(k+1)
	}
	return k
}

func TestBinomialHasTheRightMeanAndVariance(t *testing.T) {
	const draws = 10000
	random := rand.New(rand.NewPCG(1, 1))
	for n, p := range map[int64]float64{1: 0.2, 20: 0.9, 30000: 0.0001, 20000: 0.05} {
		mean, variance := float64(n)*p, float64(n)*p*(1-p)
		var deviations, squares float64
		for range draws {
			deviation := float64(binomial(random, n, p)) - mean
			deviations += deviation
			squares += deviation * deviation
		}
		if math.Abs(deviations) > 4*math.Sqrt(variance*draws) || math.Abs(squares/draws/variance-1) > 0.07 {
			t.Errorf("n %d, p %v: the mean is off by %v; the variance is %v, not %v",
				n, p, deviations/draws, squares/draws, variance)
		}
	}
}

// faults are what goes wrong with the counters of a side.
type faults struct {
	// fragile is the share of the side's traffic on pods that restart after one batch in ten. A fall that is smaller
	// than the other pods' rise is hidden in the sum.
	fragile float64
	// slip is the most of a batch by which one counter trails the other.
	slip float64
}

// side is the simulated pods of one version.
type side struct {
	faults

	random         *rand.Rand
	steady, shaken v1.Tally
}

// serve handles a batch, and returns the sum of the pods' counters as a scrape sees it.
func (s *side) serve(requests int64, rate float64) v1.Tally {
	count := func(on *v1.Tally, n int64) int64 {
		failed := binomial(s.random, n, rate)
		on.Requests += n
		on.Errors += failed
		return failed
	}
	fragile := int64(s.fragile * float64(requests))
	late := int64(s.slip * s.random.Float64() * float64(requests))
	if s.fragile > 0 && s.random.IntN(10) == 0 {
		s.shaken = v1.Tally{}
	}
	count(&s.shaken, fragile)
	count(&s.steady, requests-fragile-late)
	lateErrors := count(&s.steady, late)

	read := v1.Tally{Requests: s.steady.Requests + s.shaken.Requests, Errors: s.steady.Errors + s.shaken.Errors}
	if s.random.IntN(2) == 0 {
		read.Requests -= late
	} else {
		read.Errors -= lateErrors
	}
	return read
}

// A judge follows one run. It is given every reading after the first, which is all zeros.
type judge func(v1.Tallies) v1.Verdict

func sequential(s Settings) judge {
	state := s.Observe(nil, v1.Tallies{})
	return func(counters v1.Tallies) v1.Verdict {
		state = s.Observe(state, counters)
		return s.Verdict(state)
	}
}

// zTest is the one-sided test of two proportions at 5%, wrongly repeated at every look.
func zTest(counters v1.Tallies) v1.Verdict {
	b, c := counters.Baseline, counters.Candidate
	pooled := float64(b.Errors+c.Errors) / float64(b.Requests+c.Requests)
	spread := math.Sqrt(pooled * (1 - pooled) * (1/float64(b.Requests) + 1/float64(c.Requests)))
	switch {
	case rateOf(c)-rateOf(b) > 1.645*spread:
		return v1.VerdictFailed
	case 1.5*rateOf(b)-rateOf(c) > 1.645*math.Sqrt(2.25*varianceOf(b)+varianceOf(c)):
		return v1.VerdictSuccessful
	default:
		return v1.VerdictRunning
	}
}

// threshold fails a candidate whose error rate so far is above a limit. It passes one only by running out of time.
func threshold(limit float64) judge {
	return func(counters v1.Tallies) v1.Verdict {
		if rateOf(counters.Candidate) > limit {
			return v1.VerdictFailed
		}
		return v1.VerdictRunning
	}
}

func rateOf(t v1.Tally) float64     { return float64(t.Errors) / float64(t.Requests) }
func varianceOf(t v1.Tally) float64 { return rateOf(t) * (1 - rateOf(t)) / float64(t.Requests) }
