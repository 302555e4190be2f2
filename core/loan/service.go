package loan

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Pin is the key that narrows the selector of the user's Service to one revision.
const Pin model.FieldName = "spec.selector"

func services() model.Lendable {
	return model.Lendable{
		Kind: model.KindService,
		Fields: []model.Field{{
			// Server-side apply takes the selector for one value, and so would drop the key.
			Name: Pin, Merged: true,
			Remedy: "apply it client-side, or name it in the StackSet's spec.service, give it the annotation " +
				v1.AnnotationAdoptBy + ", and leave the selector out of the manifest once it is taken over",
			Get: model.Getter(func(live *corev1.Service) string { return live.Spec.Selector[model.LabelRevision] }),
			Set: model.Setter(func(want *corev1.Service, version string) {
				want.Spec.Selector = change.Overlay(want.Spec.Selector, map[string]string{model.LabelRevision: version})
				if version == "" {
					delete(want.Spec.Selector, model.LabelRevision)
				}
			}),
		}},
		// Any Service may be named, and it is borrowed only if it selects the workload's pods.
		Outline: func(obj model.Object, identity metav1.ObjectMeta) model.Object {
			live, is := obj.(*corev1.Service)
			if !is || len(live.Spec.Selector) == 0 {
				return nil
			}
			spec := corev1.ServiceSpec{Selector: live.Spec.Selector, Ports: live.Spec.Ports}
			return &corev1.Service{ObjectMeta: identity, Spec: spec}
		},
	}
}

// PinnedTo returns the revision that the controller has pinned a Service to, if it is so still. The Service may be nil.
func PinnedTo(service *corev1.Service) string {
	if service == nil || model.Borrower(service) == "" {
		return ""
	}
	return service.Spec.Selector[model.LabelRevision]
}

// PinsService reports whether the StackSet has a router. The Service that spec.workloadRef names then reaches one
// revision at a time. Without one that Service is the router, and reaches each revision by its number of pods.
func PinsService(set *v1.StackSet) bool {
	return model.Routed(&set.Spec.Routing) || set.Spec.Service != nil
}
