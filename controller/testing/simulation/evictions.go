package simulation

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func covers(budget *policyv1.PodDisruptionBudget, pod *corev1.Pod) bool {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	return err == nil && selector.Matches(labels.Set(pod.Labels))
}

func healthy(pod *corev1.Pod) bool { return podReady(pod) && pod.DeletionTimestamp == nil }

// healthyUnder counts the pods that a budget counts.
func (c *Cluster) healthyUnder(budget *policyv1.PodDisruptionBudget) int32 {
	return count(list[*corev1.Pod](c), func(pod *corev1.Pod) bool { return healthy(pod) && covers(budget, pod) })
}

// runBudget is Kubernetes' disruption controller, for a budget whose minAvailable is a count.
func (c *Cluster) runBudget(live *policyv1.PodDisruptionBudget) {
	if live.Spec.MinAvailable == nil || c.counted[live.Name] {
		return
	}
	status := policyv1.PodDisruptionBudgetStatus{ObservedGeneration: live.Generation, CurrentHealthy: c.healthyUnder(live)}
	status.DisruptionsAllowed = max(status.CurrentHealthy-live.Spec.MinAvailable.IntVal, 0)
	Edit(c, live.Name, func(budget *policyv1.PodDisruptionBudget) { budget.Status = status })
	c.counted[live.Name] = true
}

// noteForBudgets has the budgets counted again that a changed object bears on.
// Like the real controller, it overlooks a pod that a label has taken out of a budget.
func (c *Cluster) noteForBudgets(obj model.Object) {
	switch obj := obj.(type) {
	case *policyv1.PodDisruptionBudget:
		delete(c.counted, obj.Name)
	case *corev1.Pod:
		maps.DeleteFunc(c.counted, func(name string, _ bool) bool {
			return covers(Get[*policyv1.PodDisruptionBudget](c, name), obj)
		})
	}
}

// Evict asks for a pod's eviction, as a drain does, and reports whether that was granted.
func (c *Cluster) Evict(name string) bool {
	pod := Get[*corev1.Pod](c, name)
	budgets := slices.DeleteFunc(list[*policyv1.PodDisruptionBudget](c), func(budget *policyv1.PodDisruptionBudget) bool {
		return !covers(budget, pod)
	})
	switch {
	case metav1.GetControllerOf(pod) == nil || len(budgets) > 1:
		return false
	case len(budgets) == 1 && healthy(pod):
		if status := budgets[0].Status; status.ObservedGeneration != budgets[0].Generation || status.DisruptionsAllowed == 0 {
			return false
		}
		Edit(c, budgets[0].Name, func(budget *policyv1.PodDisruptionBudget) { budget.Status.DisruptionsAllowed-- })
	}
	c.Preempt(name)
	return true
}

// Preempt deletes a pod as the scheduler does, which first marks it and asks no budget.
func (c *Cluster) Preempt(name string) {
	Edit(c, name, func(pod *corev1.Pod) {
		if pod.Status.Conditions == nil {
			c.setReady(pod, false)
		}
		mark := corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}
		pod.Status.Conditions = append(pod.Status.Conditions[:1], mark)
	})
	c.terminate(Get[*corev1.Pod](c, name), false)
}

// Drain asks for the eviction of all present pods at once, and again in each round until they are gone.
func (s *Simulation) Drain() {
	s.draining = map[types.UID]bool{}
	for _, pod := range list[*corev1.Pod](s.Cluster) {
		s.draining[pod.UID] = true
	}
}

func (s *Simulation) runDrain() {
	if s.draining == nil {
		return
	}
	for _, pod := range list[*corev1.Pod](s.Cluster) {
		if s.draining[pod.UID] && pod.DeletionTimestamp == nil {
			s.Evict(pod.Name)
		}
	}
}

// WholeGroups counts the groups of a Stack whose pods are all ready.
func (c *Cluster) WholeGroups(stack string) (whole int32) {
	members := map[string]int32{}
	for _, pod := range list[*corev1.Pod](c) {
		if healthy(pod) && pod.OwnerReferences[0].Name == stack {
			members[pod.Labels[v1.LabelGroupIndex]]++
		}
	}
	for _, ready := range members {
		if ready == *Get[*v1.Stack](c, stack).Spec.Group.Size {
			whole++
		}
	}
	return whole
}

// KeepingGroups returns a check, fit for Cluster.Always, that some number of a Stack's groups would
// be whole even if all the evictions that its budget allows came at once, each for another group.
func KeepingGroups(stack string, least int32) func(*Cluster) error {
	return func(c *Cluster) error {
		budget := Get[*policyv1.PodDisruptionBudget](c, stack)
		allowed := max(c.healthyUnder(budget)-budget.Spec.MinAvailable.IntVal, 0)
		if whole := c.WholeGroups(stack); whole-allowed < least {
			return fmt.Errorf("%s has %d whole groups and allows %d evictions, but %d must stay", stack, whole, allowed, least)
		}
		return nil
	}
}
