package deployment

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// KindReplicaSet is the kind that runs one revision of a referenced Deployment.
const KindReplicaSet model.Kind = "ReplicaSet"

// annotationDesired is the size of the Deployment that a ReplicaSet was last scaled for.
const annotationDesired = "deployment.kubernetes.io/desired-replicas"

// ReplicaSet is what is kept of one. No label tells those of a referenced Deployment, so all of a cluster's are held.
type ReplicaSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   ReplicaSetSpec          `json:"spec"`
	Status appsv1.ReplicaSetStatus `json:"status"`
	// Digest stands for the pod template.
	Digest string `json:"-"`
}

// ReplicaSetSpec is the part of its spec that the controller changes.
type ReplicaSetSpec struct {
	Replicas int32 `json:"replicas"`
}

// DeepCopyObject implements runtime.Object.
func (r *ReplicaSet) DeepCopyObject() runtime.Object {
	copied := *r
	r.DeepCopyInto(&copied.ObjectMeta)
	r.Status.DeepCopyInto(&copied.Status)
	return &copied
}

func (r *ReplicaSet) version() string { return r.Labels[model.LabelRevision] }

// active is the Deployment controller's word for one that is to have pods.
func (r *ReplicaSet) active() bool { return r.Spec.Replicas > 0 }

// isCompleteAt reports whether the ReplicaSet has the given size, and all its pods are available.
func (r *ReplicaSet) isCompleteAt(size int32) bool {
	return r.Spec.Replicas == size && r.Status.ObservedGeneration == r.Generation && r.Status.AvailableReplicas == size
}

func replicaSetKind() model.KindInfo {
	return model.KindInfo{
		Kind: KindReplicaSet, Version: appsv1.SchemeGroupVersion, Plural: "replicasets",
		New:    func() model.Object { return &appsv1.ReplicaSet{} },
		Writes: model.AllWrites(), Role: loan.Role, Flag: model.FlagWorkloadRef,
		Reduce:    reduce,
		ReadyPods: model.Counter(func(obj *ReplicaSet) int32 { return obj.Status.ReadyReplicas }),
	}
}

func reduce(obj model.Object) model.Object {
	live, whole := obj.(*appsv1.ReplicaSet)
	if !whole {
		return obj
	}
	kept := &ReplicaSet{
		ObjectMeta: model.StubOf(live).ObjectMeta, Spec: ReplicaSetSpec{Replicas: ptr.Deref(live.Spec.Replicas, 1)},
		Status: live.Status, Digest: digestOf(&live.Spec.Template),
	}
	kept.Generation, kept.CreationTimestamp, kept.Labels = live.Generation, live.CreationTimestamp, live.Labels
	for _, key := range [...]string{v1.AnnotationWorkload, v1.AnnotationStackGeneration} {
		if value, has := live.Annotations[key]; has {
			metav1.SetMetaDataAnnotation(&kept.ObjectMeta, key, value)
		}
	}
	return kept
}

// digestOf is the same for two templates that the Deployment controller takes for one revision.
func digestOf(template *corev1.PodTemplateSpec) string {
	plain := *template
	plain.Labels = maps.Clone(template.Labels)
	delete(plain.Labels, model.LabelRevision)
	return model.Hash(&plain)
}

// deploymentOf returns the Deployment that a ReplicaSet belongs to, or has been made for.
func deploymentOf(obj model.Object) model.Key {
	if owner := metav1.GetControllerOfNoCopy(obj); owner != nil && model.Kind(owner.Kind) == KindDeployment {
		return model.Key{Kind: KindDeployment, Namespace: obj.GetNamespace(), Name: owner.Name}
	}
	return model.NamedWorkload(obj)
}

// replicaSets is those of a referenced Deployment.
type replicaSets struct {
	// own are the Deployment's, oldest first. It scales them by itself.
	own []*ReplicaSet
	// beside are the StackSet's. Their labels are not those that the Deployment selects, so it never adopts one.
	beside []*ReplicaSet
}

func replicaSetsOf(c *model.Container) replicaSets {
	var sets replicaSets
	for _, obj := range c.Referent.Objects {
		set, is := reduce(obj).(*ReplicaSet)
		switch {
		case !is || set.DeletionTimestamp != nil:
		case metav1.IsControlledBy(set, c.Referent.Workload):
			sets.own = append(sets.own, set)
		case set.Labels[v1.LabelStackSet] == c.StackSet.Name:
			sets.beside = append(sets.beside, set)
		}
	}
	slices.SortStableFunc(sets.own, func(a, b *ReplicaSet) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	return sets
}

// of returns the ReplicaSet of a revision, or nil, and whether it is the Deployment's own.
func (s replicaSets) of(version string) (set *ReplicaSet, own bool) {
	matches := func(set *ReplicaSet) bool { return set.version() == version }
	if at := slices.IndexFunc(s.own, matches); at >= 0 {
		return s.own[at], true
	}
	if at := slices.IndexFunc(s.beside, matches); at >= 0 {
		return s.beside[at], false
	}
	return nil, false
}

// active returns those of the Deployment's own that are to have pods.
func (s replicaSets) active() []*ReplicaSet {
	return slices.DeleteFunc(slices.Clone(s.own), func(set *ReplicaSet) bool { return !set.active() })
}

// running returns the one that the Deployment runs, or nil if it runs none or several.
func (s replicaSets) running() *ReplicaSet {
	if active := s.active(); len(active) == 1 {
		return active[0]
	}
	return nil
}

// isBeingReplaced reports whether the Deployment has been handed the stable revision, and still seems to run another.
// It ends that one's pods at once, so they may be gone although the cache shows them ready.
func (s replicaSets) isBeingReplaced(set *ReplicaSet, r *model.Referent) bool {
	stable, own := s.of(r.Stable)
	return own && stable != set && set.active() && slices.Contains(s.own, set) &&
		stable.isCompleteAt(r.Replicas) && set.isCompleteAt(r.Replicas)
}

// onlyHasPods reports whether a revision is the Deployment's own, and no other has pods.
func (s replicaSets) onlyHasPods(version string) bool {
	hasPods := func(set *ReplicaSet) bool { return set.active() || set.Status.Replicas > 0 }
	other := func(set *ReplicaSet) bool { return set.version() != version && hasPods(set) }
	return !slices.ContainsFunc(s.own, other) && !slices.ContainsFunc(s.beside, hasPods)
}
