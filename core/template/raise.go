package template

import (
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Under a release the Stack that the template describes is often not the one that serves: it may be paused at a small
// step, or have been aborted. Asking for more capacity cannot wait for that, so such an edit goes to all that serve.

// bounds is the sizes that an application asks for. Without an autoscaler, least and most are its replicas.
type bounds struct{ replicas, least, most int32 }

func boundsOf(application *v1.Application) bounds {
	replicas := ptr.Deref(application.Replicas, 1)
	if autoscaler := application.Autoscaler; autoscaler != nil {
		return bounds{replicas, ptr.Deref(autoscaler.MinReplicas, 1), autoscaler.MaxReplicas}
	}
	return bounds{replicas, replicas, replicas}
}

// onlyRaises reports whether the template was edited, and differs from its Stack in nothing but larger sizes.
func (e *edit) onlyRaises() bool {
	have := &e.stack.Spec.Application
	from, to := boundsOf(have), boundsOf(e.wanted)
	if from == to || to.replicas < from.replicas || to.least < from.least || to.most < from.most || !e.templateChanged() {
		return false
	}
	same := new(*have)
	same.Replicas = e.wanted.Replicas
	if have.Autoscaler != nil && e.wanted.Autoscaler != nil {
		same.Autoscaler = new(*have.Autoscaler)
		same.Autoscaler.MinReplicas, same.Autoscaler.MaxReplicas = e.wanted.Autoscaler.MinReplicas, to.most
	}
	return change.Equal(same, e.wanted) && e.sameAnnotations()
}

// raise writes the template's own Stack last, as its difference from the template is the only sign of the edit.
func (e *edit) raise() {
	to := boundsOf(e.wanted)
	others := editServing(e.Builder, e.stack, func(want *v1.Stack) { raiseTo(&want.Spec.Application, to) })
	e.write(e.wanted, e.stack.Annotations, others)
}

// editServing edits the stable Stack and each that has traffic and has not failed, other than the template's own.
func editServing(b *change.Builder, own *model.Stack, edit func(*v1.Stack)) change.Task {
	c := b.Container
	var all change.Task
	for i, weight := range router.Reported(c) {
		s := &c.Stacks[i]
		record := history.Of(c.StackSet.Status.Release, s)
		serves := weight > 0 && !history.Failed(record) || record != nil && record.Outcome == v1.OutcomeStable
		if serves && s != own && s.IsVersion() && s.Unreadable == "" {
			all = all.And(change.Edit(b, s.Stack, change.Intent{Owner: c.StackSet, Topic: change.TopicStack}, edit))
		}
	}
	return all
}

// raiseTo brings a shallow copy of an application up to some bounds, and lowers nothing. Under an
// autoscaler it leaves the replicas alone, which are only where the Stack started or are the autoscaler's.
func raiseTo(application *v1.Application, to bounds) {
	from := boundsOf(application)
	if application.Autoscaler == nil {
		if to.least > from.replicas {
			application.Replicas = new(to.least)
		}
		return
	}
	application.Autoscaler = new(*application.Autoscaler)
	application.Autoscaler.MaxReplicas = max(from.most, to.most)
	if to.least > from.least {
		application.Autoscaler.MinReplicas = new(to.least)
	}
}
