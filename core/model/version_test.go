package model

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestStackOfVersion(t *testing.T) {
	// The keys are the names of the Stacks that exist, and the values their labels.
	type stacks map[string]string
	for name, test := range map[string]struct {
		version string
		stacks  stacks
		want    string
	}{
		"a new one":                        {"1.4.2", nil, "app-1-4-2"},
		"one that exists":                  {"1.4.2", stacks{"app-1-4-2": "1.4.2"}, "app-1-4-2"},
		"an inherited one with dots":       {"1.4.2", stacks{"app-1.4.2": "1.4.2", "app-1-4-2": "1-4-2"}, "app-1.4.2"},
		"dashes beside that":               {"1-4-2", stacks{"app-1.4.2": "1.4.2"}, "app-1-4-2"},
		"dots after dashes":                {"1.4.2", stacks{"app-1-4-2": "1-4-2"}, "app@1.4.2"},
		"dashes after dots":                {"1-4-2", stacks{"app-1-4-2": "1.4.2"}, "app@1-4-2"},
		"the dots in other places":         {"1.4-2", stacks{"app-1-4-2": "1-4.2"}, "app@1.4-2"},
		"a label that somebody has edited": {"v1", stacks{"app-v1": "1.0"}, "app-v1"},
	} {
		got := StackOfVersion("app", test.version, func(name string) *v1.Stack {
			version, exists := test.stacks[name]
			if !exists {
				return nil
			}
			labels := map[string]string{v1.LabelStackVersion: version}
			return &v1.Stack{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
		})
		if got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
