package groups

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func (p *planner) retention() *v1.ClaimRetentionPolicy {
	return settings(&p.s.Spec.Application).PersistentVolumeClaimRetentionPolicy
}

// scaledAway reports whether a claim is to go with its group. Those of surge groups are not, as an update deletes none.
func (p *planner) scaledAway(claim *corev1.PersistentVolumeClaim) bool {
	index := number(claim.Labels[v1.LabelGroupIndex])
	return index >= p.status.Replicas && index < p.status.ScaledFrom && p.retention().WhenScaled == v1.ClaimDelete
}

// readClaims also ends a scale-down that has left nothing to delete.
func (p *planner) readClaims(groups []*group) {
	p.claims = map[string]*corev1.PersistentVolumeClaim{}
	left := slices.ContainsFunc(groups, func(g *group) bool { return g.record == nil })
	for _, obj := range p.s.Owned {
		if claim, isClaim := obj.(*corev1.PersistentVolumeClaim); isClaim {
			p.claims[claim.Name] = claim
			left = left || p.scaledAway(claim) && claim.DeletionTimestamp == nil
		}
	}
	if !left || p.status.ScaledFrom <= p.status.Replicas {
		p.status.ScaledFrom = 0
	}
}

// createClaims returns the step that a member's pod waits for.
func (p *planner) createClaims(m *member, after change.Task) change.Task {
	var all change.Task
	for i := range m.Group.VolumeClaimTemplates {
		template := &m.Group.VolumeClaimTemplates[i]
		name := m.claimName(template)
		if live := p.claims[name]; live != nil {
			all.Blocked = all.Blocked || live.DeletionTimestamp != nil
			continue
		}
		want := &corev1.PersistentVolumeClaim{ObjectMeta: p.metadata(name), Spec: template.Spec}
		want.Labels, want.Annotations = change.Overlay(m.Labels, template.Labels, m.place(), map[string]string{v1.LabelClaimOf: p.s.Name}), template.Annotations
		if p.retention().WhenDeleted != v1.ClaimDelete {
			want.OwnerReferences = nil
		}
		all = all.And(p.createObject(want, TopicClaim, after))
	}
	return all
}

// keepClaims applies the retention policy. A claim that somebody else has lent by its label has no index, and is never touched.
func (p *planner) keepClaims(groups []*group) {
	if len(p.claims) == 0 || p.s.Spec.Group == nil {
		return
	}
	ours := func(owner metav1.OwnerReference) bool { return owner.UID == p.s.UID }
	goesWithStack := p.retention().WhenDeleted == v1.ClaimDelete
	for _, obj := range p.s.Owned {
		claim, isClaim := obj.(*corev1.PersistentVolumeClaim)
		if !isClaim || claim.DeletionTimestamp != nil {
			continue
		}
		switch index := number(claim.Labels[v1.LabelGroupIndex]); {
		case index < 0:
		case p.scaledAway(claim) && !slices.ContainsFunc(groups, func(g *group) bool { return g.index == index }):
			p.removeObject(claim, TopicClaim, p.recorded)
		case slices.ContainsFunc(claim.OwnerReferences, ours) != goesWithStack:
			change.Edit(p.Builder, claim, p.intent(TopicClaim, change.Task{}), func(want *corev1.PersistentVolumeClaim) {
				if want.OwnerReferences = slices.DeleteFunc(slices.Clone(want.OwnerReferences), ours); goesWithStack {
					want.OwnerReferences = append(want.OwnerReferences, model.Reference(p.s.Stack))
				}
			})
		}
	}
}
