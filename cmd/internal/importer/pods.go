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

// podTemplate is a template before and after.
type podTemplate struct {
	from field
	to   *corev1.PodTemplateSpec
	// oldLabels are those that its pods had, with those that their controller added.
	oldLabels labels.Set
}

// selector is that of an old object.
type selector struct {
	labels.Selector
	of *object
}

func (c *conversion) readPods(from field, to *corev1.PodTemplateSpec, added labels.Set) {
	metadata := from.at("metadata")
	metadata.at("annotations").child("kubectl.kubernetes.io/restartedAt").done()
	old := labels.Merge(peek[map[string]string](metadata.at("labels")), added)
	for _, key := range []string{v1.LabelStackSet, v1.LabelStackVersion} {
		metadata.at("labels").child(key).leave("the controller sets this label")
	}
	to.Labels, to.Annotations = takeMetadata(metadata.at("labels")), takeMetadata(metadata.at("annotations"))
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

func unset[T ~string](value *T, usual T) {
	if *value == usual {
		*value = ""
	}
}

// oneOf takes a text that has few possible values.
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
	} else if f.set() {
		c.selectors = append(c.selectors, selector{parsed, f.object})
	}
}

// separatePods removes labels until no old selector matches the new pods, those that most selectors need first.
func (c *conversion) separatePods() {
	for _, pods := range c.pods {
		for {
			have := labels.Merge(labels.Merge(c.StackSet.Labels, pods.to.Labels), labels.Set{v1.LabelStackSet: c.StackSet.Name, v1.LabelStackVersion: c.Version})
			matching := slices.DeleteFunc(slices.Clone(c.selectors), func(s selector) bool { return !s.Matches(have) })
			needs := map[string][]string{}
			for key := range labels.Merge(c.StackSet.Labels, pods.to.Labels) {
				without := maps.Clone(have)
				delete(without, key)
				for _, s := range matching {
					if key != v1.LabelStackSet && key != v1.LabelStackVersion && !s.Matches(without) {
						needs[key] = append(needs[key], s.of.String())
					}
				}
			}
			if c.KeepLabels || len(needs) == 0 {
				for _, s := range matching {
					c.caution("%s selects the new pods too.", s.of)
				}
				break
			}
			key := slices.MinFunc(slices.Collect(maps.Keys(needs)), func(a, b string) int {
				return cmp.Or(len(needs[b])-len(needs[a]), strings.Compare(a, b))
			})
			c.removeLabel(key, strings.Join(needs[key], ", "))
		}
	}
	for _, pods := range c.pods {
		c.warnOfRemovedLabels(pods.from.at("spec"))
	}
	for _, o := range c.source.each() {
		if o.used && o != c.workload && (o.kind == services || o.kind == autoscalers || o.kind == ingresses) && o.left[""] == "" {
			c.shareLabels(o)
		}
	}
}

func (c *conversion) removeLabel(key, selectedBy string) {
	const why = "with it, %s would select the new pods"
	c.removed = append(c.removed, key)
	delete(c.StackSet.Labels, key)
	c.workload.at("metadata", "labels").child(key).leave(why, selectedBy)
	for _, pods := range c.pods {
		delete(pods.to.Labels, key)
		pods.from.at("metadata", "labels").child(key).leave(why, selectedBy)
	}
	c.caution("The new pods lack the label %s. Make each NetworkPolicy, PodDisruptionBudget and monitor that selects on it cover %s=%s too.",
		key, v1.LabelStackSet, c.StackSet.Name)
}

// warnOfRemovedLabels finds the affinities, spreads and downward references that go by a label which is gone.
func (c *conversion) warnOfRemovedLabels(f field) {
	if !strings.HasSuffix(f.path, ".labelSelector") && !strings.HasSuffix(f.path, ".fieldRef") {
		for _, child := range f.children() {
			c.warnOfRemovedLabels(child)
		}
		return
	}
	for _, key := range c.removed {
		if text := string(encode(f.value)); strings.Contains(text, `"`+key+`"`) || strings.Contains(text, `labels['`+key+`']`) {
			c.caution("%s goes by the label %s, which the new pods lack. Use %s there.", f.path, key, v1.LabelStackSet)
		}
	}
}
