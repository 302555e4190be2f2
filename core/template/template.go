// Package template says which Stack a StackSet's template describes, and what that Stack is to hold.
package template

import (
	"cmp"
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Version returns the version that a StackSet's template names.
func Version(set *v1.StackSet) string { return cmp.Or(set.Spec.StackTemplate.Spec.Version, "default") }

// PlainStackName returns the name that the first Stack of the template's version gets.
func PlainStackName(set *v1.StackSet) string { return model.StackName(set.Name, Version(set)) }

// familyName returns what model.Container.Family gives for the Stacks of the template's version.
func familyName(set *v1.StackSet) string { return set.Name + "-" + Version(set) }

// Application returns the template as a Stack holds it, which is with the defaults that it must not lack.
func Application(set *v1.StackSet) *v1.Application {
	application := &set.Spec.StackTemplate.Spec.Application
	application = builtin.Workloads().Asked(application).WithDefaults(application)
	if application.Service == nil {
		return application
	}
	defaulted := *application
	defaulted.Service = application.Service.DeepCopy()
	for i := range defaulted.Service.Ports {
		port := &defaulted.Service.Ports[i]
		port.Protocol = cmp.Or(port.Protocol, corev1.ProtocolTCP)
	}
	return &defaulted
}

// Rescaled returns an application with all of another's that applies to a
// running Stack: the replicas, the autoscaler, the budget, and its workload's settings of that sort.
func Rescaled(application, from *v1.Application) *v1.Application {
	scaled := *application
	scaled.Replicas = from.Replicas
	scaled.Autoscaler = from.Autoscaler
	scaled.DisruptionBudget = from.DisruptionBudget
	builtin.Workloads().Asked(application).CopyInPlaceSettings(&scaled, from)
	return &scaled
}

func unscaled(application *v1.Application) *v1.Application {
	return Rescaled(application, &v1.Application{})
}

// Hash identifies a template. It is stored in Stacks and is part of their names,
// so the same template must give the same hash in every later version of the controller.
type Hash struct {
	// Content covers all but the version and what Rescaled copies. It starts with a letter.
	Content string
	// Scaling covers what Rescaled copies, but for the budget.
	Scaling string
}

func (h Hash) String() string { return h.Content + "." + h.Scaling }

// HashOf hashes a StackSet's template.
func HashOf(set *v1.StackSet) Hash { return hashOf(set.Spec.StackTemplate.Metadata, Application(set)) }

func hashOf(metadata v1.Metadata, application *v1.Application) Hash {
	type content struct {
		Metadata v1.Metadata     `json:"metadata"`
		Spec     *v1.Application `json:"spec"`
	}
	type scaling struct {
		Replicas   *int32          `json:"replicas"`
		Autoscaler *v1.Autoscaler  `json:"autoscaler"`
		InPlace    json.RawMessage `json:"rollingUpdate"`
	}
	inPlace := builtin.Workloads().Asked(application).InPlaceSettings(application)
	return Hash{
		Content: model.Hash(content{metadata, unscaled(application)}),
		Scaling: model.Hash(scaling{application.Replicas, application.Autoscaler, inPlace}),
	}
}

// HashIn returns the hash of the template that a Stack was made from. It is empty if the Stack has none.
func HashIn(s *model.Stack) Hash {
	content, scaling, _ := strings.Cut(s.Annotations[v1.AnnotationTemplateHash], ".")
	return Hash{content, scaling}
}
