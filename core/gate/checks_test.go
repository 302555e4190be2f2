package gate_test

import (
	"fmt"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/gate"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/sizing"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

type (
	app     = fixtures.App
	version = fixtures.Version
)

func unchanged(*app) {}

// invalidate spoils the first Stack's spec.
func invalidate(a *app) {
	a.Stacks[0].Spec.ConfigurationResources = make([]v1.ConfigurationResource, model.MaxListLength+1)
}

func unanswered(kind model.Kind, name string) func(*app) {
	return func(a *app) { a.Unsettled = []model.Key{{Kind: kind, Namespace: a.Set.Namespace, Name: name}} }
}

func notReady(message string) gate.Shortfall {
	return gate.Shortfall{Reason: v1.ReasonPodsNotReady, Message: message}
}

func pending(message string) gate.Shortfall {
	return gate.Shortfall{Reason: v1.ReasonObjectsPending, Message: message}
}

var (
	invalid   = gate.Shortfall{Reason: v1.ReasonInvalidSpec, Message: "its spec is invalid"}
	deleted   = gate.Shortfall{Reason: v1.ReasonInvalidSpec, Message: "it is being deleted"}
	noneReady = notReady("0 of the 3 pods it needs are updated and ready")
	twoReady  = notReady("2 of the 3 pods it needs are updated and ready")
	noAnswer  = pending("a write to its Deployment got no answer, and may yet be made")
	noService = pending("Service app-v1 does not match the spec yet")
	noHPA     = pending("HorizontalPodAutoscaler app-v1 does not match the spec yet")
)

func check(a *app) gate.Shortfall {
	_, o := a.Observe()
	return gate.CheckAt(o, 0, desired.Size{}, 0)
}

func TestEachCheck(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*app)
		want gate.Shortfall
	}{
		"healthy":             {edit: unchanged},
		"being deleted":       {func(a *app) { a.Stacks[0].DeletionTimestamp = fixtures.Ago(0) }, deleted},
		"an unready pod":      {func(a *app) { a.Stacks[0].Run(3, 2) }, twoReady},
		"an outdated pod":     {func(a *app) { a.Stacks[0].Deployment.Status.UpdatedReplicas = 2 }, twoReady},
		"no workload":         {func(a *app) { a.Stacks[0].Deployment = nil }, noneReady},
		"an earlier spec":     {func(a *app) { a.Stacks[0].Generation = 2 }, noneReady},
		"stale counts":        {func(a *app) { a.Stacks[0].Deployment.Generation = 2 }, noneReady},
		"yet to be scaled up": {func(a *app) { a.Stacks[0].Run(2, 2) }, noneReady},
		"about to be emptied": {func(a *app) { a.Stacks[0].Spec.Replicas = new(int32(0)) }, notReady("it is scaled to zero")},
		"forwarding needs no pods": {edit: func(a *app) {
			a.Stacks[0].Annotate(v1.AnnotationForward, "fwd")
			a.Stacks[0].Deployment = nil
		}},
		"no answer for its workload": {unanswered("Deployment", "app-v1"), noAnswer},
		"no answer for itself": {
			unanswered(model.KindStack, "app-v1"), pending("a write to its Stack got no answer, and may yet be made"),
		},
		"no answer for another's workload": {edit: unanswered("Deployment", "app-v2")},
		"no answer for its Service":        {edit: unanswered(model.KindService, "app-v1")},
		"an outdated Service":              {func(a *app) { a.Stacks[0].Service.Annotations = nil }, noService},
		"an autoscaler that is to go": {func(a *app) {
			hpa := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: a.Stacks[0].ChildMeta(model.KindHPA)}
			a.Extra = model.Objects{hpa}
		}, noHPA},
	} {
		a := fixtures.NewApp(version{Pods: 3})
		c.edit(a)
		fixtures.Expect(t, name, check(a), c.want)
	}
}

// Each fault is added to those before it, and must hide them.
func TestOrderOfChecks(t *testing.T) {
	a := fixtures.NewApp(version{Pods: 3})
	s := a.Stacks[0]
	s.Spec.Autoscaler = &v1.Autoscaler{MaxReplicas: 9}
	fixtures.Expect(t, "no autoscaler", check(a), noHPA)
	s.Service = nil
	fixtures.Expect(t, "and no Service", check(a), noService)
	unanswered("Deployment", "app-v1")(a)
	fixtures.Expect(t, "and no answer", check(a), noAnswer)
	s.Run(3, 2)
	fixtures.Expect(t, "and an unready pod", check(a), twoReady)
	invalidate(a)
	fixtures.Expect(t, "and an invalid spec", check(a), invalid)
}

func TestHowManyPodsMustBeReady(t *testing.T) {
	for name, c := range map[string]struct {
		percent                   int
		live, size, floor, needed int32
	}{
		"all by default":                   {live: 10, size: 10, needed: 10},
		"a percentage":                     {percent: 80, live: 10, size: 10, needed: 8},
		"rounded up":                       {percent: 71, live: 10, size: 10, needed: 8},
		"never none":                       {percent: 1, live: 10, size: 10, needed: 1},
		"all for a percentage over 100":    {percent: 150, live: 10, size: 10, needed: 10},
		"all for a negative percentage":    {percent: -5, live: 10, size: 10, needed: 10},
		"of the live size if that is more": {percent: 50, live: 10, size: 4, needed: 5},
		"a floor is not relaxed":           {percent: 50, live: 10, size: 10, floor: 9, needed: 9},
		"a low floor relaxes nothing":      {percent: 50, live: 10, size: 10, floor: 2, needed: 5},
	} {
		a := fixtures.NewApp(version{Pods: c.live})
		a.Set.Spec.MinReadyPercent = c.percent
		for ready := range c.live + 1 {
			a.Stacks[0].Run(c.live, ready)
			_, o := a.Observe()
			passes := gate.Check(o, 0, sizing.Size{Replicas: c.size, Floor: c.floor}).None()
			fixtures.Expect(t, fmt.Sprintf("%s: passing with %d ready", name, ready), passes, ready >= c.needed)
		}
	}
}

func TestAStackBelowItsAutoscalersMinimumIsNotReady(t *testing.T) {
	a := fixtures.NewApp(version{Pods: 1})
	_, o := a.Observe()
	size := sizing.Size{Replicas: 1, Autoscaled: true, Min: 4, Max: 8}
	fixtures.Expect(t, "shortfall", gate.Check(o, 0, size), notReady("1 of the 4 pods it needs are updated and ready"))
}
