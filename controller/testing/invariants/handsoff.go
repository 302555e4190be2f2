package invariants

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// checkHandsOff judges an update or a delete.
func (c *Checker) checkHandsOff(w *write) {
	_, isStackSet := w.old.(*v1.StackSet)
	_, isExperiment := w.old.(*v1.StackExperiment)
	owned := c.isOwned(w.old)
	referenced := w.new != nil && c.isReferenced(w.new)
	adopted := referenced && len(w.old.GetOwnerReferences()) == 0
	if !owned && (w.deletes() || (!isStackSet && !isExperiment && !adopted)) {
		w.violatef(HandsOff, "touches an object that no Stack or StackSet owns")
		return
	}
	if w.new == nil {
		return
	}
	if part := c.changedUserContent(w, referenced); part != "" {
		w.violatef(HandsOff, "changes %s", part)
	}
	checkOwnersKept(w)
	c.checkKeys(w, owned)
}

// isOwned reports whether object belongs to a Stack, a StackSet or an experiment.
func (c *Checker) isOwned(object metav1.Object) bool {
	return owner(object, "Stack") != nil || owner(object, "StackSet") != nil || owner(object, "StackExperiment") != nil ||
		c.throughDeployment(object) != nil || isClaim(object)
}

// checkOwnersKept wants an update to keep every owner reference.
func checkOwnersKept(w *write) {
	for _, ref := range w.old.GetOwnerReferences() {
		if isClaim(w.old) && ref.Kind == "Stack" && ref.Name == w.old.GetLabels()[v1.LabelClaimOf] {
			continue // The retention policy decides on this one.
		}
		if !slices.ContainsFunc(w.new.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return r.UID == ref.UID }) {
			w.violatef(HandsOff, "drops the owner %s %s", ref.Kind, ref.Name)
		}
	}
}

// isReferenced reports whether object is a user's ConfigMap or Secret that its Stack names.
func (c *Checker) isReferenced(object metav1.Object) bool {
	ref := owner(object, "Stack")
	if ref == nil || c.stacks[ref.UID] == nil || c.stacks[ref.UID].object == nil {
		return false
	}
	_, isConfigMap := object.(*corev1.ConfigMap)
	_, isSecret := object.(*corev1.Secret)
	return slices.ContainsFunc(
		c.stacks[ref.UID].object.Spec.ConfigurationResources,
		func(r v1.ConfigurationResource) bool {
			return (isConfigMap && r.ConfigMapRef != nil && r.ConfigMapRef.Name == object.GetName()) ||
				(isSecret && r.SecretRef != nil && r.SecretRef.Name == object.GetName())
		},
	)
}

// changedUserContent names the part of an object that only users may write, if w changes it.
func (c *Checker) changedUserContent(w *write, referenced bool) string {
	switch old := w.old.(type) {
	case *v1.StackSet:
		if next, ok := w.new.(*v1.StackSet); ok {
			return changedStackSetSpec(old, next)
		}
	case *v1.Stack:
		if next, ok := w.new.(*v1.Stack); ok && !equal(c.locate(old).family.editable(old, next), &next.Spec) {
			return "its spec"
		}
	case *v1.StackExperiment:
		if next, ok := w.new.(*v1.StackExperiment); ok && !equal(&old.Spec, &next.Spec) {
			return "its spec"
		}
	case *corev1.ConfigMap:
		if next, ok := w.new.(*corev1.ConfigMap); ok && changesUserData(old, next, referenced) {
			return "its data"
		}
	case *corev1.Secret:
		if next, ok := w.new.(*corev1.Secret); ok && !equal(old.Data, next.Data) {
			return "its data"
		}
	}
	return ""
}

// changedStackSetSpec names what an update changes of a StackSet's spec that the controller may not write.
// It may write spec.traffic alone, and only if there is no release.
func changedStackSetSpec(old, next *v1.StackSet) string {
	if old.Spec.Release != nil && !equal(&old.Spec, &next.Spec) {
		return "its spec, which has a release"
	}
	allowed := old.Spec
	allowed.Traffic = next.Spec.Traffic
	if !equal(&allowed, &next.Spec) {
		return "more of its spec than traffic"
	}
	return ""
}

// changesUserData reports whether an update changes the data of a ConfigMap that a Stack only references.
func changesUserData(old, next *corev1.ConfigMap, referenced bool) bool {
	return referenced && (!equal(old.Data, next.Data) || !equal(old.BinaryData, next.BinaryData))
}

// managedKeys is the record in v1.AnnotationManagedKeys.
type managedKeys struct {
	Labels      []string `json:"labels"`
	Annotations []string `json:"annotations"`
}

func readManagedKeys(object metav1.Object) (managedKeys, bool) {
	var keys managedKeys
	if json.Unmarshal([]byte(object.GetAnnotations()[v1.AnnotationManagedKeys]), &keys) != nil {
		return managedKeys{}, false
	}
	return keys, true
}

// checkKeys wants every label and annotation that w changes or removes to be the controller's.
// On an object that was already owned, a write may also claim a key by setting and recording it.
func (c *Checker) checkKeys(w *write, owned bool) {
	labels := changedKeys(w.old.GetLabels(), w.new.GetLabels())
	annotations := changedKeys(w.old.GetAnnotations(), w.new.GetAnnotations())
	if len(labels) == 0 && len(annotations) == 0 {
		return
	}
	recorded, hasRecord := readManagedKeys(w.old)
	var claimed managedKeys
	if owned {
		claimed, _ = readManagedKeys(w.new)
	}
	labels = slices.DeleteFunc(labels, func(key string) bool { return withdrawsToolLabel(w, key, owned) })
	for _, key := range labels {
		_, set := w.new.GetLabels()[key]
		ours := slices.Contains(recorded.Labels, key) || (set && slices.Contains(claimed.Labels, key))
		if !ours {
			w.violatef(HandsOff, "does not keep the foreign label %s", key)
		}
	}
	for _, key := range annotations {
		_, set := w.new.GetAnnotations()[key]
		ours := slices.Contains(recorded.Annotations, key) || (set && slices.Contains(claimed.Annotations, key)) ||
			(owned && !hasRecord && c.oursByConvention(key))
		if !ours {
			w.violatef(HandsOff, "does not keep the foreign annotation %s", key)
		}
	}
}

// withdrawsToolLabel reports whether w removes a label by which kubectl, kapp or Argo CD
// would prune an object of the controller's. These are the tools that the tests play.
func withdrawsToolLabel(w *write, key string, owned bool) bool {
	_, stays := w.new.GetLabels()[key]
	prunedBy := key == "applyset.kubernetes.io/part-of" || key == "kapp.k14s.io/app" ||
		key == "app.kubernetes.io/instance" && isClaim(w.old)
	return owned && !stays && prunedBy
}

// oursByConvention covers the annotations of objects made before keys were recorded.
func (c *Checker) oursByConvention(key string) bool {
	return strings.HasPrefix(key, "metric-config.") || strings.HasPrefix(key, "zalando.org/skipper-") ||
		key == c.options.BackendWeightsKey || slices.Contains(c.options.SyncedAnnotations, key)
}

// changedKeys lists the keys whose values did not survive, but for the controller's own prefix.
func changedKeys(old, next map[string]string) []string {
	var keys []string
	for key, value := range old {
		if kept, ok := next[key]; (!ok || kept != value) && !strings.HasPrefix(key, "stackset-controller.zalando.org/") {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// equal compares as the API server does. The plain comparison is a quick way out.
func equal[T any](a, b T) bool {
	return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b)
}
