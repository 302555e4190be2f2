package docs_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the manual")

// generatedPart matches a part of a page that `make generate` writes. Its groups are the opening comment, the kind of
// part, its subject, and its present content.
var generatedPart = regexp.MustCompile(`(?ms)^(<!-- (example|fields): (\S+) -->)\n(.*?)^<!-- end -->$`)

func TestGeneratedPartsAreCurrent(t *testing.T) {
	tables := newFieldTables(t)
	for _, page := range allPages(t) {
		have := read(t, page)
		want := generatedPart.ReplaceAllStringFunc(have, func(part string) string {
			match := generatedPart.FindStringSubmatch(part)
			opening, kind, subject, present := match[1], match[2], match[3], match[4]
			if kind == "example" {
				return enclose(opening, "```yaml\n"+read(t, filepath.Join("examples", subject))+"```\n")
			}
			return enclose(opening, tables.render(t, page, subject, present))
		})
		if have == want {
			continue
		}
		if !*update {
			t.Errorf("%s is out of date: run make generate (-have +want):\n%s", page, cmp.Diff(have, want))
		} else if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// enclose sets content off from its comments by empty lines, without which some renderers miss a table.
func enclose(opening, content string) string {
	return opening + "\n\n" + content + "\n<!-- end -->"
}
