package scenarios

import (
	"os/exec"
	"testing"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"
)

// metric returns the sum of a metric's series with the given labels, of which
// there must be at least one.
func metric(t require.TestingT, s *scenario, name string, labels model.LabelSet) float64 {
	metrics, err := s.daemon.Metrics(s.t.Context())
	require.NoError(t, err)
	sum, series := metrics.Sum(name, labels)
	require.Positive(t, series, "there is no %s%s", name, labels)
	return sum
}

// runBinary runs the daemon's program with no environment, and so no cluster.
func runBinary(t *testing.T, args ...string) (output string, err error) {
	t.Helper()
	cmd := exec.CommandContext(patiently(t), binary(t), args...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	out, err := cmd.CombinedOutput()
	return string(out), err
}
