package forecast

import (
	"errors"
	"slices"
	"testing"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
	"github.com/stackshift-io/stackshift/core/change"
)

func TestRefuseMakesOneProblemOfEachError(t *testing.T) {
	bad := errors.New("bad")
	placed := &document.Error{File: "f", Line: 3, Path: "spec", Message: "worse"}
	for name, test := range map[string]struct {
		err  error
		want []Problem
	}{
		"none":              {nil, nil},
		"joined in depth":   {errors.Join(bad, errors.Join(placed)), []Problem{{Message: "bad"}, Problem(*placed)}},
		"repeated":          {errors.Join(bad, bad), []Problem{{Message: "bad"}}},
		"control character": {errors.New("a\x1b[2J\nb"), []Problem{{Message: "a [2J b"}}},
	} {
		var report Report
		report.refuse(test.err)
		if !slices.Equal(report.Problems, test.want) {
			t.Errorf("%s: got %+v, want %+v", name, report.Problems, test.want)
		}
	}
}

func TestTheJSONOfAnEmptyReportHasNoNull(t *testing.T) {
	const want = `{"valid":false,"offline":true,"items":[],"problems":[],"passedOver":[],"notes":[]}`
	if got := string(change.Encode(newRun(Request{}).report)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestReportAsText(t *testing.T) {
	set, stack := Ref{"StackSet", "shop", "app"}, Ref{"Stack", "shop", "app-v2"}
	created := Item{Change: Change{set, Create, []string{"+ a: 1"}}, File: "f", Line: 1}
	updated := Item{
		Change:     Change{set, Update, []string{"+ a: 2"}},
		File:       "f",
		Line:       1,
		Changes:    []Change{{Ref: stack, Action: Replace}, {Ref: Ref{"Stack", "shop", "app-v0"}, Action: Delete}},
		Traffic:    []Shift{{"app-v2", 0, 12.5}},
		Release:    &Release{Stable: "app-v1", Candidate: "app-v2", Phase: "Paused", Step: 1, Steps: []string{"wait"}},
		Conditions: []Condition{{stack, "Stalled", "Overdue", "late", true}, {set, "Paused", "Held", "resume", false}},
	}
	problems := []Problem{{Message: "bad"}, {File: "f", Line: 3, Path: "spec", Message: "worse"}}
	for name, test := range map[string]struct {
		report Report
		full   bool
		want   string
	}{
		"a new object":          {Report{Items: []Item{created}}, false, "create StackSet shop/app (f:1)\n\n"},
		"a new object, in full": {Report{Items: []Item{created}}, true, "create StackSet shop/app (f:1)\n    + a: 1\n\n"},
		"problems": {
			Report{Notes: []string{"a"}, Problems: problems}, false, "note: a\nbad\nf:3: spec: worse\n",
		},
		"an update": {Report{Valid: true, Items: []Item{updated}}, false, `update StackSet shop/app (f:1)
    + a: 2
  replace Stack app-v2
  delete Stack app-v0
  traffic app-v2: 0% to 12.5%
  release of app-v2 from app-v1 is under way: Paused at step 1
      1  wait
  Stack app-v2 becomes Stalled (Overdue): late
  StackSet app stays Paused (Held): resume

0 to create, 2 to change, 1 to delete, before any pod starts or any time passes
`},
	} {
		if got := test.report.Text(test.full); got != test.want {
			t.Errorf("%s: got\n%swant\n%s", name, got, test.want)
		}
	}
}
