package binaries

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEntryIsFilledAgainOnlyForAMissingProgram(t *testing.T) {
	e := entry(filepath.Join(t.TempDir(), "entry"))
	var fills int
	ensure := func(programs ...string) int {
		require.NoError(t, e.ensure(func(dir string) error {
			fills++
			require.NoError(t, os.MkdirAll(filepath.Join(dir, "bin"), 0o755))
			for _, name := range programs {
				require.NoError(t, os.WriteFile(e.program(name), nil, 0o600))
			}
			return nil
		}, programs...))
		return fills
	}

	require.Equal(t, []int{1, 1, 2, 2}, []int{
		ensure(apiServer), ensure(apiServer), ensure(apiServer, scheduler), ensure(apiServer, scheduler),
	})
}
