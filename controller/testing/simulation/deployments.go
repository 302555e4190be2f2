package simulation

import (
	"cmp"
	"math"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// The annotations that the Deployment controller keeps on ReplicaSets, and the first of them on the Deployment too.
const (
	annotationRevision = "deployment.kubernetes.io/revision"
	annotationDesired  = "deployment.kubernetes.io/desired-replicas"
	annotationMax      = "deployment.kubernetes.io/max-replicas"
)

// rollout is one pass of the Deployment controller.
type rollout struct {
	*Cluster
	live                         *appsv1.Deployment
	replicas, surge, unavailable int32
	// sets is oldest first. newest is the one of them that has the Deployment's template, or nil.
	sets   []*appsv1.ReplicaSet
	newest *appsv1.ReplicaSet
}

// rollOut is the Deployment controller, for a team's own Deployment.
func (c *Cluster) rollOut(live *appsv1.Deployment) {
	r := rollout{Cluster: c, live: live, replicas: ptr.Deref(live.Spec.Replicas, 1)}
	bounds := ptr.Deref(live.Spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
	r.surge = scaled(bounds.MaxSurge, "25%", r.replicas, true)
	r.unavailable = scaled(bounds.MaxUnavailable, "25%", r.replicas, false)
	r.sets = claim[*appsv1.ReplicaSet](c, live, live.Spec.Selector)
	if at := slices.IndexFunc(r.sets, r.hasTemplate); at >= 0 {
		r.newest = r.sets[at]
		r.annotateNewest()
	}
	if live.Spec.Paused || slices.ContainsFunc(r.active(), r.scaledForAnotherSize) {
		r.scale()
	} else {
		r.roll()
	}
	r.report()
}

func (r *rollout) hasTemplate(set *appsv1.ReplicaSet) bool {
	return equality.Semantic.DeepEqual(withHash(&set.Spec.Template, ""), withHash(&r.live.Spec.Template, ""))
}

func (r *rollout) scaledForAnotherSize(set *appsv1.ReplicaSet) bool {
	desired, has := set.Annotations[annotationDesired]
	return has && model.CountOf(desired) != r.replicas
}

func (r *rollout) active() []*appsv1.ReplicaSet {
	return slices.DeleteFunc(slices.Clone(r.sets), func(set *appsv1.ReplicaSet) bool { return sizeOf(set) == 0 })
}

func (r *rollout) old() []*appsv1.ReplicaSet {
	return slices.DeleteFunc(r.active(), func(set *appsv1.ReplicaSet) bool { return set == r.newest })
}

func (r *rollout) total() (size, available int32) {
	for _, set := range r.sets {
		size, available = size+sizeOf(set), available+set.Status.AvailableReplicas
	}
	return size, available
}

// annotateNewest gives that ReplicaSet the highest revision, and a copy of the Deployment's annotations.
func (r *rollout) annotateNewest() {
	revision := model.CountOf(r.newest.Annotations[annotationRevision])
	for _, set := range r.sets {
		if set != r.newest {
			revision = max(revision, model.CountOf(set.Annotations[annotationRevision])+1)
		}
	}
	numbered := map[string]string{annotationRevision: model.CountText(max(revision, 1))}
	copied := change.Overlay(r.live.Annotations, numbered)
	delete(copied, corev1.LastAppliedConfigAnnotation)
	if !change.Includes(r.newest.Annotations, copied) {
		Edit(r.Cluster, r.newest.Name, func(set *appsv1.ReplicaSet) {
			set.Annotations = change.Overlay(set.Annotations, copied)
		})
	}
	if !change.Includes(r.live.Annotations, numbered) {
		Edit(r.Cluster, r.live.Name, func(d *appsv1.Deployment) { d.Annotations = change.Overlay(d.Annotations, numbered) })
	}
}

func (r *rollout) sizeAnnotations() map[string]string {
	return map[string]string{
		annotationDesired: model.CountText(r.replicas), annotationMax: model.CountText(r.replicas + r.surge),
	}
}

func (r *rollout) resize(set *appsv1.ReplicaSet, size int32) {
	Edit(r.Cluster, set.Name, func(set *appsv1.ReplicaSet) {
		set.Spec.Replicas, set.Annotations = &size, change.Overlay(set.Annotations, r.sizeAnnotations())
	})
}

// scale is all that a paused Deployment does.
func (r *rollout) scale() {
	switch active := r.active(); {
	case len(r.sets) == 0:
	case len(active) <= 1:
		sole := cmp.Or(append(active, r.newest, r.sets[len(r.sets)-1])...)
		if sizeOf(sole) != r.replicas {
			r.resize(sole, r.replicas)
		}
	case r.saturated():
		for _, set := range r.old() {
			r.resize(set, 0)
		}
	default:
		r.scaleInProportion(active)
	}
}

func (r *rollout) saturated() bool {
	return r.newest != nil && r.newest.Annotations[annotationDesired] == model.CountText(r.replicas) &&
		sizeOf(r.newest) == r.replicas && r.newest.Status.AvailableReplicas == r.replicas
}

// scaleInProportion shares the replicas and the surge out. What the rounding leaves goes to the largest.
func (r *rollout) scaleInProportion(active []*appsv1.ReplicaSet) {
	allowed := r.replicas + r.surge
	if r.replicas == 0 {
		allowed = 0
	}
	total, _ := r.total()
	left, grows := allowed-total, allowed > total
	if grows {
		slices.Reverse(active)
	}
	slices.SortStableFunc(active, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(sizeOf(b), sizeOf(a)) })
	sizes := make([]int32, len(active))
	for i, set := range active {
		earlier := cmp.Or(model.CountOf(set.Annotations[annotationMax]), r.live.Status.Replicas, 1)
		share := int32(math.Round(float64(sizeOf(set)*allowed)/float64(earlier))) - sizeOf(set)
		switch {
		case left == 0:
			share = 0
		case grows:
			share = min(share, left)
		default:
			share = max(share, left)
		}
		sizes[i], left = sizeOf(set)+share, left-share
	}
	sizes[0] = max(sizes[0]+left, 0)
	for i, set := range active {
		r.resize(set, sizes[i])
	}
}

// roll takes one step of a rolling update.
func (r *rollout) roll() {
	total, _ := r.total()
	room := max(r.replicas+r.surge-total, 0)
	if r.newest == nil {
		r.createNewest(min(room, r.replicas))
	} else if size := min(sizeOf(r.newest)+room, r.replicas); size != sizeOf(r.newest) {
		r.resize(r.newest, size)
	} else {
		r.shrinkOld()
	}
}

func (r *rollout) createNewest(size int32) {
	hash := hashOf(&r.live.Spec.Template)
	for Get[*appsv1.ReplicaSet](r.Cluster, r.live.Name+"-"+hash) != nil {
		hash = model.Hash(hash) // As with status.collisionCount.
	}
	template, selector := withHash(&r.live.Spec.Template, hash), r.live.Spec.Selector.DeepCopy()
	r.Put(&appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Name: r.live.Name + "-" + hash, OwnerReferences: controllerOf(r.live),
			Labels: template.Labels, Annotations: r.sizeAnnotations(),
		},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: &size, Template: *template,
			Selector: metav1.AddLabelToSelector(selector, appsv1.DefaultDeploymentUniqueLabelKey, hash),
		},
	})
}

