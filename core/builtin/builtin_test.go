package builtin_test

import (
	"testing"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
)

func TestEachKindAndFlagIsDeclaredOnce(t *testing.T) {
	flags := map[model.FlagName]model.Flag{}
	for _, flag := range builtin.Flags() {
		if _, twice := flags[flag.Name]; twice || flag.Help == "" {
			t.Errorf("--%s is declared twice, or has no help", flag.Name)
		}
		flags[flag.Name] = flag
	}
	seen := map[model.Kind]bool{}
	for _, info := range builtin.Kinds().All() {
		if seen[info.Kind] {
			t.Errorf("%s is declared twice", info.Kind)
		}
		if flag, declared := flags[info.Flag]; info.Flag != "" && (!declared || flag.Type != model.BoolFlag) {
			t.Errorf("%s is turned on by --%s, which is no Boolean flag", info.Kind, info.Flag)
		}
		if info.Needs != "" && !seen[info.Needs] {
			t.Errorf("%s needs %s, which is not listed before it", info.Kind, info.Needs)
		}
		seen[info.Kind] = true
	}
}
