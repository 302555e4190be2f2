package view_test

import (
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestVersionsWithDots(t *testing.T) {
	a := viewtest.New(view.Shares{0, 0, 0}, view.Shares{0, 0, 0}).App(func(f *viewtest.Fixture) {
		f.Stacks[0].Name, f.Stacks[0].Labels = "app-1-4-2", map[string]string{v1.LabelStackVersion: "1.4.2"}
		f.Stacks[1].Name = "app-1-3-0"
		f.Set.Spec.StackTemplate.Spec.Version = "1.5.0"
		f.Ask("app-1.4.2", 100)
	})
	for typed, want := range map[string]string{
		"1.4.2": "app-1-4-2", "app-1.4.2": "app-1-4-2", "app-1-4-2": "app-1-4-2", "1.5.0": "app-1-5-0",
		// These are other versions, which have no Stack.
		"1-4-2": "1-4-2", "1.3.0": "1.3.0", "app-1.3.0": "app-1.3.0",
	} {
		if got := a.FullName(typed); got != want {
			t.Errorf("%s: got %s, want %s", typed, got, want)
		}
	}
	if version, asked := a.Version("app-1-4-2"), a.Asked()[a.Index("app-1-4-2")]; version != "1.4.2" || asked != 100 {
		t.Errorf("app-1-4-2 has the version %s, and is to get %v", version, asked)
	}
}