// shrinkOld takes the unavailable pods of the old ReplicaSets, and then available ones down to the minimum.
func (r *rollout) shrinkOld() {
	total, available := r.total()
	least := r.replicas - r.unavailable
	budget := total - least - (sizeOf(r.newest) - r.newest.Status.AvailableReplicas)
	if budget <= 0 {
		return
	}
	spare := max(available-least, 0)
	for _, set := range r.old() {
		unhealthy := min(budget, max(sizeOf(set)-set.Status.AvailableReplicas, 0))
		healthy := min(spare, sizeOf(set)-unhealthy)
		budget, spare = budget-unhealthy, spare-healthy
		if unhealthy+healthy > 0 {
			r.resize(set, sizeOf(set)-unhealthy-healthy)
		}
	}
}

func (r *rollout) report() {
	status := appsv1.DeploymentStatus{ObservedGeneration: r.live.Generation}
	for _, set := range r.sets {
		status.Replicas += set.Status.Replicas
		status.ReadyReplicas += set.Status.ReadyReplicas
		status.AvailableReplicas += set.Status.AvailableReplicas
	}
	if r.newest != nil {
		status.UpdatedReplicas = r.newest.Status.Replicas
	}
	if !reflect.DeepEqual(status, r.live.Status) {
		Edit(r.Cluster, r.live.Name, func(d *appsv1.Deployment) { d.Status = status })
	}
}
