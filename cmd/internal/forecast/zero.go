package forecast

import (
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/autoscaler"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// warnOfZero tells of sizes of 0. They are valid, but seldom do what their writer expects.
func (r *run) warnOfZero(m *manifest, set *v1.StackSet) {
	application := &set.Spec.StackTemplate.Spec.Application
	if model.Parked(set) {
		r.report.note("%s has spec.replicas: 0, so no version has a pod, and no step of a release passes", refOf(m.key))
	}
	if set.Spec.Replicas == nil && ptr.Deref(application.Replicas, 1) == 0 {
		r.report.note("%s has replicas: 0, so its Stack starts no pod, and requests that are routed to it fail",
			refOf(m.key))
	}
	if autoscaler.ScalesToZero(application) {
		r.report.note("%s has autoscaler.minReplicas: 0, for which the API server refuses the HPA unless it has "+
			"the feature gate HPAScaleToZero: set it to 1 otherwise", refOf(m.key))
	}
}
