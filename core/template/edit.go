package template

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/config"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// PlanEdit deals with an edit of the template that the current Stack was made from.
func PlanEdit(scope *change.Scope) change.Set {
	c, set := scope.Container, scope.Container.StackSet
	i, exists := c.StackIndex(c.CurrentStack)
	if !exists || c.Stacks[i].Unreadable != "" || c.Stacks[i].Leaving() || c.Referent != nil {
		return change.Set{}
	}
	s := &c.Stacks[i]
	if change.Equal(s.Spec.DisruptionBudget, set.Spec.StackTemplate.Spec.DisruptionBudget) {
		return planEdit(scope, s)
	}
	// Any other edit waits for the next pass, as it would write the same Stacks.
	budgeting := planBudgetEdit(scope, s)
	if len(budgeting.Writes) > 0 {
		return budgeting
	}
	return change.Combine(budgeting, planEdit(scope, s))
}

// planEdit is PlanEdit for all but the budget.
func planEdit(scope *change.Scope, s *model.Stack) change.Set {
	set := scope.Container.StackSet
	edited := !change.Includes(s.Annotations, set.Spec.StackTemplate.Metadata.Annotations) || mayBeEdited(set, s)
	if !edited && !resizedAlone(s) {
		return change.Set{}
	}
	e := edit{Builder: scope.Builder(), set: set, stack: s, wanted: applicationFor(set, s), hash: HashOf(set)}
	if edited {
		e.plan()
	}
	e.followResize()
	return e.Set
}

// mayBeEdited is false if the template has nothing for its Stack, as far as that can be told without hashing.
func mayBeEdited(set *v1.StackSet, s *model.Stack) bool {
	wanted, asked := applicationFor(set, s), set.Spec.StackTemplate.Spec.Replicas
	hidesReplicas := asked != nil && !ptr.Equal(asked, wanted.Replicas)
	return hidesReplicas || !reflect.DeepEqual(wanted, &s.Spec.Application) || droppedAnnotations(set, s) != nil
}

// droppedAnnotations returns the annotations that a Stack has from an earlier template, and that the present one lacks.
func droppedAnnotations(set *v1.StackSet, s *model.Stack) []string {
	var dropped []string
	for key := range s.Annotations {
		if _, kept := set.Spec.StackTemplate.Metadata.Annotations[key]; !kept && !strings.HasPrefix(key, ownPrefix) {
			if _, recorded := change.RecordedKeys(s); slices.Contains(recorded, key) {
				dropped = append(dropped, key)
			}
		}
	}
	return dropped
}

// applicationFor returns the template, with the Stack's own budget and names for its configuration, and with its own
// replicas if those are somebody else's to write: an autoscaler's, or anybody's if the template has none.
func applicationFor(set *v1.StackSet, s *model.Stack) *v1.Application {
	application := config.WithCopiesOf(s, Application(set))
	if !reflect.DeepEqual(application.DisruptionBudget, s.Spec.DisruptionBudget) {
		application = new(*application)
		application.DisruptionBudget = s.Spec.DisruptionBudget
	}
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
	e.holdBackReplicas()
	switch {
	case e.same():
	case updates && e.hash.Content != HashIn(e.stack).Content:
		e.replace()
	case e.set.Spec.Release != nil && e.onlyRaises():
		e.raise()
	case updates || onChange == v1.OnChangeNewStack:
		e.rescale()
	case e.templateChanged():
		e.Warn(e.set, v1.ReasonTemplateIgnored, change.EventFailedManageStackSet,
			"an edit of %s has no effect, as Stack %s exists and stays as it is: "+
				"change %s, or set spec.stackTemplate.onChange", e.fields(), e.stack.Name, versionField)
	}
}

// same reports whether the Stack has all that is wanted of it.
func (e *edit) same() bool {
	return reflect.DeepEqual(e.wanted, &e.stack.Spec.Application) && e.sameAnnotations()
}

func (e *edit) sameAnnotations() bool {
	return change.Includes(e.stack.Annotations, e.set.Spec.StackTemplate.Metadata.Annotations) &&
		droppedAnnotations(e.set, e.stack) == nil
}

// fields names the fields in which the template differs from its Stack, but for sizes that were set by hand.
func (e *edit) fields() string {
	own := &e.stack.Spec.Application
	if HashIn(e.stack).Scaling == e.hash.Scaling {
		own = Rescaled(own, e.wanted)
	}
	var fields []string
	if !e.sameAnnotations() {
		fields = append(fields, "spec.stackTemplate.metadata.annotations")
	}
	have, want := reflect.ValueOf(own).Elem(), reflect.ValueOf(e.wanted).Elem()
	for i := range have.NumField() {
		if !equality.Semantic.DeepEqual(have.Field(i).Interface(), want.Field(i).Interface()) {
			name, _, _ := strings.Cut(have.Type().Field(i).Tag.Get("json"), ",")
			fields = append(fields, "spec.stackTemplate.spec."+name)
		}
	}
	return cmp.Or(strings.Join(fields, ", "), "spec.stackTemplate")
}

// templateChanged tells an edit of the template from one of the Stack. Without a hash that can be done
// only for a Stack that nobody has edited. Any other is taken to have been scaled, and no more.
func (e *edit) templateChanged() bool {
	if made := HashIn(e.stack); made.Content != "" {
		return made != e.hash
	}
	own := &e.stack.Spec.Application
	if e.stack.Generation > 1 {
		own = Rescaled(own, e.wanted)
	}
	return !change.Equal(e.wanted, own) || !e.sameAnnotations()
}

// rescale applies only what a running Stack can take without new pods.
func (e *edit) rescale() {
	if rescaled := Rescaled(&e.stack.Spec.Application, e.wanted); !change.Equal(rescaled, &e.stack.Spec.Application) {
		e.write(rescaled, e.markedIfAlone(e.stack.Annotations), change.Task{})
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
	rewritten.Annotations = e.replacedAnnotations()
	rewritten.Spec.Application, rewritten.ServiceName = *e.wanted, e.stack.ServiceName
	if err := checkTemplate(e.Container, rewritten); err != nil {
		e.Stall(e.set, v1.ReasonInvalidSpec, change.EventFailedManageStackSet,
			"Stack %s stays as it is: %v", e.stack.Name, err)
		return
	}
	e.write(e.wanted, e.markedIfAlone(rewritten.Annotations), change.Task{})
}

// replacedAnnotations returns the Stack's annotations, with those of the template in the place of its earlier ones.
func (e *edit) replacedAnnotations() map[string]string {
	ofTemplate := e.set.Spec.StackTemplate.Metadata.Annotations
	annotations := change.Overlay(e.stack.Annotations, ofTemplate)
	for _, key := range droppedAnnotations(e.set, e.stack) {
		delete(annotations, key)
	}
	labels, _ := change.RecordedKeys(e.stack)
	annotations[v1.AnnotationManagedKeys] = change.KeysRecord(labels, ofTemplate)
	return annotations
}

func (e *edit) write(application *v1.Application, annotations map[string]string, after change.Task) {
	intent := change.Intent{Owner: e.set, Topic: change.TopicStack, After: after}
	change.Edit(e.Builder, e.stack.Stack, intent, func(want *v1.Stack) {
		want.Spec.Application = *application
		want.Annotations = change.Overlay(annotations)
		want.Annotations[v1.AnnotationTemplateHash] = e.hash.String()
	})
}
