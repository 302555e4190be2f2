// Package pattern checks a user's regular expression, and tells what compiling it would cost before that is spent.
//
// Go's matcher is linear, but its compiler is not cheap for all input: \pL is a table of hundreds of ranges,
// (?i) goes through every character of a range, and x{1000} is a thousand copies.
package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

// These limits are checked before a pattern is parsed.
const (
	MaxBytes = 16 << 10
	// MaxClasses bounds the Unicode classes, such as \pL.
	MaxClasses = 256
)

var (
	flags = regexp.MustCompile(`\(\?[imsU-]+[:)]`)
	// wideRange matches the end of a range that may reach beyond ASCII.
	wideRange = regexp.MustCompile(`-(\\x\{|[^[:ascii:]])`)
)

// Cost is what a pattern takes. Each number is an upper bound.
type Cost struct {
	// Instructions is the size of the compiled program. Matching may take that many steps for each byte.
	Instructions int
	Classes      int
	// FoldedRanges counts the ranges and classes beyond ASCII whose case is ignored. Each may take milliseconds.
	FoldedRanges int
}

// Classes returns how many Unicode classes a pattern has at most.
func Classes(text string) int { return strings.Count(text, `\p`) + strings.Count(text, `\P`) }

// Check returns the cost of a pattern, or why it is none. The error starts with a verb.
func Check(text string) (Cost, error) {
	cost := Cost{Classes: Classes(text)}
	switch {
	case len(text) > MaxBytes:
		return Cost{}, fmt.Errorf("has over %d bytes: shorten it", MaxBytes)
	case cost.Classes > MaxClasses:
		return Cost{}, fmt.Errorf(`has over %d Unicode classes such as \pL: use fewer`, MaxClasses)
	}
	// Another flag in the place of i leaves the syntax and the size as they are, and spares the folding.
	exact := flags.ReplaceAllStringFunc(text, func(group string) string { return strings.ReplaceAll(group, "i", "s") })
	parsed, err := syntax.Parse(exact, syntax.Perl)
	if refusal, ok := errors.AsType[*syntax.Error](err); ok && exact != text {
		err = errors.New(string(refusal.Code)) // The error would quote a text that the user did not write.
	}
	if err != nil {
		return Cost{}, fmt.Errorf("is no RE2 pattern: %w; correct it", err)
	}
	if exact != text {
		cost.FoldedRanges = cost.Classes + len(wideRange.FindAllStringIndex(text, -1))
	}
	cost.Instructions = instructions(parsed)
	return cost, nil
}

// instructions cannot overflow, as the parser lets nested counts multiply to a thousand at most.
func instructions(re *syntax.Regexp) int {
	size := 1
	if re.Op == syntax.OpLiteral {
		size = len(re.Rune)
	}
	for _, sub := range re.Sub {
		size += 1 + instructions(sub)
	}
	if re.Op == syntax.OpRepeat {
		size *= max(re.Min, re.Max, 1)
	}
	return size
}
