package docs_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// renderedBlocks has, by page, the first lines of the YAML that is input for Helm or kustomize and so is in no
// example. The scenarios of the chart and of the installation take these blocks from the pages.
var renderedBlocks = map[string][]string{
	"guides/install.md":       {"clusterDomains:", "resources:", "configMapGenerator:"},
	"guides/monitoring.md":    {"metrics:"},
	"guides/notifications.md": {"notifications:", "configMapGenerator:"},
	"guides/sharding.md":      {"watchNamespace:"},
}

// The tests in e2e apply these files, and so, through this test, the YAML in the pages.
func TestYAMLIsAnExcerptOfAnExample(t *testing.T) {
	var examples []string
	files := glob(t, "examples/*.yaml", "examples/*/*.yaml", "examples/chart/*/*.yaml", "../e2e/cmd/demo/*.yaml")
	for _, path := range files {
		examples = append(examples, "\n"+read(t, path))
	}
	for _, page := range allPages(t) {
		for _, block := range blocks(t, page, "yaml") {
			rendered := slices.ContainsFunc(renderedBlocks[page], func(firstLine string) bool {
				return strings.HasPrefix(block, firstLine)
			})
			applied := slices.ContainsFunc(examples, func(example string) bool { return isExcerpt(block, example) })
			if !rendered && !applied {
				t.Errorf("%s shows YAML that is in no file of docs/examples:\n%s", page, block)
			}
		}
	}
}

func TestCommandsStandWhereATestRunsThem(t *testing.T) {
	withConsole := glob(t, "getting-started.md", "guides/*.md", "reference/cli.md")
	withShell := glob(t, readme, "getting-started.md", "guides/install.md", "reference/compare.md", "internals/*.md")
	for _, page := range allPages(t) {
		if blocks(t, page, "console") != nil && !slices.Contains(withConsole, page) {
			t.Errorf("%s has a console block, but no test runs that page", page)
		}
		if blocks(t, page, "sh") != nil && !slices.Contains(withShell, page) {
			t.Errorf("%s has an sh block, which no test runs: make it a console block in a guide", page)
		}
	}
}

func TestEveryExampleIsShownOrLinked(t *testing.T) {
	var manual strings.Builder
	for _, page := range allPages(t) {
		manual.WriteString(read(t, page))
	}
	for _, path := range glob(t, "examples/*.yaml", "examples/*/*.yaml") {
		if !strings.Contains(manual.String(), filepath.Base(path)) {
			t.Errorf("no page names %s", path)
		}
	}
}

// blocks returns the content of a page's code blocks in one language.
func blocks(t *testing.T, page, language string) (contents []string) {
	t.Helper()
	for _, block := range fencedBlock.FindAllStringSubmatch(read(t, page), -1) {
		if block[1] == language {
			contents = append(contents, block[2])
		}
	}
	return contents
}

// isExcerpt reports whether the lines of part follow each other in whole, at any one depth.
func isExcerpt(part, whole string) bool {
	const deepest = 20
	for depth := range deepest {
		indented := strings.ReplaceAll("\n"+strings.TrimSuffix(part, "\n"), "\n", "\n"+strings.Repeat(" ", depth))
		if strings.Contains(whole, indented+"\n") {
			return true
		}
	}
	return false
}
