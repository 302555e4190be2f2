package bench

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/bench/churn"
	"github.com/stackshift-io/stackshift/e2e/bench/fleet"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
)

// TestSmallRun checks that the tools work. Of their figures it judges only counts, never times.
func TestSmallRun(t *testing.T) {
	sandbox.LogTo(io.Discard)
	site, err := StartSite(t.Context(), fleet.Shape{HTTPRoutes: true}, t.Output())
	require.NoError(t, err)
	defer func() { require.NoError(t, site.Close()) }()
	binary, err := site.Build(t.Context(), "stackset-controller")
	require.NoError(t, err)
	plugin, err := site.Build(t.Context(), "kubectl-stackset")
	require.NoError(t, err)

	t.Run("bench", func(t *testing.T) {
		table, err := Run(t.Context(), site.Dir(), Options{
			Binary: binary, Plugin: plugin, Sources: []string{DefaultSource, ListSource}, Phases: Phases(),
			StackSets: 2, Samples: 2, Foreign: 3,
			Groups: 2, PodGap: time.Millisecond,
			Analyses: 3, AnalysisInterval: 200 * time.Millisecond,
			Interval: 200 * time.Millisecond, Gap: 20 * time.Millisecond, Idle: 500 * time.Millisecond,
			Patience: 3 * time.Minute, Progress: t.Output(),
		})
		require.NoError(t, err)
		figures := map[string]map[string]float64{}
		for _, row := range table.Rows {
			assert.Len(t, row.BySource, 2, row.Name)
			figures[row.Name] = row.BySource
		}
		for _, source := range table.Sources {
			// Three versions are 18 objects.
			assert.Greater(t, figures["Writes per StackSet to create three versions, events aside"][source], 18.0)
			for _, measure := range []string{
				"Switch, p50 of 2", "Approval, p50 of 2", "Withdrawal of a dead candidate, p99 of 2",
			} {
				assert.Positive(t, figures[measure+": as a ratio to that"][source], measure)
			}
			assert.Positive(t, figures["Restart: as a ratio to that"][source])
			assert.Positive(t, figures["Burst: as a ratio to that"][source])
			assert.Positive(t, figures["Dashboard: peak memory"][source])
			assert.Positive(t, figures["3 analyses every 200ms: deviation of an interval, p99"][source])
			assert.Positive(t, figures["3 analyses every 200ms: switch meanwhile, p50 of 2"][source])
			assert.Positive(t, figures["Burst: switch on another StackSet, slowest"][source])
			assert.Greater(t, figures["2 groups of 8: writes per pod, events aside"][source], 1.0)
			assert.Positive(t, figures["2 groups of 8: events per pod"][source])
			assert.Positive(t, figures["2 groups of 8: peak memory"][source])
			assert.Positive(t, figures["Peak memory: start-up and rest"][source])
		}
		assert.Contains(t, figures, "Peak memory: added by 3 foreign Deployments")
	})

	t.Run("other shapes", func(t *testing.T) {
		table, err := Run(t.Context(), site.Dir(), Options{
			Binary: binary, Sources: []string{DefaultSource}, Phases: []string{"idle", "switch"},
			Shape: fleet.Shape{HTTPRoutes: true, LargePods: true}, StackSets: 3, Samples: 3, Foreign: 1, Groups: 1, Analyses: 2,
			AnalysisInterval: time.Second, PodGap: time.Second, Interval: 200 * time.Millisecond, Gap: 20 * time.Millisecond,
			Idle: 200 * time.Millisecond, Patience: 3 * time.Minute, Progress: t.Output(),
		})
		require.NoError(t, err)
		assert.Contains(t, table.Markdown(), "Switch, p99 of 3: its floor")
	})

	t.Run("churn", func(t *testing.T) {
		samples, err := churn.Run(t.Context(), site.Cluster, churn.Options{
			Binary:   binary,
			Pace:     time.Millisecond,
			Progress: t.Output(),
		})
		require.NoError(t, err)
		assert.Positive(t, samples.End().HeapKiB)
		assert.Positive(t, samples.End().Series)
	})
}

func TestPercentileIsByNearestRank(t *testing.T) {
	var times []time.Duration
	for i := 100; i > 0; i-- {
		times = append(times, time.Duration(i)*time.Millisecond)
	}
	for _, p := range []int{1, 50, 99, 100} {
		assert.InDelta(t, p, Percentile(times, p), 1e-9)
	}
	assert.InDelta(t, 100, Percentile(times[:1], 50), 1e-9)
}

func TestDeviationsAreThoseOfHealthyAnalyses(t *testing.T) {
	names := fleet.Client{}.Fleet("", "new", 500).Names
	servers := startEndpoints(names)
	defer servers.close()
	assert.Len(t, servers.hanging, 50)
	for _, second := range []int64{0, 32, 61} {
		servers.note(servers.healthy[0], time.Unix(second, 0))
		servers.note(servers.hanging[0], time.Unix(9*second, 0))
	}
	assert.Equal(t, []time.Duration{2 * time.Second, time.Second}, servers.deviations(30*time.Second))
	assert.True(t, servers.allAsked(servers.healthy[:1], 3))
	assert.False(t, servers.allAsked(servers.healthy, 1))
}

func TestTableComparesWithTheListedSource(t *testing.T) {
	table := Table{Sources: []string{DefaultSource, ListSource}}
	table.Set("Switch", "ms", DefaultSource, 21.04)
	table.Set("Switch", "ms", ListSource, 5260.4)
	table.Set("Writes", "", DefaultSource, 0)
	table.Set("Writes", "", ListSource, 0)
	table.Set("Burst", "s", DefaultSource, 104)
	assert.Equal(t, `| Measure | default | list | default / list |
|---|--:|--:|--:|
| Switch | 21.0 ms | 5260 ms | 0.00400 |
| Writes | 0 | 0 | - |
| Burst | 104 s | - | - |
`, table.Markdown())
}

func TestRunRefusesBadInput(t *testing.T) {
	_, err := Run(t.Context(), t.TempDir(), Options{Phases: []string{"idel"}})
	for _, complaint := range []string{
		`--phases has "idel"`, "--sources", "--n is 0", "--analyses is 0", "--groups is 0", "--analysis-interval is 0s",
		"--keep",
	} {
		assert.ErrorContains(t, err, complaint)
	}
}
