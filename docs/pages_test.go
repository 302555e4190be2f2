// Package docs_test holds the manual to the code and to its examples, and writes its generated parts.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	readme = "../README.md"
	index  = "README.md"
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

func glob(t *testing.T, patterns ...string) (paths []string) {
	t.Helper()
	for _, pattern := range patterns {
		matches, err := filepath.Glob(pattern)
		if err != nil || matches == nil {
			t.Fatalf("nothing matches %s: %v", pattern, err)
		}
		paths = append(paths, matches...)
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
	return glob(t, readme, "*.md", "*/*.md")
}

// anchor returns the fragment by which a link reaches a heading.
func anchor(title string) string {
	return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
}

func anchors(t *testing.T, page string) (names []string) {
	t.Helper()
	for _, match := range heading.FindAllStringSubmatch(prose(t, page), -1) {
		names = append(names, anchor(match[1]))
	}
	return names
}

func TestRelativeLinksResolve(t *testing.T) {
	for _, page := range allPages(t) {
		for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(t, page), ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			file, fragment, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, match[1], err)
			} else if fragment != "" && !slices.Contains(anchors(t, target), fragment) {
				t.Errorf("%s links to %s, which has no such heading", page, match[1])
			}
		}
	}
}

func TestIndexListsEveryPage(t *testing.T) {
	text := read(t, index)
	for _, page := range allPages(t) {
		if page != readme && page != index && !strings.Contains(text, "]("+page+")") {
			t.Errorf("docs/README.md has no link to %s", page)
		}
	}
}
