package compare

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var update = flag.Bool("update", false, "rewrite the figures in docs/reference/compare.md")

// scenario is traffic whose share for the candidate, and whose error rate, may differ from batch to batch.
type scenario struct {
	faults

	name string
	// requests is the mean size of a batch, for both sides together.
	requests, rate float64
	// shares and drift each repeat, and change every four batches. The drift multiplies the rate.
	shares, drift []float64
}

// outcomes returns how many runs compare, the z-test and the threshold ended with each verdict.
func (c scenario) outcomes(s Settings, ratio float64, runs int) (counts [3]map[v1.Verdict]int) {
	const looks = 32
	random := rand.New(rand.NewPCG(1, math.Float64bits(ratio)))
	counts = [3]map[v1.Verdict]int{{}, {}, {}}
	for range runs {
		baseline, candidate := side{faults: c.faults, random: random}, side{faults: c.faults, random: random}
		judges := [3]judge{sequential(s), zTest, threshold(1.25 * c.rate)}
		var verdicts [3]v1.Verdict
		// An equal candidate is watched on after it has passed, as in a background analysis.
		open := func(v v1.Verdict) bool { return !v.Final() || ratio == 1 && v != v1.VerdictFailed }
		for look := 0; look < looks && slices.ContainsFunc(verdicts[:], open); look++ {
			share := c.shares[look/4%len(c.shares)]
			rate := c.rate
			if c.drift != nil {
				rate *= c.drift[look/4%len(c.drift)]
			}
			requests := c.requests * (0.5 + random.Float64())
			counters := v1.Tallies{
				Baseline:  baseline.serve(int64(requests*(1-share)), rate),
				Candidate: candidate.serve(int64(requests*share), ratio*rate),
			}
			for i, judge := range judges {
				if open(verdicts[i]) {
					verdicts[i] = judge(counters)
				}
			}
		}
		for i, verdict := range verdicts {
			counts[i][verdict]++
		}
	}
	return counts
}

func TestSimulatedWrongVerdicts(t *testing.T) {
	const runs = 10000
	even := []float64{0.5}
	moving := []float64{0.05, 0.1, 0.25, 0, 0.5, 1, 0.75, 0.9}
	var table strings.Builder
	table.WriteString("| Baseline's rate, candidate's share | `compare` fails | passes " +
		"| z-test fails | passes | Threshold fails | passes |\n" +
		"|---|--:|--:|--:|--:|--:|--:|\n")
	for _, c := range []scenario{
		{name: "0.01%, half", requests: 80000, rate: 0.0001, shares: even},
		{
			name:     "0.0067%, half (the margin is at `negligibleRate`)",
			requests: 20000, rate: 0.0001 / 1.5, shares: even,
		},
		{name: "0.1%, a twentieth", requests: 40000, rate: 0.001, shares: []float64{0.05}},
		{name: "1%, nine tenths", requests: 2000, rate: 0.01, shares: []float64{0.9}},
		{name: "5%, half", requests: 160, rate: 0.05, shares: even},
		{name: "40%, a fifth", requests: 40, rate: 0.4, shares: []float64{0.2}},
		{name: "1%, changing between none and all", requests: 1500, rate: 0.01, shares: moving},
		{
			name:     "Drifting between 0.25% and 4%, changing",
			requests: 1500, rate: 0.01, shares: moving, drift: []float64{0.5, 1, 2, 4, 2, 1, 0.5, 0.25},
		},
		{name: "1%, half; all pods restart", requests: 1000, rate: 0.01, shares: even, faults: faults{fragile: 1}},
		{
			name:     "1%, half; a tenth of the pods restart, 500 errors a batch",
			requests: 50000, rate: 0.01, shares: even, faults: faults{fragile: 0.1},
		},
		{
			name:     "1%, changing; counters out of step",
			requests: 1500, rate: 0.01, shares: moving, faults: faults{slip: 0.05},
		},
	} {
		equal, atMargin := c.outcomes(defaults(t), 1, runs), c.outcomes(defaults(t), 1+defaultMargin, runs)
		wrong := []int{
			equal[0][v1.VerdictFailed], atMargin[0][v1.VerdictSuccessful],
			equal[1][v1.VerdictFailed], atMargin[1][v1.VerdictSuccessful],
			equal[2][v1.VerdictFailed], atMargin[2][v1.VerdictRunning],
		}
		const allowed = defaultAlpha * runs
		if wrong[0] > allowed || wrong[1] > allowed {
			t.Errorf("%s: %d wrong failures and %d wrong passes in %d runs", c.name, wrong[0], wrong[1], runs)
		}
		// With hundreds of errors in a batch, the z-test fails a candidate at the margin before it can pass it.
		if wrong[2] <= allowed || wrong[3] <= allowed && c.requests*c.rate < 100 {
			t.Errorf("%s: the simulation does not expose the repeated z-test, which erred %d and %d times",
				c.name, wrong[2], wrong[3])
		}
		if equal[0][v1.VerdictSuccessful] < runs/10 || atMargin[0][v1.VerdictFailed] < runs/10 {
			t.Errorf("%s: too few right verdicts for the wrong ones to mean much: %v, %v",
				c.name, equal[0], atMargin[0])
		}
		table.WriteString("| " + c.name)
		for _, n := range wrong {
			fmt.Fprintf(&table, " | %.1f%%", 100*float64(n)/runs)
		}
		table.WriteString(" |\n")
	}
	checkFigures(t, "wrong verdicts", table.String())
}

