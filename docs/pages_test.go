// Package docs_test holds the manual to the code and to its examples.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	codeSpan    = regexp.MustCompile("`([^`]+)`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || paths == nil {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}

// prose returns a page without its code blocks.
func prose(t *testing.T, page string) string {
	t.Helper()
	return fencedBlock.ReplaceAllString(read(t, page), "")
}

func allPages(t *testing.T) []string {
	t.Helper()
	return append(glob(t, "*/*.md"), "../README.md")
}

func TestRelativeLinksResolve(t *testing.T) {
	for _, page := range allPages(t) {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(t, page), ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, match[1], err)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s links to %s, which has no such heading", page, match[1])
			}
		}
	}
}

func anchors(t *testing.T, page string) (names []string) {
	t.Helper()
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func TestReadmeListsEveryPage(t *testing.T) {
	readme := read(t, "../README.md")
	for _, page := range glob(t, "*/*.md") {
		if !strings.Contains(readme, "](docs/"+page+")") {
			t.Errorf("README.md has no link to docs/%s", page)
		}
	}
}

// The scenarios run the files in examples, and so, through this test, the YAML in the pages.
func TestYAMLIsAnExcerptOfAnExample(t *testing.T) {
	var examples []string
	for _, path := range glob(t, "examples/*.yaml") {
		examples = append(examples, "\n"+read(t, path))
	}
	for _, page := range allPages(t) {
		if page == "guides/install.md" {
			continue // Its YAML is input for kustomize, which no cluster takes.
		}
		for _, block := range fencedBlock.FindAllStringSubmatch(read(t, page), -1) {
			if block[1] == "yaml" && !slices.ContainsFunc(examples, func(example string) bool { return isExcerpt(block[2], example) }) {
				t.Errorf("%s shows YAML that is in no file of docs/examples:\n%s", page, block[2])
			}
		}
	}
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
