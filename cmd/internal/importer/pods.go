package importer

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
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

// readPods converts a pod template. added holds the labels that the old controller gave the pods beyond the template.
func (c *conversion) readPods(from field, to *corev1.PodTemplateSpec, added labels.Set) {
	metadata := from.at("metadata")
	metadata.at("annotations").child("kubectl.kubernetes.io/restartedAt").markTaken()
	old := labels.Merge(peek[map[string]string](metadata.at("labels")), added)
	for _, key := range []string{v1.LabelStackSet, v1.LabelStackVersion} {
		metadata.at("labels").child(key).omit("the controller sets this label")
	}
	to.Labels = takePodLabels(metadata.at("labels"))
	to.Annotations = takeMetadata(metadata.at("annotations"))
	to.Spec = take[corev1.PodSpec](from.at("spec"))
	if len(to.Spec.Containers) == 0 && from.object.problems == nil {
		from.at("spec", "containers").fail("is missing: import a whole manifest, and not a patch")
	}
	dropDefaults(&to.Spec)
	c.pods = append(c.pods, podTemplate{from, to, old})
}

// takePodLabels also takes the labels of deployment tools, as policies may select by them and no tool prunes pods.
func takePodLabels(f field) labels.Set {
	kept := labels.Set{}
	for _, key := range f.keys() {
		switch entry := f.child(key); {
		case isCredential(key, entry.text()):
			entry.omit(withheldReason)
		case !entry.isHandled():
			kept[key] = take[string](entry)
		}
	}
	return kept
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
