package invariants

import (
	"cmp"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// revisionLabel tells the pods of a workload's templates apart. Its value is the version of the revision's Stack.
const revisionLabel = appsv1.DefaultDeploymentUniqueLabelKey

// workloadName identifies a user's workload. Its text is as in "Deployment/shop".
type workloadName struct{ namespace, text string }

// referent is a workload that spec.workloadRef may name, with what runs its pods.
type referent struct {
	name workloadName
	// workload is nil while there is none. A CloneSet is read as a Deployment, and cloneSet has the rest of it.
	workload *appsv1.Deployment
	cloneSet *cloneSet
	// observed is a CloneSet's template as it was when its status was last of its spec.
	observed *corev1.PodTemplateSpec
	// replicas is the user's own size.
	replicas int

	replicaSets map[string]*appsv1.ReplicaSet
	pods        map[string]*corev1.Pod

	// releaser is the StackSet that the workload last opted in to, and optedIn is true until it has wholly left.
	releaser string
	optedIn  fact
	// released is true while that StackSet exists and names the workload.
	released fact
}

// userService is a Service that nothing of the controller's owns.
type userService struct {
	*corev1.Service
	// disturbedAt is when somebody else last made it or changed its selector.
	disturbedAt time.Time
}

func (x *index) referent(name workloadName) *referent {
	if x.referents[name] == nil {
		x.referents[name] = &referent{
			name: name, replicaSets: map[string]*appsv1.ReplicaSet{}, pods: map[string]*corev1.Pod{},
		}
	}
	return x.referents[name]
}

func namedBy(set *v1.StackSet) workloadName {
	if set == nil || set.Spec.WorkloadRef == nil {
		return workloadName{}
	}
	return workloadName{set.Namespace, string(set.Spec.WorkloadRef.Kind) + "/" + set.Spec.WorkloadRef.Name}
}

func annotatedOn(object metav1.Object) workloadName {
	return workloadName{object.GetNamespace(), object.GetAnnotations()[v1.AnnotationWorkload]}
}

// controllerOf returns the workload of some kind that controls an object. The text is empty if there is none.
func controllerOf(object metav1.Object, kind string) workloadName {
	if ref := metav1.GetControllerOfNoCopy(object); ref != nil && ref.Kind == kind {
		return workloadName{object.GetNamespace(), kind + "/" + ref.Name}
	}
	return workloadName{}
}

// deploymentOf returns the Deployment that a ReplicaSet belongs to, or was made for.
func deploymentOf(set metav1.Object) workloadName {
	return cmp.Or(controllerOf(set, "Deployment"), annotatedOn(set))
}

// followReferenced judges and records a write to a user's workload, or to what goes with one.
// It reports whether there is no more to say of that write.
func (c *Checker) followReferenced(w *write, change Change) bool {
	if _, is := w.subject().(*appsv1.ReplicaSet); is {
		return c.followReplicaSet(w)
	}
	lent := w.ours && c.checkLoan(w, change)
	switch object := w.subject().(type) {
	case *appsv1.Deployment:
		c.followWorkload(w, change, lent)
	case *corev1.Service:
		c.followUserService(w, lent)
	case *corev1.Pod:
		if name := controllerOf(object, "CloneSet"); name.text != "" {
			r := c.referent(name)
			if delete(r.pods, object.Name); w.new != nil {
				r.pods[object.Name] = object
			}
			c.reviewReferent(w, r)
		}
	}
	return lent
}

func (c *Checker) followWorkload(w *write, change Change, lent bool) {
	kind := kindOf(cmp.Or[runtime.Object](change.New, change.Old))
	name := workloadName{w.subject().GetNamespace(), kind + "/" + w.subject().GetName()}
	next, _ := w.new.(*appsv1.Deployment)
	if next == nil || c.isOwned(next) {
		if r := c.referents[name]; r != nil {
			r.workload, r.cloneSet = nil, nil
			r.optedIn.set(false, w.at)
			c.reviewReferent(w, r)
		}
		return
	}
	r, clones := c.referent(name), readCloneSet(change.New)
	if lent && r.workload != nil {
		c.checkWorkload(w, r, next, clones)
	}
	r.workload, r.cloneSet, r.replicas = next, clones, int(ptr.Deref(next.Spec.Replicas, 1))
	if clones != nil {
		r.replicas = usersReplicas(next)
	}
	if r.observed == nil || next.Status.ObservedGeneration >= next.Generation {
		r.observed = &next.Spec.Template
	}
	releaser := cmp.Or(next.Labels[v1.LabelBorrowedBy], next.Labels[v1.LabelReleasedBy])
	r.releaser = cmp.Or(releaser, r.releaser)
	r.optedIn.set(releaser != "", w.at)
	c.reviewReferent(w, r)
}

func (c *Checker) followReplicaSet(w *write) bool {
	old, _ := w.old.(*appsv1.ReplicaSet)
	next, _ := w.new.(*appsv1.ReplicaSet)
	name := deploymentOf(w.subject())
	if w.ours && name.text != "" {
		c.checkReplicaSet(w, c.referent(name), old, next)
	}
	if old != nil && c.referents[deploymentOf(old)] != nil {
		former := c.referents[deploymentOf(old)]
		if delete(former.replicaSets, old.Name); former.name != name {
			c.reviewReferent(w, former)
		}
	}
	if name.text == "" {
		return false
	}
	r := c.referent(name)
	if next != nil {
		r.replicaSets[next.Name] = next
	}
	c.reviewReferent(w, r)
	return true
}

func (c *Checker) followUserService(w *write, lent bool) {
	old, _ := w.old.(*corev1.Service)
	next, _ := w.new.(*corev1.Service)
	name := types.NamespacedName{Namespace: w.subject().GetNamespace(), Name: w.subject().GetName()}
	known, wasKnown := c.userServices[name]
	switch {
	case next != nil && !c.isOwned(next):
		if known.Service = next; !w.ours && (old == nil || !equal(old.Spec.Selector, next.Spec.Selector)) {
			known.disturbedAt = w.at
		}
		c.userServices[name] = known
	case wasKnown:
		delete(c.userServices, name)
	default:
		return
	}
	for _, f := range c.families {
		if f.namedService() == name {
			if lent {
				f.checkPin(w, old, next)
			}
			c.readNamedService(f)
			f.reviewDrains(w)
		}
	}
}

// reviewReferent brings the Stacks of a workload's revisions up to date, and forgets a referent that holds nothing.
func (x *index) reviewReferent(w *write, r *referent) {
	if r.releaser != "" {
		for _, f := range x.families {
			if namedBy(f.set) == r.name {
				x.readReferent(f, w.at)
			}
		}
		r.released.set(x.releaserOf(r) != nil, w.at)
	}
	if r.workload == nil && len(r.replicaSets)+len(r.pods) == 0 {
		delete(x.referents, r.name)
	}
}

// followReference records that w makes, changes or deletes a StackSet, which may name a workload.
func (x *index) followReference(w *write, f *family, set *v1.StackSet) {
	if old, _ := w.old.(*v1.StackSet); set.Spec.WorkloadRef != nil && (old == nil || !equal(&old.Spec, &set.Spec)) {
		f.editedAt = w.at
	}
	if r := x.referents[namedBy(set)]; r != nil {
		x.reviewReferent(w, r)
	}
}

func (x *index) readReferent(f *family, at time.Time) {
	r := x.referents[namedBy(f.set)]
	f.parked.set(r.workload != nil && r.replicas == 0, at)
	f.unheld.set(r.workload == nil || !r.held() || r.workload.Labels[v1.LabelReleasedBy] != f.set.Name, at)
	x.readNamedService(f)
	for _, s := range f.stacks {
		x.readRevision(s)
		s.reviewReadiness(at)
	}
}

// releaserOf returns the StackSet that releases a workload, or nil if there is none or it is being deleted.
func (x *index) releaserOf(r *referent) *family {
	for _, f := range x.families {
		if namedBy(f.set) == r.name && f.set.Name == r.releaser && f.set.DeletionTimestamp == nil {
			return f
		}
	}
	return nil
}

// stackSetOf names the StackSet of a referenced workload's pod that has, or had, the label of a shared Service.
func (x *index) stackSetOf(pod *corev1.Pod) string {
	for set, pods := range x.labelled {
		if set.Namespace == pod.Namespace && pods[pod.Name] != nil {
			return set.Name
		}
	}
	ref := ptr.Deref(metav1.GetControllerOfNoCopy(pod), metav1.OwnerReference{})
	for name, r := range x.referents {
		if name.namespace == pod.Namespace && (r.pods[pod.Name] != nil || r.replicaSets[ref.Name] != nil) {
			return r.releaser
		}
	}
	return ""
}

func (s *stack) isRevision() bool { return s.revisionOf.text != "" }

// version is in the name of a revision's Stack, whatever becomes of its labels.
func (s *stack) version() string {
	if ref := owner(s.object, "StackSet"); ref != nil && s.isRevision() {
		return strings.TrimPrefix(s.name, ref.Name+"-")
	}
	return s.object.Labels[v1.LabelStackVersion]
}

// readRevision gives the Stack of a revision the Deployment that its pods resemble, so that the same rules apply.
func (x *index) readRevision(s *stack) {
	if !s.isRevision() && s.object != nil && s.armOf == nil {
		s.revisionOf = annotatedOn(s.object)
	}
	if !s.isRevision() {
		return
	}
	s.deployment = nil
	r := x.referents[s.revisionOf]
	if !s.exists || r == nil {
		return
	}
	size, ready, observed := r.count(s.version())
	s.deployment = &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.object.Namespace},
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(size))},
		Status:     appsv1.DeploymentStatus{ReadyReplicas: int32(ready), UpdatedReplicas: int32(ready)},
	}
	if !observed {
		s.deployment.Generation = 1
	}
	if r.workload != nil {
		s.deployment.Spec.Selector = r.workload.Spec.Selector
	}
}

