package snapshot

import (
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestCacheWakesWhoeverHasLookedForAnObject(t *testing.T) {
	foreign := func(kind model.Kind, name, version string) model.Object {
		stub := &model.Stub{ObjectMeta: metadata(name, version, nil)}
		stub.Kind = string(kind)
		return stub
	}
	for name, test := range map[string]struct {
		change model.Object
		want   heard
	}{
		"its template":     {&v1.StackAnalysisTemplate{ObjectMeta: metadata("errors", "7", nil)}, heard{"a": Routine}},
		"another template": {&v1.StackAnalysisTemplate{ObjectMeta: metadata("latency", "7", nil)}, heard{}},
		"a user's budget": {
			&policyv1.PodDisruptionBudget{ObjectMeta: metadata("mine", "7", nil)}, heard{"a": Routine},
		},
		"a name of its own":       {&corev1.Service{ObjectMeta: metadata("a-v9", "7", nil)}, heard{"a": Changed}},
		"a name that only starts": {&corev1.Service{ObjectMeta: metadata("ab", "7", nil)}, heard{}},
		"only a new version":      {foreign(model.KindService, "a-old", "7"), heard{}},
	} {
		t.Run(name, func(t *testing.T) {
			cache, told := twoStackSets()
			set, budgeted := stackSet("a"), stack("a")
			set.Spec.Release = &v1.Release{Analysis: []v1.AnalysisRef{{Template: "errors"}}}
			budgeted.Spec.DisruptionBudget = &v1.DisruptionBudget{}
			for _, obj := range []model.Object{set, budgeted, foreign(model.KindService, "a-old", "6")} {
				cache.Put(obj)
			}
			requireView(t, cache, &Barrier{}, nil)
			clear(told)
			if cache.Put(test.change); !maps.Equal(told, test.want) {
				t.Errorf("told %v, want %v", told, test.want)
			}

			cache.Delete(set)
			requireView(t, cache, &Barrier{}, ErrGone)
			if left := len(cache.interests.byOwner) + len(cache.interests.holders); left > 0 {
				t.Errorf("%d records outlive their StackSet", left)
			}
		})
	}
}

func TestWhatCannotWaitIsToldFromTheObjectsAlone(t *testing.T) {
	for name, test := range map[string]struct {
		edit func(*v1.StackSet, *v1.Stack)
		want Urgency
	}{
		"at rest": {func(*v1.StackSet, *v1.Stack) {}, Background},
		"a command": {func(_ *v1.StackSet, s *v1.Stack) {
			s.Annotations = map[string]string{v1.AnnotationCommand: "abort"}
		}, Edited},
		"an edit":   {func(set *v1.StackSet, _ *v1.Stack) { set.Generation, set.Status.ObservedGeneration = 3, 2 }, Edited},
		"a new one": {func(set *v1.StackSet, _ *v1.Stack) { set.Generation = 1 }, Background},
		"a candidate": {
			func(set *v1.StackSet, _ *v1.Stack) { set.Status.Release = &v1.ReleaseStatus{Candidate: "c"} }, Changed,
		},
	} {
		cache, _ := twoStackSets()
		set, s := stackSet("a"), stack("a")
		test.edit(set, s)
		cache.Put(set)
		cache.Put(s)
		if got := cache.Pressing()[model.OwnerOf(set)]; got != test.want {
			t.Errorf("%s: urgency %d, want %d", name, got, test.want)
		}
	}
}
