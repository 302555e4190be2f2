package groups

import (
	"crypto/sha1"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The keys that pods written for LeaderWorkerSet read.
// Its label "name" is left out, as its webhook would take a pod that has it.
const (
	lws = "leaderworkerset.sigs.k8s.io/"

	labelGroupIndex    = lws + "group-index"
	labelWorkerIndex   = lws + "worker-index"
	labelGroupKey      = lws + "group-key"
	labelRevision      = lws + "template-revision-hash"
	labelSubgroupIndex = lws + "subgroup-index"
	labelSubgroupKey   = lws + "subgroup-key"

	annotationSize             = lws + "size"
	annotationLeaderName       = lws + "leader-name"
	annotationSubgroupSize     = lws + "subgroup-size"
	annotationSubgroupType     = lws + "subgroup-policy-type"
	annotationTopology         = lws + "exclusive-topology"
	annotationSubgroupTopology = lws + "subgroup-exclusive-topology"
	annotationSubdomainPolicy  = lws + "subdomainPolicy"
	annotationLeaderTPUs       = lws + "leader-requests-tpus"
)

// member is one pod of a group, before it is rendered.
type member struct {
	*revision
	namespace, stack, hash string
	selector               map[string]string
	group, index           int32
	// leader is set for a worker.
	leader types.UID
	// joins means that another member of its subgroup has a node.
	joins bool
}

func (m *member) name() string { return podName(m.stack, m.group, m.index) }

func (m *member) leaderName() string { return podName(m.stack, m.group, 0) }

func (m *member) subdomain() string {
	if m.Group.SubdomainPolicy == v1.SubdomainUniquePerReplica {
		return m.leaderName()
	}
	return m.stack
}

func (m *member) claimName(template *v1.ClaimTemplate) string { return template.Name + "-" + m.name() }

func (r *revision) template(member int32) *corev1.PodTemplateSpec {
	if member == 0 && r.Group.LeaderTemplate != nil {
		return r.Group.LeaderTemplate
	}
	return &r.PodTemplate
}

// subgroup returns the subgroup that a member is in, if any. A leader that is one too many joins the first.
func (r *revision) subgroup(member int32) (int32, bool) {
	sub := r.Group.SubGroup
	switch {
	case sub == nil || member == 0 && sub.Type == v1.SubGroupLeaderExcluded:
		return 0, false
	case *r.Group.Size%sub.Size == 0:
		return member / sub.Size, true
	default:
		return max(member-1, 0) / sub.Size, true
	}
}

// place is the labels that select one member.
func (m *member) place() map[string]string {
	indexes := map[string]string{v1.LabelGroupIndex: itoa(m.group), v1.LabelMemberIndex: itoa(m.index)}
	return change.Overlay(m.selector, indexes)
}

func key(name string) string {
	sum := sha1.Sum([]byte(name)) //nolint:gosec // See the import.
	return hex.EncodeToString(sum[:])
}

func (m *member) pod() *corev1.Pod {
	template := m.template(m.index)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   m.namespace,
			Name:        m.name(),
			Labels:      m.labels(),
			Annotations: m.annotations(),
			Finalizers:  template.Finalizers,
		},
		Spec: *template.Spec.DeepCopy(),
	}
	spec := &pod.Spec
	spec.Hostname, spec.Subdomain = pod.Name, m.subdomain()
	m.setVariables(spec)
	m.setTopology(pod)
	m.joinGang(pod)
	for i := range m.Group.VolumeClaimTemplates {
		claim := &m.Group.VolumeClaimTemplates[i]
		// A claim takes the place of the template's own volume of that name.
		spec.Volumes = slices.DeleteFunc(spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == claim.Name })
		source := corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: m.claimName(claim)},
		}
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: source})
	}
	return pod
}

func (m *member) labels() map[string]string {
	labels := change.Overlay(change.Untracked(m.Labels), m.template(m.index).Labels)
	maps.DeleteFunc(labels, func(key, _ string) bool {
		return key == v1.LabelServing || key == v1.LabelDown || strings.HasPrefix(key, lws)
	})
	podIndex := m.index
	if podIndex == 0 {
		podIndex = m.group
	}
	labels = change.Overlay(labels, m.place(), map[string]string{
		v1.LabelRevision:                m.hash,
		labelRevision:                   m.hash,
		appsv1.StatefulSetRevisionLabel: m.hash,
		labelGroupIndex:                 itoa(m.group),
		labelWorkerIndex:                itoa(m.index),
		labelGroupKey:                   key(m.namespace + "/" + m.leaderName()),
		appsv1.StatefulSetPodNameLabel:  m.name(),
		appsv1.PodIndexLabel:            itoa(podIndex),
	})
	if subgroup, in := m.subgroup(m.index); in {
		labels[labelSubgroupIndex] = itoa(subgroup)
		labels[labelSubgroupKey] = key(m.leaderName() + "/" + itoa(subgroup))
	}
	return labels
}

func (m *member) annotations() map[string]string {
	annotations := change.Overlay(m.template(m.index).Annotations)
	set := func(key, value string, applies bool) {
		annotations[key] = value
		if !applies || value == "" {
			delete(annotations, key)
		}
	}
	group, isLeader := &m.Group, m.index == 0
	set(annotationSize, itoa(*group.Size), true)
	set(annotationTopology, group.ExclusiveTopology, true)
	ownSubdomain := group.SubdomainPolicy == v1.SubdomainUniquePerReplica
	set(annotationSubdomainPolicy, string(group.SubdomainPolicy), isLeader && ownSubdomain)
	set(annotationLeaderName, m.leaderName(), !isLeader)
	set(annotationLeaderTPUs, "true", !isLeader && len(tpuContainers(&m.template(0).Spec)) > 0)
	sub := group.SubGroup
	if sub != nil {
		set(annotationSubgroupSize, itoa(sub.Size), true)
		set(annotationSubgroupType, string(sub.Type), true)
		set(annotationSubgroupTopology, sub.ExclusiveTopology, true)
	}
	set(v1.AnnotationRestartedAt, m.RestartedAt, true)
	set(v1.AnnotationLeader, string(m.leader), !isLeader)
	set(v1.AnnotationComplete, "0", *group.Size == 1 && group.RestartPolicy != v1.RecreateGroupAfterStart)
	set(v1.AnnotationServingChanged, "", false)
	return annotations
}

// orNew returns an optional field, which it first sets to an empty value if it is nil.
func orNew[T any](field **T) *T {
	if *field == nil {
		*field = new(T)
	}
	return *field
}
