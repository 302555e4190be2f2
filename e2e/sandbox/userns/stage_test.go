package userns

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStageOpensItsCopiesAndLeavesTheOriginals(t *testing.T) {
	for name, mode := range map[string]fs.FileMode{"private": 0o600, "public": 0o755, "writable": 0o777} {
		t.Run(name, func(t *testing.T) {
			source, stage := t.TempDir(), t.TempDir()
			original := filepath.Join(source, "file")
			require.NoError(t, os.WriteFile(original, []byte(name), 0o600))
			require.NoError(t, os.Chmod(original, mode))
			require.NoError(t, os.Symlink("file", filepath.Join(source, "link")))

			require.NoError(t, Stage(stage).Add("a/b", source))

			assert.Equal(t, mode, modeOf(t, original))
			for _, path := range []string{".", "a", "a/b", "a/b/file", "a/b/link"} {
				assert.EqualValues(t, forEveryone, modeOf(t, filepath.Join(stage, path)), path)
			}
			content, err := os.ReadFile(filepath.Join(stage, "a/b/link"))
			require.NoError(t, err)
			assert.Equal(t, name, string(content))
		})
	}
}

func modeOf(t *testing.T, path string) fs.FileMode {
	t.Helper()
	info, err := os.Lstat(path)
	require.NoError(t, err)
	return info.Mode().Perm()
}
