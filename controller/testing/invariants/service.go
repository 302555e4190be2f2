package invariants

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// OnlyWeightedPods is that a shared Service reaches no pod of a Stack without weight, and without a split no
// candidate before its promotion.
const OnlyWeightedPods Invariant = "OnlyWeightedPods"

// shared is a StackSet's side of spec.service.
type shared struct {
	services map[string]*corev1.Service
	// byPods is the weights that are stored in them, if any.
	byPods *route
	// selectorsBefore holds the selector that each Service had when it was taken over.
	selectorsBefore map[string]map[string]string
}

func isShared(object metav1.Object) bool {
	service, is := object.(*corev1.Service)
	return is && service.Annotations[v1.AnnotationSharedService] != "" && owner(service, "StackSet") != nil
}

// followShared judges and records a write to a shared Service, or to the label
// that one selects. It reports whether there is no more to say of that write.
func (c *Checker) followShared(w *write) bool {
	if pod, isPod := w.subject().(*corev1.Pod); isPod {
		return c.followLabel(w, pod)
	}
	if !isShared(w.old) && !isShared(w.new) {
		return w.ours && fencesOffered(w)
	}
	c.followSharedService(w)
	return true
}

// fencesOffered reports whether w only fences a Service that its owner has offered, as follows an unanswered takeover.
func fencesOffered(w *write) bool {
	old, existed := w.old.(*corev1.Service)
	next, exists := w.new.(*corev1.Service)
	return existed && exists && old.Annotations[v1.AnnotationAdoptBy] != "" && equal(old.Spec, next.Spec) &&
		equal(old.OwnerReferences, next.OwnerReferences) && equal(old.Labels, next.Labels) &&
		len(changedKeys(old.Annotations, next.Annotations)) == 0
}

func (c *Checker) followSharedService(w *write) {
	old, _ := w.old.(*corev1.Service)
	next, _ := w.new.(*corev1.Service)
	owned := next
	if !isShared(w.new) {
		owned = old
	}
	f := c.family(owner(owned, "StackSet").UID)
	if f.services == nil {
		f.services, f.selectorsBefore = map[string]*corev1.Service{}, map[string]map[string]string{}
	}
	stored := readStoredWeights(w.new)
	if w.ours && f.set != nil {
		c.checkSharedService(w, f, old, next)
		f.checkGate(w, f.byPods, stored)
		f.checkGainers(w, f.byPods, stored)
	}
	delete(f.services, owned.Name)
	if isShared(w.new) {
		f.services[next.Name] = next
	}
	if stored != nil || len(f.services) <= 1 && isShared(w.new) || len(f.services) == 0 {
		f.byPods = stored
	}
	c.recordService(w, place{}, owned)
	f.reviewRepair(w, false)
	c.reviewBehind(w, f)
	c.prune(place{family: f})
}

func readStoredWeights(object metav1.Object) *route {
	var stored map[string]float64
	if !isShared(object) || json.Unmarshal([]byte(object.GetAnnotations()[v1.AnnotationWeights]), &stored) != nil {
		return nil
	}
	var shares []share
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		shares = append(shares, share{stack: name, weight: stored[name]})
	}
	return newSplit(podCounts, shares)
}

func (c *Checker) checkSharedService(w *write, f *family, old, next *corev1.Service) {
	switch {
	case old == nil:
		return
	case !isShared(w.new):
		f.checkLettingGo(w, old, next)
		return
	case !isShared(old):
		if old.Annotations[v1.AnnotationAdoptBy] != f.set.Name || len(old.OwnerReferences) > 0 {
			w.violatef(HandsOff, "takes over a Service whose owner has not agreed")
		}
		f.selectorsBefore[old.Name] = old.Spec.Selector
	default:
		checkOwnersKept(w)
		c.checkKeys(w, true)
	}
	// A workload that is not held replaces its pods, so the Service must then select them all.
	if maps.Equal(old.Spec.Selector, next.Spec.Selector) ||
		versionIn(next.Spec.Selector) == "" && !selectsLabel(next) && f.unheld.heldSince(w.horizon) {
		return
	}
	if selectsLabel(next) {
		c.checkSplit(w, f, next)
	} else {
		f.checkChangeover(w, old, next)
	}
}

