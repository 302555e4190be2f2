package core

import (
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/world"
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
	specs := world.SpecPair{Stack: s.UID, StackGeneration: s.Generation, SetGeneration: p.set.Generation}
	if (specs == p.c.Memo.Alike || reflect.DeepEqual(world.Frozen(p.set), &s.Spec.Application)) &&
		change.Includes(s.Annotations, p.set.Spec.StackTemplate.Metadata.Annotations) {
		p.alike = specs
		return
	}
	template := world.Frozen(p.set)
	// The hash tells an edit of the template from a change to the Stack. Without one, only an untouched Stack can be judged.
	hash, made := world.HashTemplate(p.set), s.TemplateHash()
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

// updateStack brings a Stack's replicas and autoscaler, or all of it, in line with the template.
func (p *planner) updateStack(s *world.Stack, template *v1.Application, hash world.TemplateHash, whole bool) {
	if !whole && equality.Semantic.DeepEqual(s.Spec.Replicas, template.Replicas) && equality.Semantic.DeepEqual(s.Spec.Autoscaler, template.Autoscaler) {
		return
	}
	if whole && world.WorkloadKind(template) != world.WorkloadKind(&s.Spec.Application) {
		p.Stall(p.set, v1.ReasonInvalidSpec, change.EventFailedManageStackSet,
			"Stack %s cannot change its workload in place: change spec.stackTemplate.spec.version", s.Name)
		return
	}
	change.Edit(&p.Builder, s.Stack, change.Desired{Owner: p.set, Topic: change.TopicStack}, func(want *v1.Stack) {
		want.Spec.Replicas, want.Spec.Autoscaler = template.Replicas, template.Autoscaler
		if whole {
			want.Spec.Application = *template
			want.Annotations = change.Overlay(want.Annotations, p.set.Spec.StackTemplate.Metadata.Annotations)
		}
		change.Annotate(want, change.Annotation{Key: v1.AnnotationTemplateHash, Value: hash.String()})
	})
}
