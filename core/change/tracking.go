package change

import (
	"maps"
	"slices"

	"github.com/stackshift-io/stackshift/core/model"
)

// A deploy tool marks what it applies with a tracking key, and deletes each marked object that is not in its
// manifests. An object of ours that inherited the key from its StackSet would be deleted by the next deployment.

// IsTrackingKey reports whether a deploy tool claims objects by a label or an annotation. It goes by whole keys, since
// others under the same prefixes, such as those that forbid pruning, are the user's to pass on.
func IsTrackingKey(key string) bool {
	switch key {
	case "applyset.kubernetes.io/part-of", "applyset.kubernetes.io/id",
		"kubectl.kubernetes.io/last-applied-configuration",
		"argocd.argoproj.io/instance", "argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id",
		"kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace",
		"helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace", "fluxcd.io/sync-gc-mark",
		"meta.helm.sh/release-name", "meta.helm.sh/release-namespace",
		"kapp.k14s.io/app", "kapp.k14s.io/association", "kapp.k14s.io/identity",
		"config.k8s.io/owning-inventory", "cli-utils.sigs.k8s.io/inventory-id",
		"configmanagement.gke.io/managed", "configsync.gke.io/resource-id",
		"objectset.rio.cattle.io/hash", "objectset.rio.cattle.io/id",
		"tanka.dev/environment", "kubecfg.ksonnet.io/garbage-collect-tag", "qbec.io/application",
		"kluctl.io/discriminator", "pipecd.dev/application", "skaffold.dev/run-id", "addonmanager.kubernetes.io/mode":
		return true
	}
	return false
}

// labelInstance is a tracking label of Argo CD too, which prunes by it only what has no owner. Network
// policies and monitors commonly select by it, so objects that have an owner keep it.
const labelInstance = "app.kubernetes.io/instance"

// Untracked returns labels or annotations without the tracking keys. The result may be the map itself.
func Untracked(entries map[string]string) map[string]string { return without(entries, IsTrackingKey) }

// UntrackedWithoutOwner is Untracked for the labels of an object that may have no owner reference.
func UntrackedWithoutOwner(labels map[string]string) map[string]string {
	return without(labels, func(key string) bool { return key == labelInstance || IsTrackingKey(key) })
}

// Tracking returns the entries that Untracked leaves out.
func Tracking(entries map[string]string) map[string]string {
	return without(entries, func(key string) bool { return !IsTrackingKey(key) })
}

func without(entries map[string]string, drop func(key string) bool) map[string]string {
	kept := maps.Clone(entries)
	maps.DeleteFunc(kept, func(key, _ string) bool { return drop(key) })
	return kept
}

func (d *Desired) dropTrackingKeys() {
	d.Labels, d.Annotations = Untracked(d.Labels), Untracked(d.Annotations)
}

// WithoutInheritedTracking returns an object's labels and annotations without the tracking keys that we gave it:
// those that are recorded as ours, and the labels that one of its owners has too. Any other is somebody else's doing.
func WithoutInheritedTracking(obj model.Object, owners ...model.Object) (labels, annotations map[string]string) {
	labels = without(obj.GetLabels(), func(key string) bool {
		hasKey := func(owner model.Object) bool { return owner.GetLabels()[key] != "" }
		return IsTrackingKey(key) && (slices.ContainsFunc(owners, hasKey) || slices.Contains(recordOf(obj).Labels, key))
	})
	annotations = without(obj.GetAnnotations(), func(key string) bool {
		return IsTrackingKey(key) && slices.Contains(recordOf(obj).Annotations, key)
	})
	return labels, annotations
}
