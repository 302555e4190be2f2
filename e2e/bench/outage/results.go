package outage

import (
	"errors"
	"fmt"
	"time"

	"github.com/stackshift-io/stackshift/e2e/bench"
)

// Round is one failure, in three parts that follow each other.
type Round struct {
	// Noticing is Kubernetes' part, from the fault until the last pod is reported unready.
	Noticing time.Duration
	// Routing is from then until the route is written. It is what the target is for.
	Routing time.Duration
	// Following is the router's part, from then until the last request that failed was sent.
	Following time.Duration
	// FromWorkload is the end of Routing, from the workload's status on. It is nil for groups.
	FromWorkload *time.Duration

	// These count the failed requests by the part in which they were sent.
	LostNoticing, LostRouting, LostFollowing int
}

func (r Round) lost() int { return r.LostNoticing + r.LostRouting + r.LostFollowing }

func (r Round) String() string {
	const precision = 100 * time.Microsecond
	return fmt.Sprintf("unready after %s, route %s later, last failure %s later, %d requests lost",
		r.Noticing.Round(precision), r.Routing.Round(precision), r.Following.Round(precision), r.lost())
}

// Result is the rounds of one case through one router.
type Result struct {
	Name   string
	Rounds []Round
}

// Results is a whole run.
type Results []Result

// Table has a column for each result.
func (results Results) Table() *bench.Table {
	table := new(bench.Table)
	for _, result := range results {
		table.Sources = append(table.Sources, result.Name)
		result.addTimes(table, "Last pod unready to route written", func(r Round) *time.Duration { return &r.Routing })
		result.addTimes(table, "Workload's status to route written", func(r Round) *time.Duration { return r.FromWorkload })
		result.addTimes(table, "Before it, Kubernetes: fault to unready", func(r Round) *time.Duration { return &r.Noticing })
		result.addTimes(table, "After it, the router: to last failure", func(r Round) *time.Duration { return &r.Following })
		result.addMean(table, "Requests lost in a round, mean", Round.lost)
		result.addMean(table, "Of those, until the last pod is unready", func(r Round) int { return r.LostNoticing })
		result.addMean(table, "From then until the route is written", func(r Round) int { return r.LostRouting })
		result.addMean(table, "From then until the router follows", func(r Round) int { return r.LostFollowing })
	}
	return table
}

func (result Result) addTimes(table *bench.Table, measure string, of func(Round) *time.Duration) {
	var times []time.Duration
	for _, round := range result.Rounds {
		if took := of(round); took != nil {
			times = append(times, *took)
		}
	}
	if times != nil {
		table.Set(measure+", p50", "ms", result.Name, bench.Percentile(times, 50))
		table.Set(measure+", maximum", "ms", result.Name, bench.Percentile(times, 100))
	}
}

func (result Result) addMean(table *bench.Table, measure string, of func(Round) int) {
	var sum int
	for _, round := range result.Rounds {
		sum += of(round)
	}
	table.Set(measure, "", result.Name, float64(sum)/float64(len(result.Rounds)))
}

// Misses names each round in which the route was written later than the target.
func (results Results) Misses(target time.Duration) error {
	var misses []error
	for _, result := range results {
		for i, round := range result.Rounds {
			if round.Routing > target {
				misses = append(misses, fmt.Errorf("round %d of %s took %s to write the route, and the target is %s",
					i+1, result.Name, round.Routing.Round(time.Microsecond), target))
			}
		}
	}
	return errors.Join(misses...)
}
