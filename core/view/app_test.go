package view_test

import (
	"testing"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
)

type edits = []func(*viewtest.Fixture)

func TestAHashedStackStandsForItsVersion(t *testing.T) {
	a := viewtest.MidRelease(viewtest.Hashed, func(f *viewtest.Fixture) { f.Stacks = f.Stacks[2:] })
	if len(a.Stacks) != 1 || a.TemplateStack() != a.Stacks[0].Name {
		t.Errorf("the template's Stack is %s, of %v", a.TemplateStack(), a.Summary().Stacks)
	}
}
