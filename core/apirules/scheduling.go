package apirules

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

const (
	required  = ".requiredDuringSchedulingIgnoredDuringExecution"
	preferred = ".preferredDuringSchedulingIgnoredDuringExecution"
)

func scheduling(path string, spec *corev1.PodSpec) error {
	affinity := ptr.Deref(spec.Affinity, corev1.Affinity{})
	return cmp.Or(
		Labels(path+".nodeSelector", spec.NodeSelector),
		Each(path+".tolerations", spec.Tolerations, toleration),
		spread(path+".topologySpreadConstraints", spec.TopologySpreadConstraints),
		IfSet(path+".affinity.nodeAffinity", affinity.NodeAffinity, nodeAffinity),
		IfSet(path+".affinity.podAffinity", affinity.PodAffinity, podAffinity),
		IfSet(path+".affinity.podAntiAffinity", (*corev1.PodAffinity)(affinity.PodAntiAffinity), podAffinity),
	)
}

func toleration(path string, t *corev1.Toleration) error {
	exists := t.Operator == corev1.TolerationOpExists
	return cmp.Or(
		IfNotZero(path+".key", t.Key, QualifiedName),
		OneOf(path+".operator", t.Operator, corev1.TolerationOpEqual, corev1.TolerationOpExists, "Lt", "Gt"),
		Refuse(t.Key == "" && !exists, path+".key", "is missing: add it, or use the operator Exists"),
		Refuse(exists && t.Value != "", path+".value", "is set, but the operator is Exists: remove it, or use Equal"),
		LabelValue(path+".value", t.Value),
		OneOf(path+".effect", t.Effect,
			corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute),
		Refuse(t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute, path+".tolerationSeconds",
			"needs the effect NoExecute: set that, or remove it"),
	)
}

func spread(path string, constraints []corev1.TopologySpreadConstraint) error {
	seen := sets.New[string]()
	return Each(path, constraints, func(path string, c *corev1.TopologySpreadConstraint) error {
		return cmp.Or(
			AtLeast(path+".maxSkew", &c.MaxSkew, 1),
			Required(path+".topologyKey", c.TopologyKey),
			Required(path+".whenUnsatisfiable", string(c.WhenUnsatisfiable)),
			OneOf(path+".whenUnsatisfiable", c.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway),
			Unique(path, c.TopologyKey+" with "+string(c.WhenUnsatisfiable), seen),
			AtLeast(path+".minDomains", c.MinDomains, 1),
			Refuse(c.MinDomains != nil && c.WhenUnsatisfiable != corev1.DoNotSchedule, path+".minDomains",
				"needs whenUnsatisfiable: DoNotSchedule: set that, or remove it"),
			Refuse(len(c.MatchLabelKeys) > 0 && c.LabelSelector == nil, path+".matchLabelKeys",
				"needs a labelSelector: add one"),
			IfSet(path+".labelSelector", c.LabelSelector, labelSelector),
		)
	})
}

func nodeAffinity(path string, affinity *corev1.NodeAffinity) error {
	return cmp.Or(
		IfSet(path+required, affinity.RequiredDuringSchedulingIgnoredDuringExecution, nodeSelector),
		Each(path+preferred, affinity.PreferredDuringSchedulingIgnoredDuringExecution,
			func(path string, term *corev1.PreferredSchedulingTerm) error {
				return cmp.Or(Between(path+".weight", term.Weight, 1, 100), nodeTerm(path+".preference", &term.Preference))
			}),
	)
}

func nodeSelector(path string, selector *corev1.NodeSelector) error {
	path += ".nodeSelectorTerms"
	return cmp.Or(
		Refuse(len(selector.NodeSelectorTerms) == 0, path, "is empty: add one"),
		Each(path, selector.NodeSelectorTerms, nodeTerm),
	)
}

func nodeTerm(path string, term *corev1.NodeSelectorTerm) error {
	return Each(path+".matchExpressions", term.MatchExpressions,
		func(path string, r *corev1.NodeSelectorRequirement) error {
			if r.Operator == corev1.NodeSelectorOpGt || r.Operator == corev1.NodeSelectorOpLt {
				return cmp.Or(
					QualifiedName(path+".key", r.Key),
					Refuse(len(r.Values) != 1, path+".values", "needs exactly one item for this operator: give one"),
				)
			}
			return requirement(path, r.Key, string(r.Operator), r.Values)
		})
}

func podAffinity(path string, affinity *corev1.PodAffinity) error {
	return cmp.Or(
		Each(path+required, affinity.RequiredDuringSchedulingIgnoredDuringExecution, podTerm),
		Each(path+preferred, affinity.PreferredDuringSchedulingIgnoredDuringExecution,
			func(path string, term *corev1.WeightedPodAffinityTerm) error {
				return cmp.Or(
					Between(path+".weight", term.Weight, 1, 100),
					podTerm(path+".podAffinityTerm", &term.PodAffinityTerm),
				)
			}),
	)
}

func podTerm(path string, term *corev1.PodAffinityTerm) error {
	return cmp.Or(
		QualifiedName(path+".topologyKey", term.TopologyKey),
		IfSet(path+".labelSelector", term.LabelSelector, labelSelector),
		IfSet(path+".namespaceSelector", term.NamespaceSelector, labelSelector),
	)
}

func labelSelector(path string, selector *metav1.LabelSelector) error {
	return cmp.Or(
		Labels(path+".matchLabels", selector.MatchLabels),
		Each(path+".matchExpressions", selector.MatchExpressions,
			func(path string, r *metav1.LabelSelectorRequirement) error {
				value := func(path string, value *string) error { return LabelValue(path, *value) }
				return cmp.Or(requirement(path, r.Key, string(r.Operator), r.Values), Each(path+".values", r.Values, value))
			}),
	)
}

func requirement(path, key, operator string, values []string) error {
	takesValues := operator == "In" || operator == "NotIn"
	return cmp.Or(
		QualifiedName(path+".key", key),
		Required(path+".operator", operator),
		OneOf(path+".operator", operator, "In", "NotIn", "Exists", "DoesNotExist"),
		Refuse(takesValues != (len(values) > 0), path+".values",
			"does not fit the operator: give values with In and NotIn, and none with Exists and DoesNotExist"),
	)
}
