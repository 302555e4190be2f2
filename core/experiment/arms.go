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

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Arm returns the position of the lasting Stack that runs one arm of an experiment.
func Arm(c *model.Container, e *model.Experiment, arm *v1.ArmStatus) (int, bool) {
	at, exists := c.StackIndex(arm.Stack)
	return at, exists && c.Stacks[at].ArmOf == e.UID && e.UID != "" && !c.Stacks[at].Leaving()
}

func (v *view) position(arm *v1.ArmStatus) (int, bool) { return Arm(v.Container, v.Experiment, arm) }

// avoidCollisions gives another name to each arm that is yet to be made and whose name is taken.
func (v *view) avoidCollisions() {
	for i := range v.status.Arms {
		for arm := &v.status.Arms[i]; v.taken(arm.Stack); {
			arm.Collisions++
			arm.Stack = model.ArmName(v.Name, arm.Name, arm.Collisions)
		}
	}
}

func (v *view) taken(name string) bool {
	if at, exists := v.Container.StackIndex(name); exists {
		return v.Container.Stacks[at].ArmOf != v.UID
	}
	return slices.ContainsFunc(v.Container.Others, func(other model.Object) bool { return other.GetName() == name })
}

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
	stack := &v1.Stack{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: v.Namespace, Name: arm.Stack, OwnerReferences: []metav1.OwnerReference{model.Reference(v.StackExperiment)},
			Labels:      change.Overlay(source.Labels, map[string]string{v1.LabelStackVersion: arm.Stack}),
			Annotations: Inherit(v.StackExperiment, map[string]string{v1.AnnotationArm: arm.Name}),
		},
		Spec: v1.StackSpec{Application: *source.Spec.Application.DeepCopy()},
	}
	application := &stack.Spec.Application
	application.Replicas, application.MinReadySeconds = new(max(spec.Replicas, 1)), ptr.Deref(spec.MinReadySeconds, application.MinReadySeconds)
	application.Autoscaler, application.ConfigurationResources = nil, nil
	for _, template := range workload.Templates(application) {
		template.Labels, template.Annotations = change.Overlay(template.Labels, spec.Labels), change.Overlay(template.Annotations, spec.Annotations)
		maps.DeleteFunc(template.Labels, func(key, _ string) bool { return key == v1.LabelStackVersion })
	}
	if v.charge.Weights[arm.Name] > 0 {
		if stack.Spec.Routing = source.Spec.Routing; !router.Routed(&stack.Spec.Routing) {
			stack.Spec.Routing = v.Container.StackSet.Spec.Routing
		}
	}
	return &model.Stack{Stack: stack, ArmOf: cmp.Or(v.UID, "unmade")}, nil
}

// source returns the Stack that an arm copies, or one that stands for its own pod template.
func (v *view) source(spec *v1.ExperimentArm) (*v1.Stack, error) {
	c := v.Container
	if (spec.StackName == "") == (spec.PodTemplate == nil) {
		return nil, errors.New("stackName and podTemplate exclude each other, and one is needed: set exactly one")
	}
	if spec.PodTemplate == nil {
		if s := c.NamedStack(spec.StackName); s != nil {
			return s.Stack, nil
		}
		return nil, fmt.Errorf("stackName is %q, but no StackSet here has such a Stack: correct it", spec.StackName)
	}
	if len(spec.PodTemplate.Spec.Containers) == 0 {
		return nil, errors.New("podTemplate.spec.containers is empty: add one")
	}
	source := &v1.Stack{Spec: v1.StackSpec{Application: v1.Application{PodTemplate: *spec.PodTemplate}}}
	source.Labels = change.Overlay(v.Labels, map[string]string{v1.LabelStackSet: c.StackSet.Name})
	if c.Standalone() {
		source.Labels[v1.LabelStackSet] = model.Fit(v.Name, validation.LabelValueMaxLength)
	} else if v.charge.Weights[spec.Name] > 0 {
		source.Spec.Service = model.Frozen(c.StackSet).Service // The routes' backend port may be one of these.
	}
	return source, nil
}

func checkMetadata(arm *v1.Arm) error {
	problems := append(metavalidation.ValidateLabels(arm.Labels, field.NewPath("labels")), apivalidation.ValidateAnnotations(arm.Annotations, field.NewPath("annotations"))...)
	if len(problems) == 0 {
		return nil
	}
	return slices.MinFunc(problems, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
}

// Inherit adds to some annotations the one that gives an owner to a controller.
func Inherit(owner metav1.Object, annotations map[string]string) map[string]string {
	if id, has := owner.GetAnnotations()[v1.AnnotationController]; has {
		annotations[v1.AnnotationController] = id
	}
	return annotations
}

// unready says why the arms cannot be judged yet. It is empty if they can.
func (v *view) unready() string {
	if twice := v.claimedTwice(); twice != "" {
		return twice
	}
	for i := range v.status.Arms {
		arm := &v.status.Arms[i]
		at, exists := v.position(arm)
		if !exists {
			return "arm " + arm.Name + " has no Stack yet"
		}
		if why := v.Unready(at); why != "" {
			return "arm " + arm.Name + " is not ready: " + why
		}
		if weight := v.charge.Weights[arm.Name]; weight > 0 && (v.Table.Shares[at].Weight != weight || v.Table.InTransit()) {
			return "the routes do not carry the weight of arm " + arm.Name + " yet"
		}
	}
	return ""
}

func (v *view) claimedTwice() string {
	for _, arm := range v.status.Arms {
		for _, at := range v.Container.Arms(v.Experiment, arm.Name) {
			if s := &v.Container.Stacks[at]; s.Name != arm.Stack && !s.Leaving() {
				return fmt.Sprintf("Stacks %s and %s both claim to be arm %s: delete %s", arm.Stack, s.Name, arm.Name, s.Name)
			}
		}
	}
	return ""
}

func (v *view) createArms() {
	for i := range v.status.Arms {
		arm := &v.status.Arms[i]
		if _, exists := v.Container.StackIndex(arm.Stack); exists {
			continue
		}
		if s, err := v.render(arm); err != nil {
			v.Stall(v.StackExperiment, v1.ReasonInvalidSpec, EventStalled, "spec.%v", err)
		} else {
			v.Add(change.Write{Verb: change.Create, Want: s.Stack, Subject: v.StackExperiment, Topic: change.TopicArm}, change.Step{})
		}
	}
}
