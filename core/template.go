package core

import (
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// followTemplate deals with an edit of the template that the current Stack was made from.
func (p *planner) followTemplate() {
	i, exists := p.c.StackIndex(p.c.CurrentStack)
	if !exists || p.c.Stacks[i].Unreadable != "" || p.c.Stacks[i].Leaving() {
		return
	}
	s := &p.c.Stacks[i]
	// Comparing two pod templates would be a third of a pass at rest.
	specs := model.SpecPair{Stack: s.UID, StackGeneration: s.Generation, SetGeneration: p.set.Generation}
	if (specs == p.c.Memo.Alike || reflect.DeepEqual(p.templateFor(s), &s.Spec.Application)) &&
		change.Includes(s.Annotations, p.set.Spec.StackTemplate.Metadata.Annotations) {
		p.alike = specs
		return
	}
	template := p.templateFor(s)
	// The hash tells an edit of the template from a change to the Stack. Without one, only an untouched Stack can be judged.
	hash, made := model.HashTemplate(p.set), s.TemplateHash()
	switch onChange := p.set.Spec.StackTemplate.OnChange; {
	case onChange == v1.OnChangeNewStack:
		p.updateStack(s, template, hash, false)
	case onChange == v1.OnChangeUpdate && p.set.Spec.Release == nil:
		p.updateStack(s, template, hash, hash.Content != made.Content)
	case hash == made, made.Content == "" && (s.Generation > 1 || equality.Semantic.DeepEqual(template, &s.Spec.Application)):
	default:
		p.Warn(p.set, v1.ReasonTemplateIgnored, change.EventFailedManageStackSet,
			"spec.stackTemplate was edited, but Stack %s exists and stays as it is: change spec.stackTemplate.spec.version, or set spec.stackTemplate.onChange", s.Name)
	}
}

// templateFor returns the template, with the Stack's own replicas if those are an autoscaler's.
func (p *planner) templateFor(s *model.Stack) *v1.Application {
	template := model.Frozen(p.set)
	if model.ScaledInPlace(template) && s.Spec.Replicas != nil {
		template = new(*template)
		template.Replicas = s.Spec.Replicas
	}
	return template
}

// updateStack brings a Stack's scaling, or all of it, in line with the template.
func (p *planner) updateStack(s *model.Stack, template *v1.Application, hash model.TemplateHash, whole bool) {
	rescaled := model.Rescaled(&s.Spec.Application, template)
	if !whole && equality.Semantic.DeepEqual(rescaled, &s.Spec.Application) {
		return
	}
	if whole && model.WorkloadKind(template) != model.WorkloadKind(&s.Spec.Application) {
		p.Stall(p.set, v1.ReasonInvalidSpec, change.EventFailedManageStackSet,
			"Stack %s cannot change its workload in place: change spec.stackTemplate.spec.version", s.Name)
		return
	}
	if err := workload.CheckNew(s.Name, template); whole && err != nil {
		p.Stall(p.set, v1.ReasonInvalidSpec, change.EventFailedManageStackSet, "Stack %s stays as it is: spec.stackTemplate.spec.%v", s.Name, err)
		return
	}
	change.Edit(&p.Builder, s.Stack, change.Desired{Owner: p.set, Topic: change.TopicStack}, func(want *v1.Stack) {
		if want.Spec.Application = *rescaled; whole {
			want.Spec.Application = *template
			want.Annotations = change.Overlay(want.Annotations, p.set.Spec.StackTemplate.Metadata.Annotations)
		}
		change.Annotate(want, change.Annotation{Key: v1.AnnotationTemplateHash, Value: hash.String()})
	})
}
