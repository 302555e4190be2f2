// Package budget plans a Stack's PodDisruptionBudget.
package budget

import (
	"cmp"
	"fmt"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
				obj.Status = policyv1.PodDisruptionBudgetStatus{
					CurrentHealthy: obj.Status.CurrentHealthy, DisruptionsAllowed: obj.Status.DisruptionsAllowed,
				}
			}),
			Outline: outline, SelectsPods: true,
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

// Plan plans a Stack's budget, or its removal. No pods and no traffic wait for either.
func Plan(b *change.Builder, s *model.Stack, w workload.Workload, state *workload.State, use Use) {
	composite, _ := w.(workload.Composite)
	written := planBudget(b, s, composite, state, use)
	if composite != nil {
		composite.PlanDownLabels(b, s, written)
	}
	if use != Idle {
		warnOfOthers(b, s, state, composite != nil)
	}
}

// planBudget takes nil for a workload whose units are single pods.
func planBudget(
	b *change.Builder, s *model.Stack, composite workload.Composite, state *workload.State, use Use,
) change.Task {
	live, settings := model.Find[*policyv1.PodDisruptionBudget](s.Owned, s.Name), s.Spec.DisruptionBudget
	if settings == nil || use == Idle {
		if live == nil {
			return change.Task{}
		}
		return b.Remove(live, s.Stack, Topic, change.Task{})
	}
	if off := b.Container.Off(Kind); off != "" {
		warn(b, s, v1.ReasonFeatureOff, fmt.Sprintf("spec.disruptionBudget of Stack %s has no effect. %s", s.Name, off))
		return change.Blocked()
	}
	if err := Check(settings); err != nil {
		return b.Stall(s.Stack, v1.ReasonInvalidSpec, Topic.Failure(), "spec.%v", err)
	}
	if len(state.Selector) == 0 || live == nil && use == Draining {
		return change.Task{} // An empty selector would cover every pod of the namespace.
	}
	spec := policyv1.PodDisruptionBudgetSpec{
		Selector:     &metav1.LabelSelector{MatchLabels: state.Selector},
		MinAvailable: settings.MinAvailable, MaxUnavailable: settings.MaxUnavailable,
		// Under Kubernetes' own default, pods that never turn ready could not be evicted.
		UnhealthyPodEvictionPolicy: cmp.Or(settings.UnhealthyPodEvictionPolicy, new(policyv1.AlwaysAllow)),
	}
	desired := change.ForStack(s, s.Name, Topic)
	if composite != nil {
		outdated := countUnits(&spec, settings, composite.Pods(s), live)
		desired.Computed = []change.Annotation{recount(live, outdated, b.Clock)}
	}
	desired.Drifted = live != nil && !equality.Semantic.DeepEqual(&live.Spec, &spec)
	return change.Sync(b, live, desired, func(want *policyv1.PodDisruptionBudget) { want.Spec = spec })
}

// warn tells the Stack and its StackSet, with one event.
func warn(b *change.Builder, s *model.Stack, reason v1.Reason, message string) {
	b.Warn(s.Stack, reason, "", "%s", message)
	b.Warn(b.Container.StackSet, reason, Topic.Failure(), "%s", message)
}
