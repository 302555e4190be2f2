package compat

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// commandLines lists the verbs, arguments and flags of the three commands, as their own --help gives them.
func commandLines(build Build) ([]string, error) {
	var lines []string
	for _, name := range []string{"stackset-controller", "traffic"} {
		text, err := help(build.Command(name))
		if err != nil {
			return nil, err
		}
		lines = append(lines, parseKingpinHelp(name, text)...)
	}
	switches, err := switchDefaults(build.Checkout)
	if err != nil {
		return nil, err
	}
	plugin, err := pluginLines(build.Command("kubectl-stackset"))
	if err != nil {
		return nil, err
	}
	lines = slices.Concat(lines, switches, plugin)
	slices.Sort(lines)
	return lines, nil
}

func help(program string, verbs ...string) (string, error) {
	cmd := exec.CommandContext(context.Background(), program, append(verbs, "--help")...)
	// One default contains the home directory. The width keeps each flag on one line.
	cmd.Env = []string{"HOME=/home/user", "COLUMNS=10000"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", cmd, err, out)
	}
	return string(out), nil
}

var (
	kingpinUsage  = regexp.MustCompile(`(?m)^usage: \S+ (.*)$`)
	kingpinSwitch = regexp.MustCompile(`(?m)^ +(?:-\w, )?--\[no-\]([\w-]+)`)
	// The groups are the name, the default or a placeholder, the mark of a repeatable flag, and a variable.
	kingpinValue = regexp.MustCompile(`(?m)^ +(?:-\w, )?--([\w-]+)=(\S+)( \.\.\.)?\s+.*?(?:\(\$(\w+)\))?$`)
	placeholder  = regexp.MustCompile(`^[A-Z-]+$`)
)

func parseKingpinHelp(command, text string) []string {
	var lines []string
	// The usage has the arguments and the required flags, so that a new one of either changes it.
	for _, match := range kingpinUsage.FindAllStringSubmatch(text, -1) {
		lines = append(lines, fmt.Sprintf("%s usage %s", command, match[1]))
	}
	for _, match := range kingpinSwitch.FindAllStringSubmatch(text, -1) {
		lines = append(lines, fmt.Sprintf("%s --%s is a switch", command, match[1]))
	}
	for _, match := range kingpinValue.FindAllStringSubmatch(text, -1) {
		flag := command + " --" + match[1]
		lines = append(lines, flag+" takes a value, default "+placeholder.ReplaceAllString(match[2], "none"))
		if match[3] != "" {
			lines = append(lines, flag+" is repeatable")
		}
		if match[4] != "" {
			lines = append(lines, flag+" is read from $"+match[4])
		}
	}
	return lines
}

var switchRow = regexp.MustCompile("(?m)^\\| `(--[\\w-]+)` \\| `?(true|off)`? \\|")

// switchDefaults reads the daemon's page of flags, as kingpin's help does not say whether a switch is on.
// The page is generated from the flags, and a test of the daemon keeps it current.
func switchDefaults(checkout string) ([]string, error) {
	page, err := os.ReadFile(filepath.Join(checkout, "docs/reference/flags.md"))
	if os.IsNotExist(err) {
		page, err = os.ReadFile(filepath.Join(checkout, "docs/flags.md")) // Where release 086ed14 has it.
	}
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, match := range switchRow.FindAllStringSubmatch(string(page), -1) {
		lines = append(lines, fmt.Sprintf("stackset-controller %s default %s", match[1], match[2]))
	}
	return lines, nil
}

// pluginLines asks for the help of a verb, and then for that of each verb below it.
func pluginLines(program string, verbs ...string) ([]string, error) {
	text, err := help(program, verbs...)
	if err != nil {
		return nil, err
	}
	lines, below := parseCobraHelp(strings.Join(append([]string{"kubectl-stackset"}, verbs...), " "), text)
	for _, verb := range below {
		more, err := pluginLines(program, append(slices.Clone(verbs), verb)...)
		if err != nil {
			return nil, err
		}
		lines = append(lines, more...)
	}
	return lines, nil
}

// The groups are the short name, the name, the type of the value, and the default.
var cobraFlag = regexp.MustCompile(`^(?:(-\w), )?(--[\w-]+)( \S+)?  .*?(?:\(default (.*)\))?$`)

// parseCobraHelp leaves out the global flags, which are listed once, as the root's own.
func parseCobraHelp(command, text string) (lines, verbs []string) {
	lines = []string{command + " exists"}
	for _, line := range cobraSection(text, "Commands:") {
		verbs = append(verbs, strings.Fields(line)[0])
	}
	for _, line := range cobraSection(text, "Aliases:") {
		for alias := range strings.SplitSeq(line, ", ") {
			lines = append(lines, command+" answers to "+alias)
		}
	}
	for _, line := range cobraSection(text, "Flags:") {
		match := cobraFlag.FindStringSubmatch(line)
		if match == nil {
			continue // A description goes on.
		}
		flag := command + " " + match[2]
		kind := "takes a value"
		if match[3] == "" {
			kind = "is a switch"
		}
		lines = append(lines, fmt.Sprintf("%s %s, default %s", flag, kind, cmp.Or(match[4], "none")))
		if match[1] != "" {
			lines = append(lines, flag+" is also "+match[1])
		}
	}
	return lines, verbs
}

// cobraSection returns the trimmed lines of the paragraphs whose heading ends in a word.
func cobraSection(text, heading string) (lines []string) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		title, body, _ := strings.Cut(strings.TrimSpace(paragraph), "\n")
		if !strings.HasSuffix(title, heading) || strings.HasPrefix(title, "Global") {
			continue
		}
		for line := range strings.Lines(body) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}
