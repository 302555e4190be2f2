package simulation

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/model"
)

// Backup returns every object as a restore creates it: with no UID, owner, generation or status.
// The pods of Deployments and CloneSets are left for those to make anew.
func (c *Cluster) Backup() model.Objects {
	var backup model.Objects
	for _, live := range c.All() {
		pod, isPod := live.(*corev1.Pod)
		if live.GetDeletionTimestamp() != nil || isPod && (ofWorkload(pod) || ofTeam(pod)) {
			continue
		}
		obj := withStatusOf(clone(live), emptyLike(live))
		obj.SetUID("")
		obj.SetResourceVersion("")
		obj.SetGeneration(0)
		obj.SetCreationTimestamp(metav1.Time{})
		obj.SetOwnerReferences(nil)
		backup = append(backup, obj)
	}
	return backup
}

// Elsewhere returns a simulation of an empty cluster, a minute later, whose UIDs are all new.
func (s *Simulation) Elsewhere(config Config) *Simulation {
	other := New(config)
	other.Now, other.version = s.Now.Add(time.Minute), s.version
	other.ReadyAtMost, other.Values, other.JobsEnd = maps.Clone(s.ReadyAtMost), maps.Clone(s.Values), s.JobsEnd
	other.Receivers = s.Receivers
	if other.audit = s.audit.clone(); other.audit != nil {
		other.audit.served, other.audit.faults = false, nil
	}
	return other
}

// Restore creates an object of a backup, unless its name is taken.
func (c *Cluster) Restore(obj model.Object) {
	if c.objects[model.KeyOf(obj)] == nil {
		c.Put(obj)
	}
}

// Orphan deletes an object as kubectl does with --cascade=orphan.
func (c *Cluster) Orphan(kind model.Kind, name string) {
	uid := c.All().Get(kind, name).GetUID()
	isOwner := func(ref metav1.OwnerReference) bool { return ref.UID == uid }
	for _, obj := range c.All() {
		if slices.ContainsFunc(obj.GetOwnerReferences(), isOwner) {
			freed := clone(obj)
			freed.SetOwnerReferences(slices.DeleteFunc(freed.GetOwnerReferences(), isOwner))
			c.Put(freed)
		}
	}
	c.Delete(kind, name)
}
