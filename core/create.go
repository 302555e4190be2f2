package core

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/config"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// createStack plans the Stack that the template describes, if it is due, and reports whether it did.
func (p *planner) createStack() bool {
	name := p.c.CurrentStack
	invalid := router.Validate(&p.set.Spec.Routing)
	if invalid != nil {
		p.Stall(p.set, v1.ReasonInvalidSpec, change.EventFailedManageStackSet, "%v", invalid)
	}
	// A Stack that was made once and then deleted stays deleted.
	if _, exists := p.c.StackIndex(name); exists || invalid != nil || p.set.Status.ObservedStackVersion == p.c.CurrentVersion() {
		return false
	}
	if reason, err := p.checkNewStack(name); err != nil {
		p.Stall(p.set, reason, change.TopicNewStack.Failure(), "cannot create Stack %s: %v", name, err)
		return false
	}
	write := change.Write{Verb: change.Create, Want: p.newStack(name), Subject: p.set, Topic: change.TopicNewStack}
	return !p.Add(write, change.Step{}).Blocked
}

func (p *planner) checkNewStack(name string) (v1.Reason, error) {
	const version = "spec.stackTemplate.spec.version"
	_, ownsSegment := p.c.StackIndex(name + model.SegmentSuffix)
	_, isSegment := p.c.StackIndex(strings.TrimSuffix(name, model.SegmentSuffix))
	switch {
	case len(name) > validation.DNS1123LabelMaxLength:
		return v1.ReasonInvalidSpec, fmt.Errorf("the name has %d characters and a Service's may have %d: shorten %s or the StackSet's name",
			len(name), validation.DNS1123LabelMaxLength, version)
	case strings.Contains(name, "."):
		return v1.ReasonInvalidSpec, fmt.Errorf("a Service's name may have no dot: use dashes in %s and in the StackSet's name", version)
	case p.c.Others.Get(model.KindStack, name) != nil:
		return v1.ReasonNameTaken, fmt.Errorf("a Stack of that name exists and is not this StackSet's: change %s", version)
	case ownsSegment || isSegment:
		return v1.ReasonNameTaken, fmt.Errorf("its routes would have the name of another Stack's: change %s", version)
	case len(p.c.Stacks) >= MaxStacks:
		return v1.ReasonLimitExceeded, fmt.Errorf("a StackSet may have %d Stacks: delete some, or lower spec.stackLifecycle.limit", MaxStacks)
	}
	application := &p.set.Spec.StackTemplate.Spec.Application
	if err := checkLimits(application, &p.set.Spec.Routing); err != nil {
		return v1.ReasonLimitExceeded, err
	}
	if err := workload.CheckNew(name, application); err != nil {
		return v1.ReasonInvalidSpec, fmt.Errorf("spec.stackTemplate.spec.%w", err)
	}
	if err := router.CheckPredicates(&p.set.Spec.Routing); err != nil {
		return v1.ReasonInvalidSpec, err
	}
	if err := config.CheckNames(p.c.Options, model.PlainStackName(p.set), application.ConfigurationResources); err != nil {
		return v1.ReasonInvalidSpec, fmt.Errorf("spec.stackTemplate.spec.%w", err)
	}
	return "", nil
}

func (p *planner) newStack(name string) *v1.Stack {
	application := model.Frozen(p.set)
	annotations := change.Overlay(p.set.Spec.StackTemplate.Metadata.Annotations)
	annotations[v1.AnnotationTemplateHash] = model.HashTemplate(p.set).String()
	if version := model.TemplateVersion(p.set); version != p.c.CurrentVersion() {
		annotations[v1.AnnotationTemplateVersion] = version
	}
	if _, forwards := p.set.Annotations[v1.AnnotationForward]; forwards && p.c.Options.Forwarding {
		annotations[v1.AnnotationForward] = "fwd"
	}
	return &v1.Stack{
		ObjectMeta: metav1.ObjectMeta{
			Name:            name,
			Namespace:       p.set.Namespace,
			Labels:          change.Overlay(p.set.Labels, map[string]string{v1.LabelStackSet: p.set.Name, v1.LabelStackVersion: p.c.CurrentVersion()}),
			Annotations:     annotations,
			OwnerReferences: []metav1.OwnerReference{model.Reference(p.set)},
		},
		Spec: v1.StackSpec{Application: *application, Routing: p.set.Spec.Routing},
	}
}
