package app

import (
	"strings"
	"testing"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestProgress(t *testing.T) {
	const refusal = "cannot update Ingress app-a-traffic-segment: denied"
	before, after := Shares{100, 0, 0}, Shares{0, 100, 0}
	stall := func(generation int64, stack int, message string) func(*fixture) {
		return func(f *fixture) {
			f.set.Status.Observation = observed(generation, v1.ConditionStalled, v1.ReasonStackStalled, message)
			f.stacks[stack].Status.Observation = observed(1, v1.ConditionStalled, v1.ReasonWriteRefused, message)
		}
	}
	for name, test := range map[string]struct {
		actual Shares
		edit   func(*fixture)
		kind   Kind
		text   string
	}{
		"carried":            {actual: after, edit: func(f *fixture) { f.set.Status.ObservedGeneration = 2 }},
		"carried, old CRD":   {actual: after},
		"carried with noise": {actual: Shares{0, 99.99999999999999, 0}},
		"stale":              {actual: after, edit: func(f *fixture) { f.set.Status.ObservedGeneration = 1 }, text: "not acted on the latest change"},
		"stale, old CRD":     {actual: after, edit: func(f *fixture) { f.stacks[1].Status.DesiredTrafficWeight = 50 }, text: "do not carry"},
		"an overlap is left": {actual: after, edit: func(f *fixture) { f.stacks[0].Status.NoTrafficSince = nil }, text: "do not carry"},
		"pods are missing":   {actual: before, edit: func(f *fixture) { f.stacks[1].Status.ReadyReplicas = 1 }, text: "app-b: 1 of the 2 pods"},

		"the receiver is stalled":         {actual: before, edit: stall(2, 1, "no ConfigMap"), kind: Stuck, text: "app-b: no ConfigMap"},
		"it was under an earlier spec":    {actual: before, edit: stall(1, 1, "no ConfigMap"), text: "not acted on"},
		"a rollback from a stalled Stack": {actual: before, edit: stall(2, 0, "no ConfigMap"), text: "do not carry"},
		"a bystander is stalled":          {actual: after, edit: stall(2, 2, "no ConfigMap")},
		"a segment cannot shrink":         {actual: before, edit: stall(2, 0, refusal), kind: Stuck, text: refusal},
		"the central route is refused": {actual: before, kind: Stuck, text: "denied", edit: func(f *fixture) {
			f.set.Status.Observation = observed(2, v1.ConditionStalled, v1.ReasonWriteRefused, "cannot update RouteGroup app: denied")
		}},
		"the receiver cannot be created": {actual: before, kind: Stuck, text: "cannot create", edit: func(f *fixture) {
			f.set.Spec.StackTemplate.Spec.Version, f.stacks = "b", f.stacks[:1]
			f.set.Status.Observation = observed(2, v1.ConditionStalled, v1.ReasonNameTaken, "cannot create Stack app-b")
		}},
		"an unknown name": {actual: after, edit: func(f *fixture) { f.ask("app-x", 1) }, kind: Stuck, text: "app-x"},
		"another edit":    {actual: before, edit: func(f *fixture) { f.ask("app-a", 1) }, kind: Superseded, text: "changed meanwhile"},
		"a lost receiver": {actual: before, edit: func(f *fixture) { f.stacks = f.stacks[:1] }, kind: Superseded, text: "changed meanwhile"},
	} {
		t.Run(name, func(t *testing.T) {
			pending, err := newFixture(after, test.actual).app(test.edit).Progress(Goal{"app-b": 10000})
			if test.kind != 0 {
				wantError(t, err, test.kind, test.text)
			} else if err != nil || (pending == "") != (test.text == "") || !strings.Contains(pending, test.text) {
				t.Errorf("got %q, %v, want %q", pending, err, test.text)
			}
		})
	}
}
