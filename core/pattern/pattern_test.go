package pattern_test

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/timebound"
	"github.com/stackshift-io/stackshift/core/pattern"
)

func TestCheck(t *testing.T) {
	for _, test := range []struct {
		text    string
		want    pattern.Cost
		refusal string
	}{
		{text: `beta`, want: pattern.Cost{Instructions: 4}},
		{text: `(?i)[a-z]`, want: pattern.Cost{Instructions: 1}},
		{text: `[B-\x{1E942}]`, want: pattern.Cost{Instructions: 1}},
		{text: `(?i)[B-\x{1E942}а-я\pN]`, want: pattern.Cost{Instructions: 1, Classes: 1, FoldedRanges: 3}},
		{text: `\pL{1000}`, want: pattern.Cost{Instructions: 3000, Classes: 1}},
		{text: `a(`, refusal: "missing closing ): `a(`"},
		{text: `(?i)a(`, refusal: "missing closing ); correct it"},
		{text: strings.Repeat(`\pL`, pattern.MaxClasses+1), refusal: "Unicode classes"},
		{text: strings.Repeat(`a`, pattern.MaxBytes+1), refusal: "bytes"},
	} {
		got, err := pattern.Check(test.text)
		if got != test.want || (err == nil) != (test.refusal == "") ||
			err != nil && !strings.Contains(err.Error(), test.refusal) {
			t.Errorf("%.40s: got %+v and %v, want %+v and %q", test.text, got, err, test.want, test.refusal)
		}
	}
}

func FuzzCheckIsQuickAndAgreesWithTheCompiler(f *testing.F) {
	for _, seed := range []string{
		`^(beta|canary)-\d{2,5}$`, `(?i:a)(?-i)b[(?i:]`, `\(?i:`, `(a*){3,}`,
		`(?i)` + strings.Repeat(`[B-\x{1E942}]`, 1200),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		defer timebound.Watch(t)()
		cost, err := pattern.Check(text)
		if len(text) > 200 {
			return // The compiler, which has no guard, is asked only about short ones.
		}
		if _, refusal := regexp.Compile(text); (err == nil) != (refusal == nil) {
			t.Fatalf("Check says %v, and the compiler %v", err, refusal)
		}
		if err != nil || strings.Contains(text, "i") {
			return
		}
		parsed, _ := syntax.Parse(text, syntax.Perl)
		program, _ := syntax.Compile(parsed.Simplify())
		// Every program also has an instruction to fail, and one to match. A group has two of its own.
		if len(program.Inst) > 2*cost.Instructions+2 {
			t.Errorf("the program has %d instructions, and the estimate is %d", len(program.Inst), cost.Instructions)
		}
	})
}
