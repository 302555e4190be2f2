package importer

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// toolPrefixes begin the labels and annotations by which a deployment tool marks an object as its own.
// They are not copied, as the tool might prune or refuse a new object that has them.
var toolPrefixes = []string{
	"helm.sh/", "meta.helm.sh/", "app.kubernetes.io/managed-by",
	"argocd.argoproj.io/", "kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/",
}

// takeMetadata takes the labels or annotations that are not yet taken or omitted.
// It omits those of deployment tools, and credentials.
func takeMetadata(f field) labels.Set {
	kept := labels.Set{}
	for _, key := range f.keys() {
		entry := f.child(key)
		if entry.isHandled() {
			continue
		}
		switch {
		case slices.ContainsFunc(toolPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }):
			entry.omit("it belongs to the tool that manages the old object")
		case isCredential(key, entry.text()):
			entry.omit(withheldReason)
		default:
			kept[key] = take[string](entry)
		}
	}
	return kept
}

// compareLabelsOfRelatedObjects calls compareLabels for each autoscaler, Ingress and budget that was carried over.
// The StackSet's labels must be final by then.
func (c *conversion) compareLabelsOfRelatedObjects() {
	for _, o := range c.source.each() {
		inheritsLabels := o.kind == autoscalers || o.kind == ingresses || o.kind == budgets
		if o.used && inheritsLabels && !o.isOmitted() {
			c.compareLabels(o)
		}
	}
}

// compareLabels takes the labels of an object that the StackSet has too, and omits the others.
// The object that the controller generates in its place has only the StackSet's labels.
func (c *conversion) compareLabels(o *object) {
	own := o.at("metadata", "labels")
	for _, key := range own.keys() {
		if value, ok := c.StackSet.Labels[key]; ok && value == own.child(key).text() {
			own.child(key).markTaken()
		} else {
			own.child(key).omit("generated objects have the StackSet's labels only")
		}
	}
}

func takeRouteMetadata(metadata field) v1.RouteMetadata {
	return v1.RouteMetadata{
		Labels:      takeMetadata(metadata.at("labels")),
		Annotations: takeMetadata(metadata.at("annotations")),
	}
}