// count returns how many pods a revision is to have, how many are ready, and whether that status is of the spec.
func (r *referent) count(version string) (size, ready int, observed bool) {
	if r.cloneSet != nil {
		pods := r.census()
		size = max(r.outcome(r.workload, r.cloneSet)[version], pods[version].all)
		return size, pods[version].ready, r.workload.Status.ObservedGeneration >= r.workload.Generation
	}
	observed = true
	for _, set := range r.replicaSets {
		if set.Labels[revisionLabel] == version && set.DeletionTimestamp == nil {
			size, ready = size+sizeOf(set), ready+int(set.Status.ReadyReplicas)
			observed = observed && set.Status.ObservedGeneration >= set.Generation
		}
	}
	return size, ready, observed
}

// sizeOf is 0 for a ReplicaSet that is nil or is being deleted.
func sizeOf(set *appsv1.ReplicaSet) int {
	if set == nil || set.DeletionTimestamp != nil {
		return 0
	}
	return int(ptr.Deref(set.Spec.Replicas, 1))
}

// held reports whether an edit of the workload's template would start nothing.
func (r *referent) held() bool {
	if r.workload.Labels[v1.LabelBorrowedBy] == "" {
		return false
	}
	if r.cloneSet == nil {
		return r.workload.Spec.Paused
	}
	return r.cloneSet.partitionText() == loanOf(r.workload).Fields[partitionField].Set
}
