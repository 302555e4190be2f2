package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// MaxCookies bounds the cookies of one pattern. RE2 has no "and", so the pattern spells out each order of them.
const MaxCookies = 3

// valueRanges holds the first and last of each run of characters that a cookie's value may have.
// Those are the printable ones of ASCII, less the quote, the semicolon and the backslash.
const valueRanges = " !#:<[]~"

// Cookie returns a pattern for a whole Cookie header that has a cookie with a value, which must be a valid one.
func Cookie(name, value string) string { return inHeader(pair(name, regexp.QuoteMeta(value))) }

// Cookies returns a pattern for a whole Cookie header in which each of one or more tests holds for a cookie
// of its name. It is anchored, so it means the same to a proxy that searches. The error starts with a verb.
func Cookies(tests []v1.ValueMatch) (string, error) {
	if len(tests) > MaxCookies {
		return "", fmt.Errorf("has %d cookies, and a pattern for the Cookie header can test %d: use fewer",
			len(tests), MaxCookies)
	}
	pairs := make([]string, len(tests))
	for i, test := range tests {
		if slices.ContainsFunc(tests[:i], func(earlier v1.ValueMatch) bool { return earlier.Name == test.Name }) {
			return "", fmt.Errorf("tests the cookie %s twice: use one regex", test.Name)
		}
		value, err := wholeValue(test)
		if err != nil {
			return "", fmt.Errorf("tests the cookie %s by a %w", test.Name, err)
		}
		pairs[i] = pair(test.Name, value)
	}
	return inHeader(inAnyOrder(pairs)), nil
}

func inHeader(cookies string) string { return `^(?:.*; *)?` + cookies + `(?:;.*)?$` }

// pair allows for quotes, which are no part of a value.
func pair(name, value string) string { return regexp.QuoteMeta(name) + `="?` + value + `"?` }

func inAnyOrder(pairs []string) string {
	if len(pairs) == 1 {
		return pairs[0]
	}
	orders := make([]string, len(pairs))
	for i, first := range pairs {
		orders[i] = first + `;(?:.*;)? *` + inAnyOrder(slices.Concat(pairs[:i], pairs[i+1:]))
	}
	return "(?:" + strings.Join(orders, "|") + ")"
}

// wholeValue returns a pattern for the values that pass a test, which cannot reach into the next cookie.
func wholeValue(test v1.ValueMatch) (string, error) {
	if test.Regex == "" {
		if strings.ContainsFunc(test.Value, neverInValue) {
			return "", errors.New(`value that no cookie can have: use ASCII without ", ; and \`)
		}
		return regexp.QuoteMeta(test.Value), nil
	}
	cost, err := Check(test.Regex)
	if err != nil {
		return "", fmt.Errorf("regex that %w", err)
	}
	if cost.FoldedRanges > 0 {
		return "", errors.New("regex that ignores case beyond ASCII, which no cookie has: use ASCII ranges")
	}
	parsed, err := syntax.Parse(test.Regex, syntax.Perl)
	if err != nil {
		return "", fmt.Errorf("regex that is no RE2 pattern: %w; correct it", err)
	}
	start, end := edge{anchor: syntax.OpBeginText}, edge{anchor: syntax.OpEndText, last: true}
	whole := end.reach(start.reach(confined(parsed)))
	if start.anchors(whole) || end.anchors(whole) {
		return "", errors.New("regex with ^ or $ in its middle or in a repeat: put them at its ends")
	}
	return "(?:" + whole.String() + ")", nil
}

func neverInValue(r rune) bool { return len(inValue([]rune{r, r})) == 0 }

// inValue returns the part of a character class that a value may have.
func inValue(class []rune) []rune {
	var kept []rune
	for run := range slices.Chunk(class, 2) {
		for allowed := range slices.Chunk([]rune(valueRanges), 2) {
			if lo, hi := max(run[0], allowed[0]), min(run[1], allowed[1]); lo <= hi {
				kept = append(kept, lo, hi)
			}
		}
	}
	return kept
}

func classOf(runs []rune) *syntax.Regexp { return &syntax.Regexp{Op: syntax.OpCharClass, Rune: runs} }

// confined rewrites a pattern to take only the characters of a value.
// It also drops the captures, whose names would clash once the pattern is repeated.
func confined(re *syntax.Regexp) *syntax.Regexp {
	for i, sub := range re.Sub {
		re.Sub[i] = confined(sub)
	}
	switch re.Op {
	case syntax.OpCapture:
		return re.Sub[0]
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return classOf([]rune(valueRanges))
	case syntax.OpCharClass:
		return classOf(inValue(re.Rune))
	case syntax.OpLiteral:
		if slices.ContainsFunc(re.Rune, neverInValue) {
			return classOf(nil)
		}
	case syntax.OpBeginLine:
		re.Op = syntax.OpBeginText
	case syntax.OpEndLine:
		re.Op = syntax.OpEndText
	default:
	}
	return re
}

// edge is the start or the end of a value. In the header it is neither, so its anchor has to be written out.
type edge struct {
	anchor syntax.Op
	last   bool
}

func (e edge) anchors(re *syntax.Regexp) bool {
	return re.Op == e.anchor || slices.ContainsFunc(re.Sub, e.anchors)
}

// reach extends a pattern that is searched for to the edge: by nothing where it is
// anchored, and else by any characters. An anchor that stands elsewhere stays.
func (e edge) reach(re *syntax.Regexp) *syntax.Regexp {
	switch {
	case !e.anchors(re):
		subs := []*syntax.Regexp{{Op: syntax.OpStar, Sub: []*syntax.Regexp{classOf([]rune(valueRanges))}}, re}
		if e.last {
			slices.Reverse(subs)
		}
		return &syntax.Regexp{Op: syntax.OpConcat, Sub: subs}
	case re.Op == e.anchor:
		return &syntax.Regexp{Op: syntax.OpEmptyMatch}
	case re.Op == syntax.OpAlternate:
		for i, sub := range re.Sub {
			re.Sub[i] = e.reach(sub)
		}
	case re.Op == syntax.OpConcat:
		outer := 0
		if e.last {
			outer = len(re.Sub) - 1
		}
		re.Sub[outer] = e.reach(re.Sub[outer])
	}
	return re
}
