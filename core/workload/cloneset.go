package workload

import (
	"encoding/json"
	"reflect"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// cloneSet runs a Stack as one OpenKruise CloneSet.
type cloneSet struct{ oneObject }

func (cloneSet) Observe(s *model.Stack) State {
	live := model.Find[*model.CloneSet](s.Owned, s.Name)
	if live == nil {
		return State{Selector: selectorOf(s)}
	}
	state := existing(s, live, live.Spec.Selector, live.Spec.Replicas, live.Status.ObservedGeneration)
	state.Replicas, state.Ready, state.Updated = live.Status.Replicas, live.Status.ReadyReplicas, live.Status.UpdatedReplicas
	state.Fit, state.Available = live.Status.UpdatedReadyReplicas, live.Status.AvailableReplicas
	return state
}

func (cloneSet) ScaleTarget(s *model.Stack) autoscalingv2.CrossVersionObjectReference {
	return autoscalingv2.CrossVersionObjectReference{APIVersion: model.CloneSetAPIVersion, Kind: string(model.KindCloneSet), Name: s.Name}
}

func (w cloneSet) Run(b *change.Builder, s *model.Stack, size Size, prerequisites Prerequisites) change.Step {
	if off := b.Container.Off(model.KindCloneSet); off != "" {
		return b.Stall(s.Stack, v1.ReasonFeatureOff, change.TopicCloneSet.Failure(), "spec.workload is CloneSet, but no pods can run. %s", off)
	}
	live, state := model.Find[*model.CloneSet](s.Owned, s.Name), w.Observe(s)
	desired, retemplate := desiredWorkload(s, change.TopicCloneSet, &state, size, prerequisites)
	if live != nil && retemplate && prerequisites.Template.Blocked {
		desired.After = prerequisites.Size
		return change.Edit(b, live, desired, func(want *model.CloneSet) { want.Spec.Replicas = new(size.Replicas) })
	}
	settings := ptr.Deref(s.Spec.CloneSet, v1.CloneSet{})
	settingsDrifted := !retemplate && !holdsSettings(&live.Spec.CloneSet, &settings)
	desired.Drifted = settingsDrifted || !retemplate && live.Spec.MinReadySeconds != s.Spec.MinReadySeconds
	return change.Sync(b, live, desired, func(want *model.CloneSet) {
		want.Spec.Replicas, want.Spec.MinReadySeconds = new(size.Replicas), s.Spec.MinReadySeconds
		if live == nil {
			want.Spec.Selector = &metav1.LabelSelector{MatchLabels: state.Selector}
		}
		if retemplate || settingsDrifted {
			want.Spec.CloneSet = settings
		}
		if retemplate {
			want.Spec.Template = podTemplate(s, state.Selector, &want.Spec.Template)
		}
	})
}

// holdsSettings looks only at what the user has set, as Kruise's webhook adds defaults.
func holdsSettings(live, want *v1.CloneSet) bool {
	return holdsJSON(live.UpdateStrategy, want.UpdateStrategy) && holdsJSON(live.ScaleStrategy, want.ScaleStrategy) &&
		slices.EqualFunc(live.VolumeClaimTemplates, want.VolumeClaimTemplates, func(live, want runtime.RawExtension) bool { return holdsJSON(&live, &want) })
}

func holdsJSON(live, want *runtime.RawExtension) bool {
	if want == nil {
		return true
	}
	var whole, part any
	return live != nil && json.Unmarshal(live.Raw, &whole) == nil && json.Unmarshal(want.Raw, &part) == nil && holds(whole, part)
}

func holds(whole, part any) bool {
	switch part := part.(type) {
	case nil:
		return true
	case map[string]any:
		fields, _ := whole.(map[string]any)
		for field, value := range part {
			if !holds(fields[field], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := whole.([]any)
		return slices.EqualFunc(items, part, holds)
	}
	// Kruise's own types leave out a zero value.
	return whole == part || whole == nil && reflect.ValueOf(part).IsZero()
}
