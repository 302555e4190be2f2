package importer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// podTemplate is a pod template of the input, and the template that it was converted to.
type podTemplate struct {
	from field
	to   *corev1.PodTemplateSpec
	// oldLabels are the labels of the old pods, including those that their controller added.
	oldLabels labels.Set
}

// selector is the pod selector of an old object.
type selector struct {
	labels.Selector
	of *object
}

// readPods converts a pod template. added holds the labels that the old controller gave the pods beyond the template.
func (c *conversion) readPods(from field, to *corev1.PodTemplateSpec, added labels.Set) {
	metadata := from.at("metadata")
	metadata.at("annotations").child("kubectl.kubernetes.io/restartedAt").markTaken()
	old := labels.Merge(peek[map[string]string](metadata.at("labels")), added)
	for _, key := range []string{v1.LabelStackSet, v1.LabelStackVersion} {
		metadata.at("labels").child(key).omit("the controller sets this label")
	}
	to.Labels = takeMetadata(metadata.at("labels"))
	to.Annotations = takeMetadata(metadata.at("annotations"))
	to.Spec = take[corev1.PodSpec](from.at("spec"))
	if len(to.Spec.Containers) == 0 && from.object.problems == nil {
		from.at("spec", "containers").fail("is missing: import a whole manifest, and not a patch")
	}
	dropDefaults(&to.Spec)
	c.pods = append(c.pods, podTemplate{from, to, old})
}

// dropDefaults removes what the API server adds to every pod template, and will add again.
func dropDefaults(pod *corev1.PodSpec) {
	unset(&pod.DNSPolicy, corev1.DNSClusterFirst)
	unset(&pod.RestartPolicy, corev1.RestartPolicyAlways)
	unset(&pod.SchedulerName, corev1.DefaultSchedulerName)
	unset(&pod.DeprecatedServiceAccount, pod.ServiceAccountName)
	if ptr.Deref(pod.TerminationGracePeriodSeconds, 0) == corev1.DefaultTerminationGracePeriodSeconds {
		pod.TerminationGracePeriodSeconds = nil
	}
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			unset(&containers[i].TerminationMessagePath, corev1.TerminationMessagePathDefault)
			unset(&containers[i].TerminationMessagePolicy, corev1.TerminationMessageReadFile)
		}
	}
}

func unset[T ~string](value *T, defaultValue T) {
	if *value == defaultValue {
		*value = ""
	}
}

// oneOf takes an enum, and fails the field if it is set to anything but the given values.
func oneOf[T ~string](f field, values ...T) T {
	value := take[T](f)
	if value != "" && !slices.Contains(values, value) {
		f.fail("is %q: use one of %q", value, values)
	}
	return value
}

func (c *conversion) readSelector(f field) {
	parsed, err := metav1.LabelSelectorAsSelector(take[*metav1.LabelSelector](f))
	if err != nil {
		f.fail("%v", err)
	} else if f.isSet() {
		c.selectors = append(c.selectors, selector{parsed, f.object})
	}
}

// separatePods removes labels from the new pods until no old selector matches them. Otherwise an old Service would
// send requests to the new pods, and an old workload might count them as its own.
func (c *conversion) separatePods() {
	for _, pods := range c.pods {
		if !c.KeepLabels {
			c.removeSelectedLabels(pods)
		}
		for _, s := range c.selectorsMatching(c.newLabels(pods)) {
			c.caution("%s selects the new pods too.", s.of)
		}
	}
	for _, pods := range c.pods {
		c.warnOfRemovedLabels(pods.from.at("spec"))
	}
}

// removeSelectedLabels removes one label at a time, for as long as that stops a selector from matching.
// To remove few labels, it always picks the one that the most selectors depend on.
func (c *conversion) removeSelectedLabels(pods podTemplate) {
	for {
		dependents := c.selectorsByLabel(c.newLabels(pods))
		if len(dependents) == 0 {
			return
		}
		key := slices.MinFunc(slices.Collect(maps.Keys(dependents)), func(a, b string) int {
			return cmp.Or(len(dependents[b])-len(dependents[a]), strings.Compare(a, b))
		})
		c.removeLabel(key, strings.Join(dependents[key], ", "))
	}
}

// newLabels returns the labels that the new pods of a template will have.
func (c *conversion) newLabels(pods podTemplate) labels.Set {
	fromController := labels.Set{v1.LabelStackSet: c.StackSet.Name, v1.LabelStackVersion: c.Version}
	return labels.Merge(labels.Merge(c.StackSet.Labels, pods.to.Labels), fromController)
}

func (c *conversion) selectorsMatching(podLabels labels.Set) []selector {
	return slices.DeleteFunc(slices.Clone(c.selectors), func(s selector) bool { return !s.Matches(podLabels) })
}

// selectorsByLabel returns, for each label that can be removed, the old objects that select the pods only as long as
// they have that label.
func (c *conversion) selectorsByLabel(podLabels labels.Set) map[string][]string {
	matching := c.selectorsMatching(podLabels)
	dependents := map[string][]string{}
	for key := range podLabels {
		if key == v1.LabelStackSet || key == v1.LabelStackVersion {
			continue // The controller sets these two.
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

func (c *conversion) removeLabel(key, selectedBy string) {
	const why = "with it, %s would select the new pods"
	c.removedLabels = append(c.removedLabels, key)
	delete(c.StackSet.Labels, key)
	c.workload.at("metadata", "labels").child(key).omit(why, selectedBy)
	for _, pods := range c.pods {
		delete(pods.to.Labels, key)
		pods.from.at("metadata", "labels").child(key).omit(why, selectedBy)
	}
	c.caution("The new pods lack the label %s. "+
		"Make each NetworkPolicy, PodDisruptionBudget and monitor that selects on it cover %s=%s too.",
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
