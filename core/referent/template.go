package referent

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// lendTemplate replaces the container's StackSet by a copy that has the workload's template and replicas.
// The Service, which may be nil, gives the Stacks' own their ports.
func lendTemplate(c *model.Container, described *workload.Description, service *corev1.Service) {
	r, set := c.Referent, *c.StackSet
	template := v1.StackTemplate{Spec: v1.StackTemplateSpec{Application: described.Application, Version: r.Latest}}
	template.Metadata.Annotations = map[string]string{
		v1.AnnotationWorkload:        model.WorkloadText(r.Key),
		v1.AnnotationWorkloadSelects: selectingLabels(r, service),
		v1.AnnotationRevisionDigest:  r.Digest,
	}
	if missing := missingStack(c); missing != "" && missing != r.Latest {
		// The pods that run need their Stack back first. Their template is not known, and only the ports matter.
		template.Spec.Version = missing
		delete(template.Metadata.Annotations, v1.AnnotationRevisionDigest)
	}
	if service != nil {
		ports := slices.Clone(service.Spec.Ports)
		for i := range ports {
			ports[i].NodePort = 0
		}
		template.Spec.Service = &v1.Service{Ports: ports}
	}

	set.Spec.StackTemplate, set.Spec.Replicas = template, &r.Replicas
	set.Spec.Release = cmp.Or(set.Spec.Release, &v1.Release{})
	// The release is not over until the old pods are gone, so they are kept for a way back only on request.
	set.Spec.StackLifecycle.ScaledownTTLSeconds = cmp.Or(set.Spec.StackLifecycle.ScaledownTTLSeconds, new(int64))
	c.StackSet = &set
}

// selectingLabels lists the labels by which the workload or its Service, which may be nil, would take an arm's pods.
func selectingLabels(r *model.Referent, service *corev1.Service) string {
	keys := slices.Collect(maps.Keys(r.Selector))
	if service != nil {
		for key := range service.Spec.Selector {
			if key != model.LabelRevision {
				keys = append(keys, key)
			}
		}
	}
	slices.Sort(keys)
	return strings.Join(slices.Compact(keys), ",")
}

// missingStack returns a revision that the workload runs as its own and that has no Stack, if there is one.
func missingStack(c *model.Container) string {
	for _, version := range [...]string{c.Referent.Stable, c.Referent.Successor} {
		if version != "" && c.FindRevision(version) == model.NoStack {
			return version
		}
	}
	return ""
}
