package netns

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyANewNamespaceIsSetUp(t *testing.T) {
	assert.NoError(t, checkNew("net:[1]", "net:[2]", false))
	assert.Error(t, checkNew("", "net:[2]", false), "not made by Command")
	assert.Error(t, checkNew("net:[1]", "net:[1]", false), "still the parent's")
	assert.Error(t, checkNew("net:[1]", "net:[2]", true), "an interface is up")
}
