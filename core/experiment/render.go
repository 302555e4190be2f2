package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/apirules"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/template"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// render returns an arm's Stack. Its version is its own, so no other Stack's Service or autoscaler selects its pods.
func (v *view) render(arm *v1.ArmStatus) (*model.Stack, error) {
	at := slices.IndexFunc(v.Spec.Arms, func(spec v1.ExperimentArm) bool { return spec.Name == arm.Name })
	if at < 0 {
		return nil, fmt.Errorf("arms has lost %q before it was made: put it back, or terminate the experiment", arm.Name)
	}
	spec := &v.Spec.Arms[at]
	source, err := v.source(spec)
	if err == nil {
		err = checkMetadata(&spec.Arm)
	}
	if err != nil {
		return nil, fmt.Errorf("arms[%d].%w", at, err)
	}
	labels := change.Overlay(change.Untracked(source.Labels), map[string]string{v1.LabelStackVersion: arm.Stack})
	stack := &v1.Stack{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       v.Namespace,
			Name:            arm.Stack,
			OwnerReferences: []metav1.OwnerReference{model.Reference(v.StackExperiment)},
			Labels:          labels,
			Annotations:     WithController(v.StackExperiment, map[string]string{v1.AnnotationArm: arm.Name}),
		},
		Spec: v1.StackSpec{Application: *armApplication(&source.Spec.Application, spec)},
	}
	if v.role.Weights[arm.Name] > 0 {
		stack.Spec.Routing = cmp.Or(source.Spec.Routing, v.o.StackSet.Spec.Routing)
	}
	s := &model.Stack{Stack: stack, ArmOf: cmp.Or(v.UID, "unmade")}
	builtin.Workloads().Complete(s)
	return s, nil
}

// armApplication has a fixed size, and borrows the configuration of the Stack that it copies.
func armApplication(source *v1.Application, spec *v1.ExperimentArm) *v1.Application {
	application := source.DeepCopy()
	application.Replicas = new(max(spec.Replicas, 1))
	application.MinReadySeconds = ptr.Deref(spec.MinReadySeconds, application.MinReadySeconds)
	application.Autoscaler, application.DisruptionBudget = nil, nil
	application.ConfigurationResources = nil
	for _, pods := range builtin.Workloads().Templates(application) {
		pods.Labels = change.Overlay(pods.Labels, spec.Labels)
		pods.Annotations = change.Overlay(pods.Annotations, spec.Annotations)
		delete(pods.Labels, v1.LabelStackVersion)
	}
	return application
}

// source returns the Stack that an arm copies, or one that stands for its own pod template.
func (v *view) source(spec *v1.ExperimentArm) (*v1.Stack, error) {
	if (spec.StackName == "") == (spec.PodTemplate == nil) {
		return nil, errors.New("stackName and podTemplate exclude each other, and one is needed: set exactly one")
	}
	if spec.PodTemplate == nil {
		if s := v.namedStack(spec.StackName); s != nil {
			source := *s.Stack
			source.Spec.Routing = *s.OwnRouting()
			return &source, isolateRevision(&source)
		}
		return nil, noSuchStack("stackName", spec.StackName)
	}
	if err := apirules.ReplicatedPodTemplate("podTemplate", spec.PodTemplate); err != nil {
		return nil, err
	}
	source := &v1.Stack{Spec: v1.StackSpec{Application: v1.Application{PodTemplate: *spec.PodTemplate}}}
	source.Labels = change.Overlay(v.Labels, map[string]string{v1.LabelStackSet: v.o.StackSet.Name})
	if v.o.Standalone() {
		source.Labels[v1.LabelStackSet] = model.Fit(v.Name, validation.LabelValueMaxLength)
	} else if v.role.Weights[spec.Name] > 0 {
		// The routes' backend port may be one of this Service's.
		source.Spec.Service = template.Application(v.o.StackSet).Service
	}
	return source, nil
}

// isolateRevision takes the labels off a shallow copy of a revision's Stack by which the user's
// workload, Service and autoscaler would take an arm's pods for their own. It leaves any other Stack as it is.
func isolateRevision(source *v1.Stack) error {
	if !model.Annotated(source, v1.AnnotationWorkload) {
		return nil
	}
	if !model.Annotated(source, v1.AnnotationRevisionDigest) {
		return fmt.Errorf("stackName is %q, whose pod template is not known: give the arm a podTemplate", source.Name)
	}
	source.Labels, source.Spec.PodTemplate.Labels = maps.Clone(source.Labels), maps.Clone(source.Spec.PodTemplate.Labels)
	for key := range strings.SplitSeq(source.Annotations[v1.AnnotationWorkloadSelects], ",") {
		if key != v1.LabelStackSet {
			delete(source.Labels, key)
		}
		delete(source.Spec.PodTemplate.Labels, key)
	}
	return nil
}

// checkMetadata returns the least of several errors, so that the message does not depend on the order of a map.
func checkMetadata(arm *v1.Arm) error {
	problems := slices.Concat(
		metavalidation.ValidateLabels(arm.Labels, field.NewPath("labels")),
		apivalidation.ValidateAnnotations(arm.Annotations, field.NewPath("annotations")),
	)
	if len(problems) == 0 {
		return nil
	}
	return slices.MinFunc(problems, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
}
