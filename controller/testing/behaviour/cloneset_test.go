package behaviour_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var inPlace = template(`{workload: CloneSet, minReadySeconds: 7, cloneSet: {
	updateStrategy: {type: InPlaceIfPossible, paused: false}, scaleStrategy: {maxUnavailable: 2},
	volumeClaimTemplates: [{metadata: {name: data}}]}}`)

func TestACloneSetRunsTheStack(t *testing.T) {
	f := deploy(t, inPlace, sim.Autoscaled(2, 5))
	f.wantHealthy(f.set())
	f.wantAll(deployment.KindDeployment)
	got := get[*cloneset.CloneSet](f, "app-v1").Spec
	wantEqual(t, "selector", got.Selector.MatchLabels, map[string]string{"stackset": "app", "stack-version": "v1"})
	wantEqual(t, "pod label", got.Template.Labels["stack-version"], "v1")
	wantEqual(t, "replicas and minReadySeconds", [2]int32{*got.Replicas, got.MinReadySeconds}, [2]int32{2, 7})
	wantEqual(t, "settings", &got.CloneSet, f.set().Spec.StackTemplate.Spec.CloneSet)
	target := f.hpa("v1").Spec.ScaleTargetRef
	wantEqual(t, "the HPA's target", target.APIVersion+" "+target.Kind+" "+target.Name,
		"apps.kruise.io/v1alpha1 CloneSet app-v1")
}

func TestOnlyOurCloneSetSettingsAreRepaired(t *testing.T) {
	for strategy, want := range map[string][]string{
		`{"maxSurge":0,"maxUnavailable":"20%","partition":0,"type":"InPlaceIfPossible"}`: nil,
		`{"type":"ReCreate"}`:                        {"update CloneSet app-v1"},
		`{"paused":true,"type":"InPlaceIfPossible"}`: {"update CloneSet app-v1"},
	} {
		f := deploy(t, inPlace)
		f.Restart()
		wantEqual(t, "writes for "+strategy, f.sentDuring(func() {
			edit(f, "app-v1", func(live *cloneset.CloneSet) {
				live.Spec.UpdateStrategy = &runtime.RawExtension{Raw: []byte(strategy)}
			})
		}), want)
	}
}

func TestWithoutTheCloneSetCRDStableKeepsServing(t *testing.T) {
	f := deployWithPlan(t, twoGates)
	f.Outages = model.Outages{cloneset.KindCloneSet: model.NotInstalled}
	f.change(sim.Version("v2"), sim.OnCloneSet)
	f.wantStalled(f.stack("v2"), v1.ReasonFeatureOff, "CloneSet", "CRD")
	f.wantStalled(f.set(), v1.ReasonStackStalled, "CRD")
	f.wantWeights(sim.Split{"v1": 100})

	f.Outages = nil
	f.settle()
	f.wantWeights(sim.Split{"v1": 75, "v2": 25})
}

func TestAStackKeepsItsWorkload(t *testing.T) {
	t.Run("when it is edited", func(t *testing.T) {
		f := deploy(t)
		edit(f, "app-v1", func(stack *v1.Stack) { stack.Spec.Workload = v1.WorkloadCloneSet })
		f.wantStalled(f.stack("v1"), v1.ReasonInvalidSpec, "spec.workload", "new version")
		f.wantAll(cloneset.KindCloneSet)
		f.wantSizes(sizes{"v1": 2})
	})
	t.Run("under onChange Update", func(t *testing.T) {
		f := deploy(t, onChange("Update"))
		f.change(sim.OnCloneSet)
		f.wantStalled(f.set(), v1.ReasonInvalidSpec, "workload", "version")
		f.wantHealthy(f.stack("v1"))
	})
}

func TestSettingsOfTheOtherWorkloadAreRefused(t *testing.T) {
	for text, field := range map[string]string{
		`cloneSet: {}`: "spec.cloneSet",
		`{workload: CloneSet, strategy: {type: Recreate}}`: "spec.strategy",
	} {
		f := deploy(t, template(text))
		f.wantStalled(f.stack("v1"), v1.ReasonInvalidSpec, field)
	}
}
