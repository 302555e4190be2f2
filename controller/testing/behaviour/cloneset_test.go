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
		f.wantStalled(f.set(), v1.ReasonInvalidSpec, field)
		f.makeStackByHand()
		f.wantStalled(f.stack("v1"), v1.ReasonInvalidSpec, field)
	}
}

func TestEachNameInPodsToDeleteIsPassedOnOnce(t *testing.T) {
	strategy := func(names string) *runtime.RawExtension {
		return &runtime.RawExtension{Raw: []byte(`{"podsToDelete":[` + names + `]}`)}
	}
	f := deploy(t, template(`{workload: CloneSet, cloneSet: {scaleStrategy: {podsToDelete: [app-v1-abcde]}}}`))
	live := func() *runtime.RawExtension { return get[*cloneset.CloneSet](f, "app-v1").Spec.ScaleStrategy }
	wantEqual(t, "the strategy of a new CloneSet", live(), nil)

	edit(f, "app-v1", func(s *v1.Stack) { s.Spec.CloneSet.ScaleStrategy = strategy(`"app-v1-abcde","app-v1-fghij"`) })
	wantEqual(t, "the strategy after a name was added", live(), strategy(`"app-v1-fghij"`))
	edit(f, "app-v1", func(s *v1.Stack) { s.Spec.MinReadySeconds = 1 })
	wantEqual(t, "the strategy before Kruise has acted", live(), strategy(`"app-v1-fghij"`))

	f.Restart()
	wantEqual(t, "writes after Kruise has removed the name", f.sentDuring(func() {
		edit(f, "app-v1", func(set *cloneset.CloneSet) { set.Spec.ScaleStrategy = nil })
	}), nil)
	edit(f, "app-v1", func(s *v1.Stack) { s.Spec.MinReadySeconds = 0 })
	wantEqual(t, "the strategy after a later edit", live(), nil)
}

func TestFieldsOfKruisesBetaAPIAreReported(t *testing.T) {
	for settings, words := range map[string][]string{
		`updateStrategy: {rollingUpdate: {partition: 1}}`: {"spec.cloneSet.updateStrategy.rollingUpdate", "move its fields"},
		`scaleStrategy: {enablePVCReuse: false}`:          {"spec.cloneSet.scaleStrategy.enablePVCReuse", "disablePVCReuse"},
		`scaleStrategy: {excludePreparingDelete: true}`:   {"spec.cloneSet.scaleStrategy.excludePreparingDelete", "label"},
	} {
		f := deploy(t, template(`{workload: CloneSet, cloneSet: {`+settings+`}}`))
		f.wantCondition(f.stack("v1"), v1.ConditionWarning, v1.ReasonConfigurationIgnored, words...)
		wantEqual(t, "settings", get[*cloneset.CloneSet](f, "app-v1").Spec.CloneSet, v1.CloneSet{})
	}
}
