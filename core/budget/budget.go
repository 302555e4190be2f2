// Package budget plans a Stack's PodDisruptionBudget.
package budget

import (
	"cmp"
	"maps"
	"math"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Kind is the kind of a Stack's budget.
const Kind model.Kind = "PodDisruptionBudget"

// Flag turns the kind on.
const Flag model.FlagName = "enable-pdb-support"

// Topic is the topic of the writes to budgets.
const Topic change.Topic = "PodDisruptionBudget"

// Feature declares the kind and its flag.
func Feature() model.Feature {
	return model.Feature{
		Kinds: []model.KindInfo{{
			Kind: Kind, Version: policyv1.SchemeGroupVersion, Plural: "poddisruptionbudgets",
			New:    func() model.Object { return &policyv1.PodDisruptionBudget{} },
			Writes: model.AllWrites(), Flag: Flag,
			Shrink: model.Shrinker(func(obj *policyv1.PodDisruptionBudget) {
				obj.Status = policyv1.PodDisruptionBudgetStatus{}
			}),
		}},
		Flags: []model.Flag{{
			Name: Flag, Default: "true", Help: "Give a PodDisruptionBudget to each Stack that has a disruptionBudget.",
		}},
	}
}

// Use is what a Stack's pods are doing, which decides whether they are protected.
type Use int

const (
	// Idle pods have no budget, so that they hold up no drain of a node.
	Idle Use = iota
	// Draining pods keep the budget that they have. They cannot be told from those of a new Stack, which get none.
	Draining
	// Serving pods have one.
	Serving
)

// Plan plans a Stack's budget, or its removal. Nothing waits for either.
func Plan(b *change.Builder, s *model.Stack, w workload.Workload, state *workload.State, use Use) {
	live, settings := model.Find[*policyv1.PodDisruptionBudget](s.Owned, s.Name), s.Spec.DisruptionBudget
	if settings == nil || use == Idle {
		if live != nil {
			b.Remove(live, s.Stack, Topic, change.Task{})
		}
		return
	}
	if off := b.Container.Off(Kind); off != "" {
		const message = "spec.disruptionBudget of Stack %s has no effect. %s"
		b.Warn(s.Stack, v1.ReasonFeatureOff, "", message, s.Name, off)
		b.Warn(b.Container.StackSet, v1.ReasonFeatureOff, Topic.Failure(), message, s.Name, off)
		return
	}
	if err := Check(settings); err != nil {
		b.Stall(s.Stack, v1.ReasonInvalidSpec, Topic.Failure(), "spec.%v", err)
		return
	}
	if len(state.Selector) == 0 || live == nil && use == Draining {
		return // An empty selector would cover every pod of the namespace.
	}
	spec := render(s, w, state)
	desired := change.ForStack(s, s.Name, Topic)
	desired.Drifted = live != nil && !same(&live.Spec, &spec)
	change.Sync(b, live, desired, func(want *policyv1.PodDisruptionBudget) { want.Spec = spec })
}

func render(s *model.Stack, w workload.Workload, state *workload.State) policyv1.PodDisruptionBudgetSpec {
	settings := s.Spec.DisruptionBudget
	spec := policyv1.PodDisruptionBudgetSpec{
		Selector:     &metav1.LabelSelector{MatchLabels: state.Selector},
		MinAvailable: settings.MinAvailable, MaxUnavailable: settings.MaxUnavailable,
		// Under Kubernetes' own default, pods that never turn ready could not be evicted.
		UnhealthyPodEvictionPolicy: cmp.Or(settings.UnhealthyPodEvictionPolicy, new(policyv1.AlwaysAllow)),
	}
	if composite, is := w.(workload.Composite); is {
		pods := composite.Pods(s)
		spec.Selector.MatchLabels = pods.Selector
		spec.MinAvailable, spec.MaxUnavailable = new(intstr.FromInt32(podsToKeep(settings, pods))), nil
	}
	return spec
}

// podsToKeep turns a budget of units into one of pods. Any one pod may take its whole unit down, so only as many
// pods may go as units may. It is a count, since Kubernetes can work out no other for pods that no controller owns.
func podsToKeep(settings *v1.DisruptionBudget, pods workload.Pods) int32 {
	keep := count(settings.MinAvailable, pods.Size)
	if settings.MaxUnavailable != nil {
		keep = pods.Size - count(settings.MaxUnavailable, pods.Size)
	}
	if keep <= 0 {
		return 0
	}
	return pods.Count - max(pods.Units-keep, 0)
}

// count rounds a percentage up, as Kubernetes does for both bounds.
func count(bound *intstr.IntOrString, size int32) int32 {
	scaled, _ := intstr.GetScaledValueFromIntOrPercent(bound, int(size), true) // Check has refused a bad one.
	return int32(min(scaled, math.MaxInt32))
}

func same(live, want *policyv1.PodDisruptionBudgetSpec) bool {
	return live.Selector != nil && len(live.Selector.MatchExpressions) == 0 &&
		maps.Equal(live.Selector.MatchLabels, want.Selector.MatchLabels) &&
		ptr.Equal(live.MinAvailable, want.MinAvailable) && ptr.Equal(live.MaxUnavailable, want.MaxUnavailable) &&
		ptr.Equal(live.UnhealthyPodEvictionPolicy, want.UnhealthyPodEvictionPolicy)
}
