// Package manual reads the examples in the pages of the manual, so that tests can run them.
package manual

import (
	"regexp"
	"strings"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	prompt      = regexp.MustCompile(`(?m)^\$ `)
)

// Example is a command line of a console block, and what the page says that it prints.
type Example struct {
	Command, Output string
}

// Blocks returns the content of a page's code blocks in one language.
func Blocks(page, language string) []string {
	var contents []string
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		if block[1] == language {
			contents = append(contents, block[2])
		}
	}
	return contents
}

// Examples returns the commands of a page's console blocks, in order. Each starts with the prompt "$ ".
func Examples(page string) []Example {
	var examples []Example
	for _, block := range Blocks(page, "console") {
		for _, text := range prompt.Split(block, -1)[1:] {
			command, output, _ := strings.Cut(text, "\n")
			examples = append(examples, Example{Command: command, Output: output})
		}
	}
	return examples
}

// HasOnlyExamples reports whether Examples covers every code block of a page, and there is at least one.
func HasOnlyExamples(page string) bool {
	blocks := strings.Count(page, "```") / 2
	return blocks > 0 && blocks == strings.Count(page, "```console\n$ ")
}
