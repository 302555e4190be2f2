package importer

import (
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// readBudgets leaves each PodDisruptionBudget that selects the new pods. One that selects only the old pods becomes
// disruptionBudget, unless another applies already: a pod under two budgets cannot be evicted.
func (c *conversion) readBudgets() {
	var covering *object
	var lost []*object
	for _, o := range c.all(budgets) {
		switch selects := parseSelector(o.at("spec", "selector")); {
		case generated(o):
		case c.selectsNew(selects):
			covering = o
			o.leave("it selects the new pods, and counts those of all versions together. " +
				"Delete it if you set disruptionBudget, as a pod under two budgets cannot be evicted")
		case c.selectsOld(selects):
			lost = append(lost, o)
		}
	}
	for _, o := range lost {
		if covering != nil {
			o.omitObject("it does not select the new pods, and they may have no budget beside that of %s", covering)
			continue
		}
		covering = o
		c.use(o)
		spec := o.at("spec")
		spec.at("selector").omit("it does not select the new pods, so each Stack gets this budget for itself")
		c.stack.DisruptionBudget = &v1.DisruptionBudget{
			MinAvailable:               take[*intstr.IntOrString](spec.at("minAvailable")),
			MaxUnavailable:             take[*intstr.IntOrString](spec.at("maxUnavailable")),
			UnhealthyPodEvictionPolicy: take[*policyv1.UnhealthyPodEvictionPolicyType](spec.at("unhealthyPodEvictionPolicy")),
		}
	}
}

// checkNetworkPolicies lists each NetworkPolicy that concerns the pods, and whether it treats the new like the old.
func (c *conversion) checkNetworkPolicies() {
	for _, o := range c.all(networkPolicies) {
		for _, f := range podSelectorsBelow(o.at("spec")) {
			selects := parseSelector(f)
			before, after := c.selectsOld(selects), c.selectsNew(selects)
			if before || after {
				o.leave("it goes by the labels of the pods")
			}
			if before != after {
				c.caution("%s %s selects only one of the old pods and the new. The new ones have the label %s=%s.",
					o, f.path, v1.LabelStackSet, c.StackSet.Name)
			}
		}
	}
}

func podSelectorsBelow(f field) (found []field) {
	if strings.HasSuffix(f.path, ".podSelector") {
		return []field{f}
	}
	for _, child := range f.children() {
		found = append(found, podSelectorsBelow(child)...)
	}
	return found
}
