package image

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLocalhostIsARegistry(t *testing.T) {
	for text, want := range map[string]string{
		"localhost/app:v1":      "localhost/app:v1",
		"localhost/a.b/app":     "localhost/a.b/app:latest",
		"localhost:5000/app:v1": "localhost:5000/app:v1",
		"team/localhost:v1":     "docker.io/team/localhost:v1",
	} {
		parsed, err := ParseName(text)
		require.NoError(t, err)
		assert.Equal(t, want, parsed.String())
	}
}
