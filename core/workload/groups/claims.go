package groups

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func (in *inputs) retention() *v1.ClaimRetentionPolicy {
	return settings(&in.stack.Spec.Application).PersistentVolumeClaimRetentionPolicy
}

// scaledAway reports whether a claim is to go with its group. Those of surge groups are not, as an update deletes none.
func (in *inputs) scaledAway(claim *corev1.PersistentVolumeClaim, status *v1.GroupsStatus) bool {
	index := indexOf(claim)
	return index >= status.Replicas && index < status.ScaledFrom && in.retention().WhenScaled == v1.ClaimDelete
}

// claimsOf returns a Stack's claims by their names.
func claimsOf(s *model.Stack) map[string]*corev1.PersistentVolumeClaim {
	claims := map[string]*corev1.PersistentVolumeClaim{}
	for _, obj := range s.Owned {
		if claim, isClaim := obj.(*corev1.PersistentVolumeClaim); isClaim {
			claims[claim.Name] = claim
		}
	}
	return claims
}

// scaleDownFinished reports whether no pod or claim is left that a scale-down has yet to delete.
func (d *decision) scaleDownFinished() bool {
	if d.status.ScaledFrom <= d.status.Replicas {
		return true
	}
	for _, claim := range claimsOf(d.stack) {
		if d.scaledAway(claim, d.status) && claim.DeletionTimestamp == nil {
			return false
		}
	}
	return !slices.ContainsFunc(d.groups, func(g *group) bool { return g.record == nil })
}

// createClaims plans the claims that a member lacks, and returns the task that its pod waits for.
func (w *writer) createClaims(m *member, after change.Task) change.Task {
	var all change.Task
	for i := range m.Group.VolumeClaimTemplates {
		template := &m.Group.VolumeClaimTemplates[i]
		name := m.claimName(template)
		live := w.claims[name]
		if live != nil {
			all.Blocked = all.Blocked || live.DeletionTimestamp != nil
			continue
		}
		want := &corev1.PersistentVolumeClaim{ObjectMeta: w.metadata(name), Spec: template.Spec}
		want.Labels = change.Overlay(m.Labels, template.Labels, m.place(), map[string]string{v1.LabelClaimOf: w.stack.Name})
		want.Labels = change.UntrackedWithoutOwner(want.Labels)
		want.Annotations = change.Untracked(template.Annotations)
		if w.retention().WhenDeleted != v1.ClaimDelete {
			want.OwnerReferences = nil
		}
		all = all.And(w.createObject(want, TopicClaim, after))
	}
	return all
}

// applyRetention applies the retention policy, and keeps deploy tools from pruning the claims.
// A claim that somebody else has lent by its label has no index, and is never touched.
func (w *writer) applyRetention(groups []*group) {
	if len(w.claims) == 0 || w.stack.Spec.Group == nil {
		return
	}
	ours := func(owner metav1.OwnerReference) bool { return owner.UID == w.stack.UID }
	goesWithStack := w.retention().WhenDeleted == v1.ClaimDelete
	for _, obj := range w.stack.Owned {
		claim, isClaim := obj.(*corev1.PersistentVolumeClaim)
		if !isClaim || claim.DeletionTimestamp != nil {
			continue
		}
		index := indexOf(claim)
		hasGroup := func(g *group) bool { return g.index == index }
		untracked := change.UntrackedWithoutOwner(claim.Labels)
		switch {
		case index < 0:
		case w.scaledAway(claim, w.status) && !slices.ContainsFunc(groups, hasGroup):
			w.removeObject(claim, TopicClaim, w.recorded)
		case len(untracked) < len(claim.Labels):
			// These go before the owner does, so that no deploy tool ever sees its label on a claim without one.
			relabel := func(want *corev1.PersistentVolumeClaim) { want.Labels = untracked }
			change.Edit(w.b, claim, w.intent(TopicClaim, change.Task{}), relabel)
		case slices.ContainsFunc(claim.OwnerReferences, ours) != goesWithStack:
			change.Edit(w.b, claim, w.intent(TopicClaim, change.Task{}), func(want *corev1.PersistentVolumeClaim) {
				want.OwnerReferences = slices.DeleteFunc(slices.Clone(want.OwnerReferences), ours)
				if goesWithStack {
					want.OwnerReferences = append(want.OwnerReferences, model.Reference(w.stack.Stack))
				}
			})
		}
	}
}
