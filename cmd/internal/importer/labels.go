package importer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// selector is the pod selector of an old object.
type selector struct {
	labels.Selector
	of *object
}

// parseSelector reads a label selector without taking it. One that is not set selects nothing.
func parseSelector(f field) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(peek[*metav1.LabelSelector](f))
	if err != nil {
		f.fail("%v", err)
		return labels.Nothing()
	}
	return parsed
}

func (c *conversion) readSelector(f field) {
	f.markTaken()
	if f.isSet() {
		c.selectors = append(c.selectors, selector{parseSelector(f), f.object})
	}
}

func (c *conversion) selectsOld(s labels.Selector) bool {
	return slices.ContainsFunc(c.pods, func(pods podTemplate) bool { return s.Matches(pods.oldLabels) })
}

func (c *conversion) selectsNew(s labels.Selector) bool {
	return slices.ContainsFunc(c.pods, func(pods podTemplate) bool { return s.Matches(c.newLabels(pods)) })
}

// separatePods removes the labels by which old objects would select the new pods and must not, and names the
// objects that still do.
func (c *conversion) separatePods() {
	for _, pods := range c.pods {
		c.removeSelectedLabels(pods)
	}
	for _, s := range c.selectors {
		switch {
		case !c.selectsNew(s):
		case s.of.kind != services:
			c.caution("%s selects the new pods too. It manages only those that it owns.", s.of)
		case s.of == c.service && c.selectsNew(serviceSelector(s.of)), !s.of.used:
			c.caution("%s selects the new pods too. It sends them requests as soon as they are ready.", s.of)
		}
	}
	for _, pods := range c.pods {
		spec := pods.from.at("spec")
		c.warnOfRemovedLabels(spec)
		repelled := spec.child("affinity").child("podAntiAffinity").child("requiredDuringSchedulingIgnoredDuringExecution")
		for _, term := range repelled.items() {
			if c.selectsNew(parseSelector(term.child("labelSelector"))) {
				c.caution("%s keeps the pods of all versions apart, so the cluster needs room for two sets.", term.path)
			}
		}
	}
}

// removeSelectedLabels removes one label at a time, for as long as that stops a selector from matching.
// To remove few labels, it always picks the one that the most selectors depend on.
func (c *conversion) removeSelectedLabels(pods podTemplate) {
	for {
		dependents := c.selectorsByLabel(pods)
		if len(dependents) == 0 {
			return
		}
		key := slices.MinFunc(slices.Collect(maps.Keys(dependents)), func(a, b string) int {
			return cmp.Or(len(dependents[b])-len(dependents[a]), strings.Compare(a, b))
		})
		c.removeLabel(key, strings.Join(dependents[key], ", "))
	}
}

// selectorsByLabel returns, for each label that may be removed, the old objects that select the pods only as long as
// they have that label. Without DropLabels, those are only the labels that the pods would inherit from the StackSet.
func (c *conversion) selectorsByLabel(pods podTemplate) map[string][]string {
	podLabels := c.newLabels(pods)
	matching := slices.DeleteFunc(slices.Clone(c.selectors), func(s selector) bool {
		return !s.Matches(podLabels) || (!c.DropLabels && s.Matches(pods.oldLabels))
	})
	dependents := map[string][]string{}
	for key := range podLabels {
		_, own := pods.to.Labels[key]
		if key == v1.LabelStackSet || key == v1.LabelStackVersion || (own && !c.DropLabels) {
			continue
		}
		without := maps.Clone(podLabels)
		delete(without, key)
		for _, s := range matching {
			if !s.Matches(without) {
				dependents[key] = append(dependents[key], s.of.String())
			}
		}
	}
	return dependents
}

// newLabels returns the labels that the new pods of a template will have.
func (c *conversion) newLabels(pods podTemplate) labels.Set {
	fromController := labels.Set{v1.LabelStackSet: c.StackSet.Name, v1.LabelStackVersion: c.Version}
	return labels.Merge(labels.Merge(c.StackSet.Labels, pods.to.Labels), fromController)
}

func (c *conversion) removeLabel(key, selectedBy string) {
	const why = "with it, %s would select the new pods"
	delete(c.StackSet.Labels, key)
	c.workload.at("metadata", "labels").child(key).omit(why, selectedBy)
	if !c.DropLabels {
		return
	}
	c.removedLabels = append(c.removedLabels, key)
	for _, pods := range c.pods {
		delete(pods.to.Labels, key)
		pods.from.at("metadata", "labels").child(key).omit(why, selectedBy)
	}
	c.caution("The new pods lack the label %s. Make each policy and monitor that selects on it cover %s=%s too.",
		key, v1.LabelStackSet, c.StackSet.Name)
}

// warnOfRemovedLabels adds a caution for each affinity, topology spread constraint and downward API reference at or
// below a field that uses a removed label.
func (c *conversion) warnOfRemovedLabels(f field) {
	if !strings.HasSuffix(f.path, ".labelSelector") && !strings.HasSuffix(f.path, ".fieldRef") {
		for _, child := range f.children() {
			c.warnOfRemovedLabels(child)
		}
		return
	}
	text := string(encode(f.value))
	for _, key := range c.removedLabels {
		if strings.Contains(text, `"`+key+`"`) || strings.Contains(text, `labels['`+key+`']`) {
			c.caution("%s goes by the label %s, which the new pods lack. Use %s there.", f.path, key, v1.LabelStackSet)
		}
	}
}
