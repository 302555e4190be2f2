package invariants

import (
	"regexp"
	"slices"
	"strings"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// mendsStray reports whether w is one of the two writes that the controller may make to an object without an owner:
// its adoption by the owner that its marks name, or the withdrawal of its generation. Nothing else of it may change.
func (c *Checker) mendsStray(w *write) bool {
	if w.old == nil || w.new == nil || len(w.old.GetOwnerReferences()) > 0 || isClaim(w.old) || !sameButForOwner(w) {
		return false
	}
	switch owners := w.new.GetOwnerReferences(); len(owners) {
	case 0:
		return has(w.old, v1.AnnotationStackGeneration) && w.new.GetAnnotations()[v1.AnnotationStackGeneration] == "0"
	case 1:
		return owners[0].APIVersion == v1.APIVersion && c.marksName(w.old, &owners[0])
	}
	return false
}

func has(object metav1.Object, annotation string) bool {
	_, found := object.GetAnnotations()[annotation]
	return found
}

// sameButForOwner also lets those annotations differ that refer to the owner's generation or to a pod's UID.
func sameButForOwner(w *write) bool {
	bare := func(object metav1.Object) metav1.Object {
		typed, _ := object.(runtime.Object)
		copied, _ := typed.DeepCopyObject().(metav1.Object)
		copied.SetOwnerReferences(nil)
		copied.SetManagedFields(nil)
		copied.SetResourceVersion("")
		copied.SetGeneration(0)
		// A write to the object itself cannot change its status, but it stores the schema's default for one.
		switch copied := copied.(type) {
		case *v1.Stack:
			copied.Status = v1.StackStatus{}
		case *v1.StackExperiment:
			copied.Status = v1.ExperimentStatus{}
		}
		for _, key := range []string{v1.AnnotationStackGeneration, v1.AnnotationLeader, v1.AnnotationComplete} {
			delete(copied.GetAnnotations(), key)
		}
		return copied
	}
	return equal(bare(w.old), bare(w.new))
}

// marksName reports whether an object's marks point to an owner that exists.
func (c *Checker) marksName(object metav1.Object, ref *metav1.OwnerReference) bool {
	switch ref.Kind {
	case "StackSet":
		f := c.families[ref.UID]
		return f != nil && f.set != nil && f.set.Namespace == object.GetNamespace() && isOfStackSet(object, f.set.Name)
	case "Stack":
		s := c.stacks[ref.UID]
		return s != nil && s.exists && s.object.Namespace == object.GetNamespace() && isOfStack(object, s.object)
	case "StackExperiment":
		_, isStack := object.(*v1.Stack)
		return isStack && has(object, v1.AnnotationArm) && c.experiments[ref.UID] != nil
	}
	return false
}

func isOfStackSet(object metav1.Object, set string) bool {
	labels := object.GetLabels()
	if labels[v1.LabelStackSet] != set {
		return false
	}
	switch object.(type) {
	case *v1.Stack:
		version := labels[v1.LabelStackVersion]
		return object.GetName() == set+"-"+version || object.GetName() == set+"-"+strings.ReplaceAll(version, ".", "-")
	case *corev1.Service:
		return object.GetAnnotations()[v1.AnnotationSharedService] == set
	case *v1.StackExperiment:
		return has(object, v1.AnnotationSpecHash)
	case *networkingv1.Ingress, *rgv1.RouteGroup, *gwv1.HTTPRoute, *gwv1.GRPCRoute, *VirtualService:
		return object.GetName() == set && (has(object, v1.AnnotationManagedKeys) || has(object, v1.AnnotationUpdated))
	}
	return false
}

// ownSuffix is what the controller adds to a Stack's name for its Services, routes, pods and revisions.
var ownSuffix = regexp.MustCompile(
	`^(|-serve|-traffic-(segment|tap|shadow|pin|draw|match-\d+)|(-\d+){1,2}|-h[0-9a-f]{7})$`)

func isOfStack(object metav1.Object, s *v1.Stack) bool {
	labels := object.GetLabels()
	if labels[v1.LabelStackSet] != s.Labels[v1.LabelStackSet] ||
		labels[v1.LabelStackVersion] != s.Labels[v1.LabelStackVersion] {
		return false
	}
	suffix, named := strings.CutPrefix(object.GetName(), s.Name)
	named = named && ownSuffix.MatchString(suffix)
	switch object.(type) {
	case *corev1.Pod, *appsv1.ControllerRevision:
		return named && labels[v1.LabelRevision] != ""
	case *appsv1.ReplicaSet:
		named = has(s, v1.AnnotationWorkload) && annotatedOn(object) == annotatedOn(s)
	case *corev1.ConfigMap, *corev1.Secret, *v1.PlatformCredentialsSet:
		named = isListed(object.GetName(), s)
	}
	return named && has(object, v1.AnnotationStackGeneration)
}

func isListed(name string, s *v1.Stack) bool {
	return slices.ContainsFunc(s.Spec.ConfigurationResources, func(r v1.ConfigurationResource) bool {
		return r.ConfigMap != nil && r.ConfigMap.Name == name || r.ConfigMapRef != nil && r.ConfigMapRef.Name == name ||
			r.SecretRef != nil && r.SecretRef.Name == name ||
			r.PlatformCredentialsSet != nil && r.PlatformCredentialsSet.Name == name
	})
}

// hasRecord reports whether a StackSet has served under a release, whatever its status says.
func hasRecord(set *v1.StackSet) bool { return has(set, v1.AnnotationReleaseRecord) }

// saysServed reports whether an object is a Stack whose status has
// traffic, or a StackSet whose history has a Stack that served as the stable one.
func saysServed(object metav1.Object) bool {
	if s, is := object.(*v1.Stack); is {
		return s.Status.ActualTrafficWeight > 0
	}
	set, _ := object.(*v1.StackSet)
	return set != nil && set.Status.Release != nil &&
		slices.ContainsFunc(set.Status.Release.History, func(record v1.ReleaseRecord) bool { return record.WasStable })
}

// restores reports whether a write of the status takes up an attempt that was under way before a restore.
func restores(old, next *v1.StackSet) bool {
	was, is := old.Status.Release, next.Status.Release
	paused := is.Held == v1.ReasonRestored || is.Overridden && hasRecord(next)
	return paused && is.Plan != nil && (was == nil || was.Attempt != is.Attempt)
}

// checkRestoredStep wants evidence for the step at which an attempt is taken up: the
// restored status, or live routes that give the candidate what no earlier step does.
// If no route is left, the Stacks' own statuses say what the routes gave them.
func (f *family) checkRestoredStep(w *write, was *v1.ReleaseStatus, next *v1.StackSet) {
	is := next.Status.Release
	if was != nil && was.Candidate == is.Candidate && is.Step <= was.Step {
		return
	}
	s := f.named(is.Candidate)
	if s == nil {
		return
	}
	live := f.largestShare(s)
	tried := len(s.trials) > 0 || f.triesInMesh(s) || f.triedByCentral() != nil
	if f.external.now {
		live = readStatus(next.Status.Traffic).shareOf(s.name).width()
	}
	if !slices.ContainsFunc(slices.Collect(f.routes()), func(r *route) bool { return !r.idle() }) {
		live = max(live, f.recordedByStacks().shareOf(s.name).width())
	}
	var weight v1.Weight
	for i, step := range is.Plan.Steps[:min(int(is.Step)-1, len(is.Plan.Steps))] {
		weight = ptr.Deref(step.Weight, weight)
		if toUnits(float64(weight)/100) >= live && !tried {
			w.violatef(Evidence, "passes step %d after a restore, although %s has only %v", i+1, s.name, live)
		}
	}
}

func (f *family) recordedByStacks() *route {
	var shares []share
	for _, s := range f.stacks {
		if s.alive() {
			shares = append(shares, share{stack: s.name, weight: min(float64(s.object.Status.ActualTrafficWeight), 100)})
		}
	}
	return newSplit(statusTraffic, shares)
}
