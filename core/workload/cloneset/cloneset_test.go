package cloneset_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	asked     = `{"partition":1}`
	defaulted = `{"partition":1,"type":"ReCreate"}`
)

// newApp returns an application whose one Stack runs three pods in a CloneSet, to which Kruise has added a default.
func newApp() (*fixtures.App, *cloneset.CloneSet) {
	app := fixtures.NewApp(fixtures.Version{Pods: 3})
	s := app.Stacks[0]
	s.Deployment = nil
	s.Spec.Workload = v1.WorkloadCloneSet
	s.Spec.CloneSet = &v1.CloneSet{UpdateStrategy: &runtime.RawExtension{Raw: []byte(asked)}}

	live := &cloneset.CloneSet{ObjectMeta: s.ChildMeta(cloneset.KindCloneSet)}
	live.Annotations[v1.AnnotationManagedKeys] = "{}"
	live.Spec.Replicas = new(int32(3))
	live.Spec.Selector = &metav1.LabelSelector{MatchLabels: s.Labels}
	live.Spec.UpdateStrategy = &runtime.RawExtension{Raw: []byte(defaulted)}
	app.Extra = model.Objects{live}
	return app, live
}

func TestObserveTakesKruisesCounts(t *testing.T) {
	app, live := newApp()
	live.Spec.UpdateStrategy = nil
	live.Status = cloneset.Status{
		ObservedGeneration: 1, Replicas: 7, ReadyReplicas: 6, AvailableReplicas: 5,
		UpdatedReplicas: 4, UpdatedReadyReplicas: 2,
	}
	fixtures.Expect(t, "state", cloneset.Workload{}.Observe(&app.Container().Stacks[0]), workload.State{
		Exists: true, Current: true, Observed: true, Selector: app.Stacks[0].Labels,
		Size: 3, Replicas: 7, Ready: 6, Available: 5, Updated: 4, UpdatedReady: 2,
	})
}

func TestPlan(t *testing.T) {
	const update = "update CloneSet app-v1"
	for name, c := range map[string]struct {
		edit func(*fixtures.App, *cloneset.CloneSet)
		// strategy is the updateStrategy that is written.
		plan, strategy string
	}{
		"at rest": {func(*fixtures.App, *cloneset.CloneSet) {}, "", ""},
		"a resize keeps Kruise's defaults": {
			func(_ *fixtures.App, live *cloneset.CloneSet) { live.Spec.Replicas = nil }, update, defaulted,
		},
		"so does a repair of minReadySeconds": {
			func(_ *fixtures.App, live *cloneset.CloneSet) { live.Spec.MinReadySeconds = 5 }, update, defaulted,
		},
		"a lost setting is repaired": {
			func(_ *fixtures.App, live *cloneset.CloneSet) { live.Spec.UpdateStrategy = nil }, update, asked,
		},
		"a new spec replaces the settings": {
			func(app *fixtures.App, _ *cloneset.CloneSet) { app.Stacks[0].Generation++ }, update, asked,
		},
		"a missing one is made": {
			func(app *fixtures.App, _ *cloneset.CloneSet) { app.Extra = nil }, "create CloneSet app-v1", asked,
		},
		"without the CRD": {func(app *fixtures.App, _ *cloneset.CloneSet) {
			app.Extra = nil
			app.Outages = model.Outages{cloneset.KindCloneSet: model.NotInstalled}
		}, "app-v1 Stalled FeatureOff", ""},
	} {
		app, live := newApp()
		c.edit(app, live)
		b := app.Scope().Builder()
		cloneset.Workload{}.Plan(b, &b.Container.Stacks[0], workload.Target{Replicas: 3})
		fixtures.Expect(t, name, fixtures.Summary(b.Set), c.plan)
		for _, w := range b.Writes {
			want, _ := w.Want.(*cloneset.CloneSet)
			fixtures.Expect(t, name, string(change.Encode(want.Spec.UpdateStrategy)), c.strategy)
		}
	}
}

func TestADeepCopySharesNothing(t *testing.T) {
	_, live := newApp()
	live.Spec.Template.Labels = map[string]string{"a": "b"}
	before := string(change.Encode(live))
	copied, _ := live.DeepCopyObject().(*cloneset.CloneSet)
	fixtures.Expect(t, "the copy", string(change.Encode(copied)), before)

	*copied.Spec.Replicas = 0
	clear(copied.Labels)
	clear(copied.Spec.Selector.MatchLabels)
	clear(copied.Spec.Template.Labels)
	copy(copied.Spec.UpdateStrategy.Raw, `{"partition":2`)
	fixtures.Expect(t, "the original", string(change.Encode(live)), before)
}

func TestReadyPodsThatAPartitionHoldsBackCount(t *testing.T) {
	// The three pods are ready, and none is updated.
	for partition, want := range map[string]int32{`0`: 0, `1`: 1, `9`: 3, `"50%"`: 2, `"99%"`: 2, `"100%"`: 3, `"x"`: 0} {
		app, live := newApp()
		live.Spec.UpdateStrategy = &runtime.RawExtension{Raw: []byte(`{"partition":` + partition + `}`)}
		live.Status = cloneset.Status{Replicas: 3, ReadyReplicas: 3}
		state := cloneset.Workload{}.Observe(&app.Container().Stacks[0])
		fixtures.Expect(t, "partition "+partition, state.UpdatedReady, want)
	}
}
