package compat

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestJSONKeys(t *testing.T) {
	keys, err := JSONKeys([]byte(`{"items": [{"name": "a", "gone": null}, {"weight": 1}], "valid": true}`))

	require.NoError(t, err)
	assert.Equal(t, []string{".items array", ".items[].name string", ".items[].weight number", ".valid boolean"}, keys)
}
