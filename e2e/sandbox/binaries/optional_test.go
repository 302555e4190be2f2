package binaries

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type ending string

func (*ending) Helper()                 {}
func (e *ending) Skipf(string, ...any)  { *e = "skipped" }
func (e *ending) Fatalf(string, ...any) { *e = "failed" }

// bareMachine has an empty cache and an empty PATH, whose directory it returns.
func bareMachine(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for _, variable := range []string{"PATH", "HOME", "XDG_CACHE_HOME"} {
		t.Setenv(variable, dir)
	}
	return dir
}

func TestMissingProgramSkipsOrFails(t *testing.T) {
	bareMachine(t)
	for value, want := range map[string]ending{"": "skipped", "1": "failed"} {
		t.Setenv(SkipNothingVariable, value)
		var got ending
		Prometheus.Need(&got)
		assert.Equal(t, want, got)
	}
}

func TestProgramComesFromPathBeforeTheCache(t *testing.T) {
	onPath := filepath.Join(bareMachine(t), Prometheus.Name)
	entry, err := entryNamed(Prometheus.origins()[0].entry)
	require.NoError(t, err)
	require.NoError(t, entry.ensure(func(dir string) error { return os.Mkdir(dir, 0o755) }))
	var got ending
	assert.Equal(t, entry.program(Prometheus.Name), Prometheus.Need(&got))

	require.NoError(t, os.WriteFile(onPath, nil, 0o755))

	assert.Equal(t, onPath, Prometheus.Need(&got))
	assert.Empty(t, got)
}

func TestFailedInstallNamesBothOriginsAndCountsAsMissing(t *testing.T) {
	bareMachine(t)

	_, err := Prometheus.Install(t.Context(), io.Discard)

	require.ErrorContains(t, err, "micromamba")
	require.ErrorContains(t, err, "apt-get")
	_, err = Prometheus.Find()
	assert.ErrorContains(t, err, "not installed")
}

func TestSystemPackageIsLeftToTheUser(t *testing.T) {
	bareMachine(t)

	_, err := Chromium.Install(t.Context(), io.Discard)

	assert.EqualError(t, err, "chromium is not installed: put it on PATH, or run `apt-get install chromium`")
}
