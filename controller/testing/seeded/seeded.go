// Package seeded makes property tests repeatable.
package seeded

import (
	"flag"
	"strconv"
	"testing"
)

// Run runs a package's tests with a fixed seed and that many checks. The command line can still choose others.
func Run(m *testing.M, checks int) {
	for name, value := range map[string]string{
		"rapid.seed": "1", "rapid.checks": strconv.Itoa(checks), "rapid.nofailfile": "true",
	} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}
