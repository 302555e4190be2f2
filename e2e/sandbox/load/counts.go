package load

import (
	"fmt"
	"maps"
)

// Counts is what came of a number of requests.
type Counts struct {
	// Served counts the answers with status 200, by version.
	Served map[string]int
	// Failures counts all other outcomes, by cause.
	Failures map[string]int
}

// Failed returns the number of requests that were not served.
func (c Counts) Failed() int { return sum(c.Failures) }

// Total returns the number of requests.
func (c Counts) Total() int { return sum(c.Served) + c.Failed() }

// Percent returns the share of all requests that a version served.
func (c Counts) Percent(version string) float64 {
	return 100 * float64(c.Served[version]) / float64(max(c.Total(), 1))
}

// Since returns what was added after the earlier counts were taken.
func (c Counts) Since(earlier Counts) Counts {
	return Counts{Served: subtract(c.Served, earlier.Served), Failures: subtract(c.Failures, earlier.Failures)}
}

func (c Counts) String() string { return fmt.Sprintf("served %v, failed %v", c.Served, c.Failures) }

func sum(counts map[string]int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

func subtract(from, earlier map[string]int) map[string]int {
	rest := maps.Clone(from)
	for key, n := range earlier {
		if rest[key] -= n; rest[key] == 0 {
			delete(rest, key)
		}
	}
	return rest
}
