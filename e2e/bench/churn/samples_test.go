package churn

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGrowth(t *testing.T) {
	const rounds = 60
	for name, test := range map[string]struct {
		at   func(round int) Sample
		want string
	}{
		"flat":          {func(int) Sample { return Sample{4000, 40, 100} }, ""},
		"a cache fills": {func(round int) Sample { return Sample{4000 + 100*min(round, rounds/3), 40, 100} }, ""},
		"one late spike": {
			func(round int) Sample { return Sample{4000 + 9000*(round/rounds), 40 + 9*(round/rounds), 100} }, "",
		},
		"heap leaks":      {func(round int) Sample { return Sample{4000 + 20*round, 40, 100} }, "heap"},
		"goroutines leak": {func(round int) Sample { return Sample{4000, 40 + round/4, 100} }, "goroutines"},
		"series leak":     {func(round int) Sample { return Sample{4000, 40, 100 + round/20} }, "series"},
	} {
		t.Run(name, func(t *testing.T) {
			var samples Samples
			for round := 1; round <= rounds; round++ {
				samples = append(samples, test.at(round))
			}
			if test.want == "" {
				require.NoError(t, samples.Growth())
			} else {
				require.ErrorContains(t, samples.Growth(), test.want)
			}
		})
	}
}
