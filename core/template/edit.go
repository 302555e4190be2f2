package template

import (
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// PlanEdit deals with an edit of the template that the current Stack was made from. If there is none, it returns
// the two specs that it found equal, for the memo: comparing pod templates would be a third of a pass at rest.
func PlanEdit(scope *change.Scope) (change.Set, model.SpecPair) {
	c, set := scope.Container, scope.Container.StackSet
	i, exists := c.StackIndex(c.CurrentStack)
	if !exists || c.Stacks[i].Unreadable != "" || c.Stacks[i].Leaving() {
		return change.Set{}, model.SpecPair{}
	}
	s := &c.Stacks[i]
	specs := model.SpecPair{Stack: s.UID, StackGeneration: s.Generation, SetGeneration: set.Generation}
	sameSpec := specs == c.Memo.SpecMatch || change.Identical(applicationFor(set, s), &s.Spec.Application)
	if sameSpec && change.Includes(s.Annotations, set.Spec.StackTemplate.Metadata.Annotations) {
		return change.Set{}, specs
	}
	e := edit{Builder: scope.Builder(), set: set, stack: s, wanted: applicationFor(set, s), hash: HashOf(set)}
	e.plan()
	return e.Set, model.SpecPair{}
}

// applicationFor returns the template, with the Stack's own replicas if those are
// somebody else's to write: an autoscaler's, or anybody's if the template has none.
func applicationFor(set *v1.StackSet, s *model.Stack) *v1.Application {
	application := Application(set)
	scalesStack := application.Autoscaler != nil && builtin.Workloads().Asked(application).Traits().ScalesStack
	if (scalesStack || set.Spec.StackTemplate.Spec.Replicas == nil) && s.Spec.Replicas != nil {
		application = new(*application)
		application.Replicas = s.Spec.Replicas
	}
	return application
}

// edit is a difference between the template and its Stack.
type edit struct {
	*change.Builder
	set    *v1.StackSet
	stack  *model.Stack
	wanted *v1.Application
	hash   Hash
}

func (e *edit) plan() {
	onChange := e.set.Spec.StackTemplate.OnChange
	updates := onChange == v1.OnChangeUpdate && e.set.Spec.Release == nil
	switch {
	case updates && e.hash.Content != HashIn(e.stack).Content:
		e.replace()
	case e.set.Spec.Release != nil && e.onlyRaises():
		e.raise()
	case updates || onChange == v1.OnChangeNewStack:
		e.rescale()
	case e.templateChanged():
		e.Warn(e.set, v1.ReasonTemplateIgnored, change.EventFailedManageStackSet,
			"spec.stackTemplate was edited, but Stack %s exists and stays as it is: "+
				"change spec.stackTemplate.spec.version, or set spec.stackTemplate.onChange", e.stack.Name)
	}
}

// templateChanged tells an edit of the template from one of the Stack.
// Without a hash that can be done only for a Stack that nobody has edited.
func (e *edit) templateChanged() bool {
	if made := HashIn(e.stack); made.Content != "" {
		return made != e.hash
	}
	return e.stack.Generation <= 1 && !change.Equal(e.wanted, &e.stack.Spec.Application)
}

// rescale applies only what a running Stack can take without new pods.
func (e *edit) rescale() {
	if rescaled := Rescaled(&e.stack.Spec.Application, e.wanted); !change.Equal(rescaled, &e.stack.Spec.Application) {
		e.write(rescaled, nil, change.Task{})
	}
}

// replace applies the whole template.
func (e *edit) replace() {
	workloads := builtin.Workloads()
	if workloads.Asked(e.wanted) != workloads.Asked(&e.stack.Spec.Application) {
		e.Stall(e.set, v1.ReasonInvalidSpec, change.EventFailedManageStackSet,
			"Stack %s cannot change its workload in place: change %s", e.stack.Name, versionField)
		return
	}
	rewritten := &model.Stack{Stack: &v1.Stack{ObjectMeta: e.stack.ObjectMeta}}
	rewritten.Annotations = change.Overlay(e.stack.Annotations, e.set.Spec.StackTemplate.Metadata.Annotations)
	rewritten.Spec.Application = *e.wanted
	if err := checkTemplate(e.Container, rewritten); err != nil {
		e.Stall(e.set, v1.ReasonInvalidSpec, change.EventFailedManageStackSet,
			"Stack %s stays as it is: %v", e.stack.Name, err)
		return
	}
	e.write(e.wanted, e.set.Spec.StackTemplate.Metadata.Annotations, change.Task{})
}

func (e *edit) write(application *v1.Application, annotations map[string]string, after change.Task) {
	intent := change.Intent{Owner: e.set, Topic: change.TopicStack, After: after}
	change.Edit(e.Builder, e.stack.Stack, intent, func(want *v1.Stack) {
		want.Spec.Application = *application
		want.Annotations = change.Overlay(want.Annotations, annotations)
		want.Annotations[v1.AnnotationTemplateHash] = e.hash.String()
	})
}
