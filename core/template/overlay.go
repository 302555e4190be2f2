package template

import (
	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// RecordOverlays stores in each Stack the routing that it has from its StackSet. Its writes come before those of the
// routes, but nothing depends on them: a record that is lost costs only an edit which the StackSet has since dropped.
func RecordOverlays(scope *change.Scope) change.Set {
	var records change.Set
	c := scope.Container
	for i := range c.Stacks {
		s := &c.Stacks[i]
		record := change.Annotation{Key: v1.AnnotationOverlay, Absent: true}
		if s.Overlay != nil && s.Overlay.Record != "" {
			record = change.Annotation{Key: v1.AnnotationOverlay, Value: s.Overlay.Record}
		}
		if s.Annotations[record.Key] != record.Value && s.Unreadable == "" && !s.Leaving() {
			b := scope.Builder()
			intent := change.Intent{Owner: c.Owner, Topic: change.TopicStack, Handling: change.Handling{Quiet: true}}
			change.Edit(b, s.Stack, intent, func(want *v1.Stack) { change.Annotate(want, record) })
			records = change.Combine(records, b.Set)
		}
	}
	return records
}