// requestsUntil gives the median and the 90th percentile of the candidate's requests until a verdict.
// It looks whenever the requests have grown by a tenth. A run that ends otherwise counts as endless.
func requestsUntil(want v1.Verdict, newJudge func() judge, share, baseRate, rate float64) (median, ninetieth int64) {
	const runs = 1000
	random := rand.New(rand.NewPCG(2, 2))
	needed := slices.Repeat([]int64{math.MaxInt64}, runs)
	for run := range runs {
		baseline, candidate := side{random: random}, side{random: random}
		judge := newJudge()
		verdict := v1.VerdictRunning
		for !verdict.Final() && candidate.steady.Requests < 1e8 {
			batch := max(int64(0.25/max(rate, defaultNegligibleRate)), candidate.steady.Requests/10, 1)
			verdict = judge(v1.Tallies{
				Baseline:  baseline.serve(int64(math.Round(float64(batch)*(1-share)/share)), baseRate),
				Candidate: candidate.serve(batch, rate),
			})
		}
		if verdict == want {
			needed[run] = candidate.steady.Requests
		}
	}
	slices.Sort(needed)
	return needed[runs/2], needed[runs*9/10]
}

// oneLook is the fewest requests, in steps of 1%, after which some threshold fails at most 5% of equal candidates
// and at least 90% of those with twice the rate. It is calculated, not simulated.
func oneLook(rate float64) int64 {
	for n := int64(1 / rate); ; n += max(1, n/100) {
		var equalPasses, doubledPasses float64
		for k := int64(0); equalPasses < 0.95; k++ {
			equalPasses += chance(k, n, rate)
			doubledPasses += chance(k, n, 2*rate)
		}
		if doubledPasses <= 0.1 {
			return n
		}
	}
}

// chance is that of k errors in n requests.
func chance(k, n int64, p float64) float64 {
	logFactorial := func(x int64) float64 {
		y, _ := math.Lgamma(float64(x + 1))
		return y
	}
	logWays := logFactorial(n) - logFactorial(k) - logFactorial(n-k)
	return math.Exp(logWays + float64(k)*math.Log(p) + float64(n-k)*math.Log1p(-p))
}

func TestSimulatedRequestsNeeded(t *testing.T) {
	s := defaults(t)
	compare := func() judge { return sequential(s) }
	figure := func(n int64) string { return grouped(int64(rounded(float64(n), 2))) }
	figures := func(median, ninetieth int64) string {
		if ninetieth == math.MaxInt64 {
			t.Error("more than a tenth of the runs had no right verdict")
		}
		return figure(median) + " (" + figure(ninetieth) + ")"
	}

	var table, fixed strings.Builder
	table.WriteString("| Baseline's rate | Candidate's share | Fail one with 20% errors " +
		"| Fail a doubled rate | Pass an equal one |\n|--:|--:|--:|--:|--:|\n")
	fixed.WriteString("| Baseline's rate | Every look: fail a doubled rate " +
		"| One look: fail a doubled rate, or pass an equal one |\n|--:|--:|--:|\n")
	for _, rate := range []float64{0, 0.0001, 0.001, 0.01, 0.05} {
		for _, share := range []float64{0.5, 0.1} {
			median, ninetieth := requestsUntil(v1.VerdictFailed, compare, share, rate, 0.2)
			if rate <= 0.01 && median > 60 {
				t.Errorf("at a rate of %v and a share of %v, 20%% errors go unnoticed for %d requests",
					rate, share, median)
			}
			doubled := "–"
			if rate > 0 {
				doubled = figures(requestsUntil(v1.VerdictFailed, compare, share, rate, 2*rate))
			}
			fmt.Fprintf(&table, "| %s | %s | %s | %s | %s |\n", percent(rate), percent(share), figures(median, ninetieth),
				doubled, figures(requestsUntil(v1.VerdictSuccessful, compare, share, rate, rate)))
		}
		if rate > 0 {
			fixedLimit := func() judge { return threshold(1.25 * rate) }
			everyLook := figures(requestsUntil(v1.VerdictFailed, fixedLimit, 0.5, rate, 2*rate))
			fmt.Fprintf(&fixed, "| %s | %s | %s |\n", percent(rate), everyLook, figure(oneLook(rate)))
		}
	}
	checkFigures(t, "requests needed", table.String())
	checkFigures(t, "requests of a threshold", fixed.String())
}

// checkFigures prints a table, and holds the page to it.
func checkFigures(t *testing.T, name, table string) {
	t.Helper()
	t.Log("\n" + table)
	const path, end = "../../../docs/reference/compare.md", "\n<!-- end -->"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	start := "<!-- simulated: " + name + " -->\n\n"
	before, rest, _ := strings.Cut(string(page), start)
	printed, after, found := strings.Cut(rest, end)
	switch {
	case !found:
		t.Errorf("%s has no place for the table of %s", path, name)
	case *update:
		if err := os.WriteFile(path, []byte(before+start+table+end+after), 0o644); err != nil {
			t.Fatal(err)
		}
	case printed != table:
		t.Errorf("%s has other figures for %s; run this test with -update", path, name)
	}
}
