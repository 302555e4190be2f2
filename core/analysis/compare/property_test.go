package compare

import (
	"encoding/json"
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func drawSettings(t *rapid.T) Settings {
	s, err := SettingsOf(&v1.Compare{
		Margin:         rapid.Ptr(rapid.Float64Range(0.01, 10), true).Draw(t, "margin"),
		Alpha:          rapid.Ptr(rapid.Float64Range(0.000001, 0.25), true).Draw(t, "alpha"),
		NegligibleRate: rapid.Ptr(rapid.Float64Range(0, 0.5), true).Draw(t, "negligibleRate"),
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func drawBatch(t *rapid.T) v1.Tallies {
	b := rapid.Int64Range(0, 1e6).Draw(t, "baseline")
	c := rapid.Int64Range(0, 1e6).Draw(t, "candidate")
	baselineErrors := rapid.Int64Range(0, b).Draw(t, "baseline's errors")
	candidateErrors := rapid.Int64Range(0, c).Draw(t, "candidate's errors")
	return reading{b, baselineErrors, c, candidateErrors}.tallies()
}

// This is the premise of Ville's inequality, summed exactly over every outcome of a batch, at rates up to 99.9%.
func TestNoBetGainsOnAverageWhileItsClaimIsFalse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSettings(t)
		b := rapid.Int64Range(0, 12).Draw(t, "baseline")
		c := rapid.Int64Range(0, 12).Draw(t, "candidate")
		rate := float64(rapid.IntRange(1, 999).Draw(t, "permille")) / 1000
		slack := rapid.SampledFrom([]float64{1, 0.9, 0.1}).Draw(t, "slack")
		for _, test := range []struct {
			name                string
			claim               claim
			baseline, candidate float64
		}{
			{"worse", s.worse, rate, rate * slack},
			{"withinMargin", s.withinMargin, rate * slack / (1 + s.margin), rate},
			{"negligible", s.negligible, rate, min(0.999, s.negligibleRate/slack)},
		} {
			for _, bet := range test.claim.bets {
				var mean float64
				for i := range b + 1 {
					for j := range c + 1 {
						gain := test.claim.gain(bet, reading{b, i, c, j}.tallies())
						mean += chance(i, b, test.baseline) * chance(j, c, test.candidate) * math.Exp(gain)
					}
				}
				if !(mean <= 1+1e-9) {
					t.Fatalf("%s: the bet on %v returns %v", test.name, bet.on, mean)
				}
			}
		}
	})
}

func TestAnyReadingsKeepTheStateSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSettings(t)
		var state *v1.Comparison
		var counters v1.Tallies
		for range rapid.IntRange(1, 12).Draw(t, "readings") {
			counters = sum(counters, drawBatch(t))
			if rapid.IntRange(0, 4).Draw(t, "wild") == 4 {
				wild := rapid.OneOf(rapid.Int64(), rapid.Int64Range(0, maxCounter))
				counters = reading(rapid.SliceOfN(wild, 4, 4).Draw(t, "counters")).tallies()
			}
			before := state.DeepCopy()
			next := s.Observe(state, counters)
			if !reflect.DeepEqual(before, state) {
				t.Fatal("the previous state was changed")
			}
			text, err := json.Marshal(next)
			if err != nil || len(text) > 700 {
				t.Fatalf("%s: %v", text, err)
			}
			state = &v1.Comparison{}
			if err := json.Unmarshal(text, state); err != nil || !reflect.DeepEqual(next, state) || !s.sound(state) {
				t.Fatalf("%s does not survive being stored: %v", text, err)
			}
			was, is := s.Verdict(before), s.Verdict(state)
			if was.Final() && is != was && is != failed {
				t.Fatalf("%s became %s", was, is)
			}
			if text := s.Describe(state); len(text) > 350 {
				t.Fatalf("too long: %s", text)
			}
		}
	})
}

func TestADoubtfulBatchBringsNoVerdict(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSettings(t)
		first := drawBatch(t)
		state := s.Observe(s.after(reading{}), first)
		counters := sum(first, drawBatch(t))
		from, to := first.Baseline, &counters.Baseline
		if rapid.Bool().Draw(t, "on the candidate") {
			from, to = first.Candidate, &counters.Candidate
		}
		by := rapid.Int64Range(1, 1000).Draw(t, "by")
		switch rapid.IntRange(0, 2).Draw(t, "fault") {
		case 0:
			to.Requests = from.Requests - by
		case 1:
			to.Errors = from.Errors - by
		default:
			to.Errors = from.Errors + to.Requests - from.Requests + by
		}
		next := s.Observe(state, counters)
		if s.Verdict(next) != s.Verdict(state) || next.Seen != state.Seen {
			t.Fatalf("%+v became %+v", state, next)
		}
	})
}

func TestAnotherErrorNeverHelpsTheCandidate(t *testing.T) {
	rank := map[v1.Verdict]int{failed: 0, running: 1, successful: 2}
	rapid.Check(t, func(t *rapid.T) {
		s := drawSettings(t)
		batch := drawBatch(t)
		worse := batch
		moreErrors := rapid.Int64Range(batch.Candidate.Errors, batch.Candidate.Requests)
		worse.Candidate.Errors = moreErrors.Draw(t, "more errors")
		start := s.after(reading{})
		with, without := s.Verdict(s.Observe(start, worse)), s.Verdict(s.Observe(start, batch))
		if rank[with] > rank[without] {
			t.Fatalf("more errors turned %s into %s", without, with)
		}
	})
}