// checkLettingGo wants a Service to stay while it is asked for, and a borrowed one to be given back as it was.
func (f *family) checkLettingGo(w *write, old, next *corev1.Service) {
	asked := f.set.Spec.Service
	left := f.set.Spec.WorkloadRef != nil && f.unheld.heldSince(w.horizon)
	if asked != nil && f.set.DeletionTimestamp == nil && !left && cmp.Or(asked.Name, f.set.Name) == old.Name {
		w.violatef(NoGap, "gives up the Service that the StackSet asks for")
	}
	before, known := f.selectorsBefore[old.Name]
	if old.Annotations[v1.AnnotationBorrowed] != "" && (next == nil || known && !maps.Equal(next.Spec.Selector, before)) {
		w.violatef(HandsOff, "does not give the Service back with the selector that it had")
	}
}

func selectsLabel(service *corev1.Service) bool {
	return service.Spec.Selector[v1.LabelBehindService] != ""
}

// selectedBy returns the one Stack whose pods a Service selects, or nil.
func (f *family) selectedBy(service *corev1.Service) *stack {
	return f.withVersion(versionIn(service.Spec.Selector))
}

// versionIn reads a pod's labels or a selector. The pods of a referenced workload have only their revision.
func versionIn(labels map[string]string) string {
	return cmp.Or(labels[v1.LabelStackVersion], labels[revisionLabel])
}

func (f *family) withVersion(version string) *stack {
	for _, s := range f.stacks {
		if s.alive() && version != "" && s.version() == version {
			return s
		}
	}
	return nil
}

// checkChangeover judges a write that gives all of a Service's callers to one Stack.
func (f *family) checkChangeover(w *write, old, next *corev1.Service) {
	from, to := f.selectedBy(old), f.selectedBy(next)
	if to == nil {
		w.violatef(NoGap, "selects %v, which is no Stack of the StackSet", next.Spec.Selector)
		return
	}
	// One that reached nothing has nothing to lose. In a split the weights decide, and have been judged.
	if asked := f.set.Spec.Service; isShared(old) && (from == nil || asked != nil && asked.Split != "") {
		return
	}
	if f.isOnTrial(to) {
		w.violatef(OnlyWeightedPods, "selects %s before its promotion", to.name)
	}
	if !to.ready.heldSince(w.horizon) && !f.leavesFailure(w, from, to) {
		w.violatef(CapacityGate, "gives all its callers to %s, but %s", to.name, to.pods())
	}
}

// isOnTrial reports whether s is a candidate that has steps to go through.
func (f *family) isOnTrial(s *stack) bool {
	status := f.release()
	stepping := status.Plan != nil && int(status.Step) <= len(status.Plan.Steps) && !status.Rollback
	return stepping && !status.Overridden && s.name == status.Candidate
}

// leavesFailure reports whether a changeover may ask less of its receiver. from is nil for a takeover.
func (f *family) leavesFailure(w *write, from, to *stack) bool {
	status := f.release()
	return f.mayReturnUnready(to) || from != nil && to.mayHaveSeen(w, unitCount.alive) &&
		(f.failed(from) || status.Rollback || lossOf(status, from.name) != nil || from.mayHaveSeen(w, unitCount.dead))
}

// checkSplit judges a write that makes a Service select the label.
func (c *Checker) checkSplit(w *write, f *family, next *corev1.Service) {
	behind, stored := c.podsBehind(f, next), readStoredWeights(next)
	if len(behind) == 0 {
		w.violatef(NoGap, "selects a label that no ready pod has")
	}
	for _, pod := range behind {
		if !f.weighted(stored, pod) {
			w.violatef(OnlyWeightedPods, "selects the pod %s, which has no weight", pod.Name)
		}
	}
}

func (f *family) weighted(stored *route, pod *corev1.Pod) bool {
	s := f.withVersion(versionIn(pod.Labels))
	return s != nil && stored.shareOf(s.name).weight > 0
}

