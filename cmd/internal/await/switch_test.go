package await

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestSwitch(t *testing.T) {
	const refusal = "cannot update Ingress app-a-traffic-segment: denied"
	before, after := view.Shares{100, 0, 0}, view.Shares{0, 100, 0}
	stall := func(generation int64, stack int, message string) func(*viewtest.Fixture) {
		return func(f *viewtest.Fixture) {
			f.Set.Status.Observation = viewtest.Observed(generation, v1.ConditionStalled, v1.ReasonStackStalled, message)
			f.Stacks[stack].Status.Observation = viewtest.Observed(1, v1.ConditionStalled, v1.ReasonWriteRefused, message)
		}
	}
	refuses := func(status *v1.Observation, message string) {
		status.Conditions = append(status.Conditions,
			metav1.Condition{Type: v1.ConditionWeightsRefused, Status: metav1.ConditionTrue, Message: message})
	}
	refusedSegment := func(f *viewtest.Fixture) {
		stall(2, 0, refusal)(f)
		refuses(&f.Stacks[0].Status.Observation, refusal)
	}
	for name, test := range map[string]struct {
		actual view.Shares
		edit   func(*viewtest.Fixture)
		kind   failure.Kind
		text   string
	}{
		"carried":            {actual: after, edit: func(f *viewtest.Fixture) { f.Set.Status.ObservedGeneration = 2 }},
		"carried, old CRD":   {actual: after},
		"carried with noise": {actual: view.Shares{0, 99.99999999999999, 0}},
		"stale": {
			actual: after, edit: func(f *viewtest.Fixture) { f.Set.Status.ObservedGeneration = 1 },
			text: "not acted on the latest change",
		},
		"stale, old CRD": {
			actual: after, edit: func(f *viewtest.Fixture) { f.Stacks[1].Status.DesiredTrafficWeight = 50 },
			text: "do not carry",
		},
		"an overlap is left": {
			actual: after, edit: func(f *viewtest.Fixture) { f.Stacks[0].Status.NoTrafficSince = nil }, text: "do not carry",
		},
		"pods are missing": {
			actual: before, edit: func(f *viewtest.Fixture) { f.Stacks[1].Status.ReadyReplicas = 1 },
			text: "app-b: 1 of the 2 pods",
		},

		"the receiver is stalled": {
			actual: before, edit: stall(2, 1, "no ConfigMap"), kind: failure.Stuck, text: "app-b: no ConfigMap",
		},
		"it was under an earlier spec":      {actual: before, edit: stall(1, 1, "no ConfigMap"), text: "not acted on"},
		"a rollback from a stalled Stack":   {actual: before, edit: stall(2, 0, "no ConfigMap"), text: "do not carry"},
		"a bystander is stalled":            {actual: after, edit: stall(2, 2, "no ConfigMap")},
		"a segment cannot shrink":           {actual: before, edit: refusedSegment, kind: failure.Stuck, text: refusal},
		"its weight has moved all the same": {actual: after, edit: refusedSegment},
		"a message alone is no refusal":     {actual: before, edit: stall(2, 0, refusal), text: "do not carry"},
		"a Stack's status still has the refusal of earlier weights": {
			actual: after, text: "do not carry", edit: func(f *viewtest.Fixture) {
				f.Set.Status.ObservedGeneration = 2
				status := &f.Stacks[0].Status
				status.DesiredTrafficWeight, status.NoTrafficSince = 50, nil
				refuses(&status.Observation, refusal)
			},
		},
		"the central route is refused": {
			actual: before, kind: failure.Stuck, text: "denied", edit: func(f *viewtest.Fixture) {
				f.Set.Status.Observation = viewtest.Observed(
					2, v1.ConditionStalled, v1.ReasonWriteRefused, "cannot update RouteGroup app: denied",
				)
				refuses(&f.Set.Status.Observation, "cannot update RouteGroup app: denied")
			},
		},
		"the receiver cannot be created": {
			actual: before, kind: failure.Stuck, text: "cannot create", edit: func(f *viewtest.Fixture) {
				f.Set.Spec.StackTemplate.Spec.Version, f.Stacks = "b", f.Stacks[:1]
				f.Set.Status.Observation = viewtest.Observed(
					2, v1.ConditionStalled, v1.ReasonNameTaken, "cannot create Stack app-b",
				)
			},
		},
		"an unknown name": {
			actual: after, edit: func(f *viewtest.Fixture) { f.Ask("app-x", 1) }, kind: failure.Stuck, text: "app-x",
		},
		"another edit": {
			actual: before, edit: func(f *viewtest.Fixture) { f.Ask("app-a", 1) }, kind: failure.Superseded,
			text: "changed meanwhile",
		},
		"a lost receiver": {
			actual: before, edit: func(f *viewtest.Fixture) { f.Stacks = f.Stacks[:1] }, kind: failure.Superseded,
			text: "changed meanwhile",
		},
	} {
		t.Run(name, func(t *testing.T) {
			pending, err := Switch(Weights{"app-b": 10000})(viewtest.New(after, test.actual).App(test.edit))
			wantProgress(t, pending, err, test.kind, test.text)
		})
	}
}
