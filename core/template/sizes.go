package template

import (
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Two edits of sizes can be written to a Stack and still change nothing that
// serves. Once one was written no sign of it would be left, so each leaves one.

// holdBackReplicas keeps new replicas from a running Stack whose autoscaler would override them.
// The difference from the template then stays, and the warning with it.
func (e *edit) holdBackReplicas() {
	if !e.replicasEdited() || !e.autoscalerOverrides() {
		return
	}
	e.Warn(e.set, v1.ReasonTemplateIgnored, change.EventFailedManageStackSet,
		"an edit of spec.stackTemplate.spec.replicas has no effect, as the autoscaler sizes Stack %s: "+
			"undo it, and change spec.stackTemplate.spec.autoscaler.minReplicas or maxReplicas", e.stack.Name)
	e.wanted = new(*e.wanted)
	e.wanted.Replicas = e.stack.Spec.Replicas
	e.hash.Scaling = hashOf(v1.Metadata{}, e.wanted).Scaling
}

// replicasEdited reports whether the template's replicas are other than those that its Stack was given.
func (e *edit) replicasEdited() bool {
	own, made := &e.stack.Spec.Application, HashIn(e.stack).Scaling
	switch {
	case e.set.Spec.StackTemplate.Spec.Replicas == nil || own.Autoscaler == nil || e.wanted.Autoscaler == nil:
		return false
	case builtin.Workloads().Asked(own).Traits().ScalesStack:
		// The Stack's replicas are the autoscaler's, so the hash has to tell.
		return made != "" && made != e.hash.Scaling && change.Equal(Rescaled(own, e.wanted), own)
	case boundsOf(own).replicas == boundsOf(e.wanted).replicas:
		return false
	case made == "":
		return e.stack.Generation <= 1
	}
	return made == hashOf(v1.Metadata{}, own).Scaling
}

// autoscalerOverrides is false if the template's replicas stop or start the Stack, or if it has or gets that size.
func (e *edit) autoscalerOverrides() bool {
	asked, own := *e.set.Spec.StackTemplate.Spec.Replicas, &e.stack.Spec.Application
	size := builtin.Workloads().For(e.stack).Observe(e.stack).Size
	least := boundsOf(e.wanted).least
	followsMinimum := least != boundsOf(own).least && asked <= least
	return asked > 0 && ptr.Deref(own.Replicas, 1) > 0 && size > 0 && size != asked && !followsMinimum
}

func resizedAlone(s *model.Stack) bool {
	_, marked := s.Annotations[v1.AnnotationResizedAlone]
	return marked
}

// differingSize names the field in which two applications are sized differently, if any.
func differingSize(a, b *v1.Application) string {
	switch {
	case !change.Equal(a.Autoscaler, b.Autoscaler):
		return "autoscaler"
	case a.Autoscaler == nil && boundsOf(a) != boundsOf(b):
		return "replicas"
	}
	return ""
}

// markedIfAlone returns the annotations for a write of the wanted sizes, with a mark if a serving Stack keeps others.
// Without the mark, that could not be told from a version that was simply made with other sizes.
func (e *edit) markedIfAlone(annotations map[string]string) map[string]string {
	if differingSize(&e.stack.Spec.Application, e.wanted) == "" || !e.warnOfOtherSizes() {
		return annotations
	}
	return change.Overlay(annotations, map[string]string{v1.AnnotationResizedAlone: "true"})
}

// followResize keeps the warning of a marked Stack up, and takes the mark off once nothing serves with other sizes.
func (e *edit) followResize() {
	if !resizedAlone(e.stack) || e.warnOfOtherSizes() || len(e.Writes) > 0 {
		return
	}
	intent := change.Intent{Owner: e.set, Topic: change.TopicStack, Handling: change.Handling{Quiet: true}}
	change.Edit(e.Builder, e.stack.Stack, intent, func(want *v1.Stack) {
		change.Annotate(want, change.Annotation{Key: v1.AnnotationResizedAlone, Absent: true})
	})
}

// warnOfOtherSizes warns if a Stack that has traffic, and is to keep some, lacks the wanted sizes. It reports whether.
func (e *edit) warnOfOtherSizes() bool {
	c := e.Container
	for i, weight := range router.Reported(c) {
		s := &c.Stacks[i]
		if weight == 0 || s == e.stack || !s.IsVersion() || history.Failed(history.Of(e.set.Status.Release, s)) {
			continue
		}
		if field := differingSize(&s.Spec.Application, e.wanted); field != "" {
			e.Warn(e.set, v1.ReasonTemplateIgnored, change.EventFailedManageStackSet,
				"an edit of spec.stackTemplate.spec.%[1]s reaches Stack %[2]s but not %[3]s, which has traffic: "+
					"finish the switch to %[2]s, or set spec.%[1]s of %[3]s too", field, e.stack.Name, s.Name)
			return true
		}
	}
	return false
}
