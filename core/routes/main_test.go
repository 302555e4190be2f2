package routes

import (
	"flag"
	"testing"
)

// TestMain makes the property tests repeatable. The command line can still choose another seed or count.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}
