package analysis_test

import (
	"encoding/json"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/controller/testing/analysistest"
	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const comparedOnDatadog = `compare: {endpoint: main, datadog: {}, ` +
	`baseline: {requests: a.as_count(), errors: b.as_count()}, ` +
	`candidate: {requests: c.as_count(), errors: d.as_count()}}, `

// site stands in for Datadog. It has counts in buckets of 10 seconds, and is as unkind as its API allows: a
// window gets all of each bucket that it touches, and the errors of the newest minute have yet to arrive.
type site struct {
	random *rand.Rand
	// ratio is that of the candidate's error rate to the baseline's, which is 2%.
	ratio float64
	// buckets holds the counts of the queries a to d.
	buckets map[int64][4]int64
}

const bucketMillis = 10_000

func newSite(seed uint64, ratio float64) *site {
	return &site{random: rand.New(rand.NewPCG(seed, 1)), ratio: ratio, buckets: map[int64][4]int64{}}
}

func (s *site) bucket(index int64) [4]int64 {
	counts, drawn := s.buckets[index]
	if drawn {
		return counts
	}
	for side, rate := range []float64{0.02, 0.02 * s.ratio} {
		counts[2*side] = 100 + s.random.Int64N(100)
		for range counts[2*side] {
			if s.random.Float64() < rate {
				counts[2*side+1]++
			}
		}
	}
	s.buckets[index] = counts
	return counts
}

func (s *site) count(query int, from, to int64, now time.Time) (total int64) {
	for index := from / bucketMillis; index*bucketMillis < to; index++ {
		incomplete := (index+1)*bucketMillis > now.Add(-time.Minute).UnixMilli()
		if !incomplete || query%2 == 0 {
			total += s.bucket(index)[query]
		}
	}
	return total
}

// read answers the run's request from what its calls would send.
func (s *site) read(t *testing.T, p *player) model.Reading {
	requests, _ := p.plan()
	var reading model.Reading
	for _, call := range requests[0].Calls {
		request, err := call.Request(p.now)
		var body struct {
			Data struct {
				Attributes struct {
					From, To int64
					Queries  []struct{ Query string }
				}
			}
		}
		if err != nil || json.Unmarshal([]byte(request.Body), &body) != nil {
			t.Fatalf("%v: %s", err, request.Body)
		}
		asked := body.Data.Attributes
		values, err := call.Decode(datadogColumn(s.count(int(asked.Queries[0].Query[0]-'a'), asked.From, asked.To, p.now)))
		if err != nil {
			t.Fatal(err)
		}
		reading.Results = append(reading.Results, values)
	}
	return reading
}

// compareRoughly plays a comparison in which looks are late, lost in a crash, throttled and refused.
// After each look, the status must have each request of the minutes that it covers exactly once.
func (s *site) compareRoughly(t *testing.T) v1.Verdict {
	p := begin(t, analysis.Lifetime{}, analysistest.Template(t, comparedOnDatadog+
		"interval: 25s, count: 40, consecutiveErrorLimit: 99, noDataTimeout: 1h"))
	var start int64
	for !p.Status.Phase.Final() {
		p.next(func(model.MeasurementID) model.Reading {
			switch s.random.IntN(10) {
			case 0:
				s.read(t, p)
				p.now = p.now.Add(time.Duration(s.random.Int64N(int64(3 * time.Minute))))
			case 1:
				return rateLimited(p.now.Add(time.Duration(s.random.Int64N(int64(time.Minute)))))
			case 2:
				return model.Reading{Error: "no answer"}
			}
			return s.read(t, p)
		})
		state := p.Status.Metrics[0].Comparison
		if state == nil {
			continue
		}
		if start == 0 {
			start = state.Until.UnixMilli()
		}
		whole := func(query int) int64 { return s.count(query, start, state.Until.UnixMilli(), p.now.Add(time.Hour)) }
		want := v1.Tallies{
			Baseline:  v1.Tally{Requests: whole(0), Errors: whole(1)},
			Candidate: v1.Tally{Requests: whole(2), Errors: whole(3)},
		}
		if state.Seen != want || start < analysistest.Start.UnixMilli() {
			t.Fatalf("from %d until %s it has seen %+v, want %+v", start, state.Until, state.Seen, want)
		}
	}
	return p.Status.Phase
}

func TestAComparisonOnDatadogCountsEachRequestOnceAndKeepsAlpha(t *testing.T) {
	const runs = 300
	// Each row bounds the shares of the runs that fail and that pass, from the least to the most.
	for ratio, want := range map[float64]map[v1.Verdict][2]float64{
		1:   {v1.VerdictFailed: {0, 0.05}, v1.VerdictSuccessful: {0.8, 1}},
		1.5: {v1.VerdictFailed: {0, 1}, v1.VerdictSuccessful: {0, 0.05}},
		2:   {v1.VerdictFailed: {0.95, 1}, v1.VerdictSuccessful: {0, 0.05}},
	} {
		ends := map[v1.Verdict]float64{}
		for seed := range uint64(runs) {
			ends[newSite(seed, ratio).compareRoughly(t)]++
		}
		t.Logf("with %v times the baseline's rate: %v", ratio, ends)
		for verdict, bounds := range want {
			if share := ends[verdict] / runs; share < bounds[0] || share > bounds[1] {
				t.Errorf("with %v times the rate, a share of %v is %s, want it within %v", ratio, share, verdict, bounds)
			}
		}
	}
}

func TestAComparisonOnDatadogEndsWithoutData(t *testing.T) {
	p := begin(t, analysis.Lifetime{}, analysistest.Template(t, comparedOnDatadog+"interval: 10s"))
	p.play(time.Hour, func(model.MeasurementID) model.Reading { return model.Reading{Results: make([][]any, 4)} })
	// The first minute that counts is complete after three, and the wait for data takes five.
	if p.outcome() != "Inconclusive after 50 in 8m0s" {
		t.Errorf("%s: %s", p.outcome(), p.message)
	}
}

// The CRD of an earlier release prunes until.
func TestAComparisonOnDatadogCountsNothingUnlessItsWindowIsStored(t *testing.T) {
	s := newSite(1, 10)
	p := begin(t, analysis.Lifetime{}, analysistest.Template(t, comparedOnDatadog))
	for !p.Status.Phase.Final() {
		p.next(func(model.MeasurementID) model.Reading { return s.read(t, p) })
		p.Status.Metrics[0].Comparison.Until = nil
	}
	if seen := p.Status.Metrics[0].Comparison.Seen; p.Status.Phase != v1.VerdictInconclusive || seen != (v1.Tallies{}) {
		t.Errorf("%s with %+v", p.outcome(), seen)
	}
}
