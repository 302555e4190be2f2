package template

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/config"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// PlanCreation plans the Stack that the template describes, if it is due.
func PlanCreation(scope *change.Scope) change.Set {
	b := scope.Builder()
	c, set := scope.Container, scope.Container.StackSet
	if err := builtin.Routers().Validate(&set.Spec.Routing); err != nil {
		b.Stall(set, v1.ReasonInvalidSpec, change.EventFailedManageStackSet, "%v", err)
		return b.Set
	}
	if _, exists := c.StackIndex(c.CurrentStack); exists || !isDue(c) {
		return b.Set
	}
	if other := c.Others.Get(model.KindStack, c.CurrentStack); model.LeftByNamesake(other, set) {
		b.AwaitCollection(set, model.KeyOf(other))
		return b.Set
	}
	if reason, err := checkNewStack(c); err != nil {
		b.Stall(set, reason, change.TopicNewStack.Failure(), "cannot create Stack %s: %v", c.CurrentStack, err)
		return b.Set
	}
	b.Add(change.Write{Verb: change.Create, Want: newStack(c), Subject: set, Topic: change.TopicNewStack}, change.Task{})
	return b.Set
}

// isDue reports whether the template's Stack is to be made if it is missing. One that was made
// once and then deleted stays deleted, unless a referenced workload goes on running its pods.
func isDue(c *model.Container) bool {
	version, r := c.CurrentVersion(), c.Referent
	if r != nil && (r.Unobserved || version == r.Stable || version == r.Successor) {
		return !r.Unobserved
	}
	return c.StackSet.Status.ObservedStackVersion != version
}

// newVersionBy names what a user changes to get a new Stack.
func newVersionBy(c *model.Container) string {
	if c.Referent != nil {
		return "the pod template of " + c.Referent.String()
	}
	return versionField
}

const versionField = "spec.stackTemplate.spec.version"

// forwardsByTemplate is the value of v1.AnnotationForward on a Stack that has it from its StackSet.
const forwardsByTemplate = "fwd"

// checkNewStack returns the first objection to the new Stack, with the reason that its condition gets.
func checkNewStack(c *model.Container) (v1.Reason, error) {
	checks := []struct {
		reason v1.Reason
		check  func(*model.Container) error
	}{
		{v1.ReasonNameTaken, versionIsDistinct},
		{v1.ReasonInvalidSpec, nameFitsAService},
		{v1.ReasonInvalidSpec, nameFitsTheWorkload},
		{v1.ReasonNameTaken, nameIsFree},
		{v1.ReasonNameTaken, podNamesAreFree},
		{v1.ReasonLimitExceeded, withinLimits},
		{v1.ReasonInvalidSpec, specIsValid},
	}
	for _, named := range checks {
		if err := named.check(c); err != nil {
			return named.reason, err
		}
	}
	return "", nil
}

func nameIsFree(c *model.Container) error {
	if c.Others.Get(model.KindStack, c.CurrentStack) != nil {
		return fmt.Errorf("a Stack of that name exists and is not this StackSet's: change %s", newVersionBy(c))
	}
	if err := builtin.Routers().CheckName(c, c.CurrentStack); err != nil {
		return fmt.Errorf("%w: change %s", err, newVersionBy(c))
	}
	return nil
}

func withinLimits(c *model.Container) error {
	if len(c.Stacks) >= model.MaxStacks {
		return fmt.Errorf("a StackSet may have %d Stacks: delete some, or lower spec.stackLifecycle.limit", model.MaxStacks)
	}
	spec := &c.StackSet.Spec
	return cmp.Or(builtin.Routers().CheckLimits(&spec.Routing), model.CheckLists(&spec.StackTemplate.Spec.Application))
}

func specIsValid(c *model.Container) error {
	set, application := c.StackSet, &c.StackSet.Spec.StackTemplate.Spec.Application
	s := &model.Stack{Stack: newStack(c)}
	builtin.Workloads().Complete(s)
	if err := cmp.Or(model.CheckScale(set), checkTemplate(c, s), checkRoutes(c, s)); err != nil {
		return err
	}
	if err := config.CheckNames(c.Options, familyName(set), application.ConfigurationResources); err != nil {
		return fmt.Errorf("spec.stackTemplate.spec.%w", err)
	}
	return nil
}

func newStack(c *model.Container) *v1.Stack {
	set := c.StackSet
	annotations := change.Overlay(set.Spec.StackTemplate.Metadata.Annotations)
	annotations[v1.AnnotationTemplateHash] = HashOf(set).String()
	annotations[v1.AnnotationFrozenHash] = frozenHash(c)
	application := Application(set)
	if version := Version(set); version != c.CurrentVersion() {
		annotations[v1.AnnotationTemplateVersion] = version
		application = config.WithCopies(c, application)
	}
	if forwardsNewStacks(c) {
		annotations[v1.AnnotationForward] = forwardsByTemplate
	}
	identity := map[string]string{v1.LabelStackSet: set.Name, v1.LabelStackVersion: c.CurrentVersion()}
	labels := change.Overlay(change.Untracked(set.Labels), identity)
	// The record tells a key that the StackSet has dropped from one that somebody has added to the Stack.
	annotations[v1.AnnotationManagedKeys] = change.KeysRecord(
		slices.Sorted(maps.Keys(labels)), set.Spec.StackTemplate.Metadata.Annotations)
	return &v1.Stack{
		ObjectMeta: metav1.ObjectMeta{
			Name:            c.CurrentStack,
			Namespace:       set.Namespace,
			Labels:          labels,
			Annotations:     annotations,
			OwnerReferences: []metav1.OwnerReference{model.Reference(set)},
		},
		Spec: v1.StackSpec{Application: *application, Routing: set.Spec.Routing},
	}
}
