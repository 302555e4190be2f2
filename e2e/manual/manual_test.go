package manual

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	console  = "```console\n$ echo $HOME\n/root\n$ true\n```\n"
	manifest = "```yaml\nkind: Stack\n```\n"
)

func TestExamplesAreSplitAtEachPrompt(t *testing.T) {
	assert.Equal(t, []Example{{"echo $HOME", "/root\n"}, {"true", ""}}, Examples(manifest+"Some text.\n"+console))
}

func TestHasOnlyExamples(t *testing.T) {
	for page, want := range map[string]bool{
		console + console:              true,
		console + manifest:             false,
		"```console\nno prompt\n```\n": false,
		"No block at all.":             false,
	} {
		assert.Equal(t, want, HasOnlyExamples(page), page)
	}
}
