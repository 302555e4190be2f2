package cloneset

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/apirules"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// maxNameLength leaves room in the pods' label controller-revision-hash,
// which Kruise sets to the CloneSet's name, a dash and a hash of up to ten characters.
const maxNameLength = validation.LabelValueMaxLength - len("-") - 10

// CheckNew implements workload.Workload.
func (Workload) CheckNew(application *v1.Application) error {
	var claims []string
	for _, template := range ptr.Deref(application.CloneSet, v1.CloneSet{}).VolumeClaimTemplates {
		var claim metav1.PartialObjectMetadata
		if json.Unmarshal(template.Raw, &claim) == nil {
			claims = append(claims, claim.Name)
		}
	}
	return apirules.ReplicatedPodTemplate("podTemplate", &application.PodTemplate, claims...)
}
