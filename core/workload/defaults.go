package workload

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/apirules"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Defaults implements the optional methods of Workload, for one that runs the Stack's pod template as it is.
type Defaults struct{}

// Validate implements Workload.
func (Defaults) Validate(string, *v1.Application) error { return nil }

// CheckNew implements Workload.
func (Defaults) CheckNew(application *v1.Application) error {
	return apirules.ReplicatedPodTemplate("podTemplate", &application.PodTemplate)
}

// WithDefaults implements Workload.
func (Defaults) WithDefaults(template *v1.Application) *v1.Application { return template }

// InPlaceSettings implements Workload.
func (Defaults) InPlaceSettings(*v1.Application) json.RawMessage { return nil }

// CopyInPlaceSettings implements Workload.
func (Defaults) CopyInPlaceSettings(_, _ *v1.Application) {}

// ServingTemplate implements Workload.
func (Defaults) ServingTemplate(application *v1.Application) *corev1.PodTemplateSpec {
	return &application.PodTemplate
}

// Fits implements Workload.
func (Defaults) Fits(*model.Stack) bool { return true }

// ServiceName implements Workload.
func (Defaults) ServiceName(stack string) string { return stack }

// SpecGeneration implements Workload.
func (Defaults) SpecGeneration(stack *v1.Stack) int64 { return stack.Generation }

// Evidence implements Workload.
func (Defaults) Evidence(*model.Stack, *model.Clock) Evidence { return Evidence{} }

// Conditions implements Workload.
func (Defaults) Conditions(*model.Stack) []metav1.Condition { return nil }