// podsBehind returns the ready pods with the label that a Service selects.
func (c *Checker) podsBehind(f *family, service *corev1.Service) (behind []*corev1.Pod) {
	if f.set == nil || !selectsLabel(service) {
		return nil
	}
	selector := labels.SelectorFromSet(service.Spec.Selector)
	pods := c.labelled[types.NamespacedName{Namespace: f.set.Namespace, Name: f.set.Name}]
	for _, name := range slices.Sorted(maps.Keys(pods)) {
		if pod := pods[name]; isEndpoint(pod) && selector.Matches(labels.Set(pod.Labels)) {
			behind = append(behind, pod)
		}
	}
	return behind
}

func isEndpoint(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func hasLabel(object metav1.Object) bool {
	return object != nil && object.GetLabels()[v1.LabelBehindService] != ""
}

// followLabel keeps track of the pods that have the label. It reports true for
// a write of the controller to a workload's pod, which may touch nothing but the label and its records.
func (c *Checker) followLabel(w *write, pod *corev1.Pod) bool {
	set := types.NamespacedName{Namespace: pod.Namespace, Name: pod.Labels[v1.LabelStackSet]}
	labelled := hasLabel(w.old) || hasLabel(w.new)
	if set.Name == "" && labelled {
		set.Name = c.stackSetOf(pod)
	}
	if hasLabel(w.new) {
		if c.labelled[set] == nil {
			c.labelled[set] = map[string]*corev1.Pod{}
		}
		c.labelled[set][pod.Name] = pod
	} else if delete(c.labelled[set], pod.Name); len(c.labelled[set]) == 0 {
		delete(c.labelled, set)
	}
	onlyLabels := w.ours && onlyRelabels(w)
	if !labelled {
		return onlyLabels && !c.isOwned(pod)
	}
	for _, f := range c.families {
		if f.set != nil && f.set.Name == set.Name && f.set.Namespace == set.Namespace {
			if w.ours {
				c.checkLabel(w, f, pod)
			}
			c.reviewBehind(w, f)
		}
	}
	return onlyLabels
}

func onlyRelabels(w *write) bool {
	old, existed := w.old.(*corev1.Pod)
	next, exists := w.new.(*corev1.Pod)
	if !existed || !exists {
		return false
	}
	without := func(pod *corev1.Pod) *corev1.Pod {
		pod = pod.DeepCopy()
		if pod.Annotations[v1.AnnotationBorrowed] != "" {
			delete(pod.Annotations, corev1.PodDeletionCost)
		}
		delete(pod.Labels, v1.LabelBehindService)
		for _, key := range []string{v1.AnnotationLabelledAt, v1.AnnotationBorrowed, v1.AnnotationFence} {
			delete(pod.Annotations, key)
		}
		pod.ResourceVersion, pod.ManagedFields = "", nil
		return pod
	}
	return equal(without(old), without(next))
}

// checkLabel judges a write that has been recorded.
func (c *Checker) checkLabel(w *write, f *family, pod *corev1.Pod) {
	if !hasLabel(w.old) && !f.weighted(f.byPods, pod) {
		w.violatef(OnlyWeightedPods, "labels a pod that has no weight")
	}
	for _, service := range f.services {
		last := w.new != nil && !hasLabel(w.new) && selectsLabel(service) && len(c.podsBehind(f, service)) == 0
		if last && isEndpoint(pod) && f.weighted(f.byPods, pod) {
			w.violatef(NoGap, "leaves Service %s without a pod", service.Name)
		}
	}
}

// reviewBehind notes which Stacks the shared Services reach, so that the order of their teardown is judged.
func (c *Checker) reviewBehind(w *write, f *family) {
	for _, s := range f.stacks {
		s.behindService = false
	}
	for _, service := range f.services {
		if s := f.selectedBy(service); s != nil {
			s.behindService = true
		}
		for _, pod := range c.podsBehind(f, service) {
			if s := f.withVersion(versionIn(pod.Labels)); s != nil {
				s.behindService = true
			}
		}
	}
	f.reviewDrains(w)
}

// strayEndpoints returns the pods without weight that are still behind a Service at rest.
func (c *Checker) strayEndpoints(f *family) (found []Violation) {
	for _, service := range f.services {
		for _, pod := range c.podsBehind(f, service) {
			if !f.weighted(f.byPods, pod) {
				message := fmt.Sprintf("%s is behind Service %s, and has no weight", pod.Name, service.Name)
				found = append(found, Violation{OnlyWeightedPods, message})
			}
		}
	}
	return found
}
