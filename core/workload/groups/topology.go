package groups

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// setTopology gives a group, and each subgroup, a domain to itself. It reads no node: the
// scheduler lets the first pod go anywhere that is free of others, and the rest must join it.
//
// To the scheduler a pod is the first while no placed pod matches all its affinity terms at once. With
// a term for each level, every subgroup would have such a pod, which could leave the group's domain.
// So a subgroup's first member follows only the group, and the others follow that member.
func (m *member) setTopology(pod *corev1.Pod) {
	spec, outer := &pod.Spec, m.Group.ExclusiveTopology
	ofGroup := having(labelGroupKey, pod.Labels[labelGroupKey])
	switch {
	case outer == "":
	case !placesItself(m.template(0), outer):
		keepWith(spec, outer, ofGroup)
		keepFromOthers(spec, outer, labelGroupKey, pod.Labels[labelGroupKey])
	case m.index > 0:
		keepWith(spec, outer, ofGroup, having(v1.LabelMemberIndex, "0"))
	}
	if _, in := m.subgroup(m.index); !in {
		return
	}
	inner, key := m.Group.SubGroup.ExclusiveTopology, pod.Labels[labelSubgroupKey]
	if inner == "" || placesItself(m.template(m.index), inner) {
		return
	}
	keepFromOthers(spec, inner, labelSubgroupKey, key)
	first := m.index
	for first > 0 && m.together(first-1, m.index) {
		first--
	}
	switch {
	case outer != "" && m.index != first:
		keepWith(spec, inner, having(labelSubgroupKey, key), having(v1.LabelMemberIndex, itoa(first)))
	case outer == "" || m.joins:
		keepWith(spec, inner, having(labelSubgroupKey, key))
	}
}

// placesItself reports whether a template has both kinds of required term for a topology. They take the place of ours.
func placesItself(template *corev1.PodTemplateSpec, topology string) bool {
	own := template.Spec.Affinity
	if own == nil || own.PodAffinity == nil || own.PodAntiAffinity == nil {
		return false
	}
	forTopology := func(term corev1.PodAffinityTerm) bool { return term.TopologyKey == topology }
	return slices.ContainsFunc(own.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution, forTopology) &&
		slices.ContainsFunc(own.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, forTopology)
}

// together reports whether two members are in one subgroup.
func (r *revision) together(a, b int32) bool {
	ofA, inA := r.subgroup(a)
	ofB, inB := r.subgroup(b)
	return inA && inB && ofA == ofB
}

// subgroupPlaced reports whether a pod that is to stay in the subgroup of a missing member has a node.
func (r *revision) subgroupPlaced(members []*corev1.Pod, missing int32) bool {
	for i, pod := range members {
		if pod != nil && staying(pod) && !ended(pod) && pod.Spec.NodeName != "" && r.together(int32(i), missing) {
			return true
		}
	}
	return false
}

func having(label, value string) metav1.LabelSelectorRequirement {
	return metav1.LabelSelectorRequirement{Key: label, Operator: metav1.LabelSelectorOpIn, Values: []string{value}}
}

func term(topology string, requirements ...metav1.LabelSelectorRequirement) corev1.PodAffinityTerm {
	return corev1.PodAffinityTerm{
		TopologyKey:   topology,
		LabelSelector: &metav1.LabelSelector{MatchExpressions: requirements},
	}
}

func keepWith(spec *corev1.PodSpec, topology string, requirements ...metav1.LabelSelectorRequirement) {
	terms := &orNew(&orNew(&spec.Affinity).PodAffinity).RequiredDuringSchedulingIgnoredDuringExecution
	*terms = append(*terms, term(topology, requirements...))
}

func keepFromOthers(spec *corev1.PodSpec, topology, label, value string) {
	terms := &orNew(&orNew(&spec.Affinity).PodAntiAffinity).RequiredDuringSchedulingIgnoredDuringExecution
	*terms = append(*terms, term(topology,
		metav1.LabelSelectorRequirement{Key: label, Operator: metav1.LabelSelectorOpExists},
		metav1.LabelSelectorRequirement{Key: label, Operator: metav1.LabelSelectorOpNotIn, Values: []string{value}}))
}
