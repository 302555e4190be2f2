package budget

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// outline keeps the spec of a user's own budget.
func outline(obj model.Object, identity metav1.ObjectMeta) model.Object {
	if budget, is := obj.(*policyv1.PodDisruptionBudget); is {
		return &policyv1.PodDisruptionBudget{ObjectMeta: identity, Spec: budget.Spec}
	}
	return nil
}

// podLabels returns the labels of each of a Stack's pods. If the container has no pods, the template stands for them.
func podLabels(s *model.Stack) (all []labels.Set) {
	for _, obj := range s.Owned {
		if pod, is := obj.(*corev1.Pod); is {
			all = append(all, pod.Labels)
		}
	}
	if all == nil {
		return []labels.Set{change.Overlay(s.Labels, s.Spec.PodTemplate.Labels)}
	}
	return all
}

// selectorOf selects nothing if the budget's selector is invalid, as Kubernetes does.
func selectorOf(budget *policyv1.PodDisruptionBudget) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

// Covering returns those of the users' own budgets that select a pod of a Stack.
func Covering(s *model.Stack, others model.Objects) (covering []*policyv1.PodDisruptionBudget) {
	var pods []labels.Set
	for _, obj := range others {
		budget, is := obj.(*policyv1.PodDisruptionBudget)
		if !is {
			continue
		}
		if pods == nil {
			pods = podLabels(s)
		}
		selector := selectorOf(budget)
		if slices.ContainsFunc(pods, func(pod labels.Set) bool { return selector.Matches(pod) }) {
			covering = append(covering, budget)
		}
	}
	return covering
}

// warnOfOthers warns of a user's own budget that blocks every eviction, or that allows too many.
func warnOfOthers(b *change.Builder, s *model.Stack, state *workload.State, composite bool) {
	if !composite && s.Spec.DisruptionBudget == nil {
		return
	}
	others := Covering(s, b.Container.Others)
	if others == nil {
		return
	}
	if first, second := overlap(s, others); second != "" {
		warn(b, s, v1.ReasonBudgetClash, fmt.Sprintf("the PodDisruptionBudgets %s and %s both select a pod of Stack %s, "+
			"so no drain can evict it: delete %[2]s", first, second, s.Name))
		return
	}
	for _, other := range others {
		if composite && miscounts(other, s, state) {
			warn(b, s, v1.ReasonBudgetClash, fmt.Sprintf("PodDisruptionBudget %s compares the pods of Stack %s with "+
				"its number of groups, so it allows far too many evictions: delete it, and set "+
				"spec.stackTemplate.spec.disruptionBudget", other.Name, s.Name))
			return
		}
	}
}

// overlap names two budgets that select the same pod, if there are any. The Stack's own comes first.
func overlap(s *model.Stack, others []*policyv1.PodDisruptionBudget) (first, second string) {
	if s.Spec.DisruptionBudget != nil && s.Owned.Get(Kind, s.Name) != nil {
		return s.Name, others[0].Name
	}
	pods := podLabels(s)
	coveredBy := make([]string, len(pods))
	for _, other := range others {
		selector := selectorOf(other)
		for i, pod := range pods {
			switch {
			case !selector.Matches(pod):
			case coveredBy[i] != "":
				return coveredBy[i], other.Name
			default:
				coveredBy[i] = other.Name
			}
		}
	}
	return "", ""
}

// miscounts reports whether Kubernetes works a budget out from the Stack's scale, although
// it selects other pods than those that stand for the units.
func miscounts(budget *policyv1.PodDisruptionBudget, s *model.Stack, state *workload.State) bool {
	least := budget.Spec.MinAvailable
	if budget.Spec.MaxUnavailable == nil && (least == nil || least.Type == intstr.Int) {
		return false
	}
	selector := selectorOf(budget)
	return slices.ContainsFunc(s.Owned, func(obj model.Object) bool {
		pod, is := obj.(*corev1.Pod)
		return is && selector.Matches(labels.Set(pod.Labels)) && !change.Includes(pod.Labels, state.Selector)
	})
}
