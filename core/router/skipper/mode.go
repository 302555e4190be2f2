package skipper

import (
	"time"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// mode is one of the two ways of putting weights into Skipper's objects, for one container.
type mode interface {
	// shares is what the live objects carry.
	shares() []router.Share
	// reaches reports whether the mode's objects can send traffic to a Stack.
	reaches(stack int) bool
	// pending names an object that a Stack lacks before it can gain traffic, if any.
	pending(stack int) string
	// routeName is the name of the objects through which a Stack's traffic flows.
	routeName(stack int) string
	// segment returns the part of the requests that is a Stack's, if the mode has such a thing.
	segment(stack int) (traffic.Segment, bool)
	// completeSince is since when the mode has had every object that it needs to serve alone.
	completeSince() (time.Time, bool)
	// planWeights plans the writes that put the goal into the objects. replaced is set once the other mode
	// can serve alone, or when Skipper is being left. The mode then keeps what it has up to date, and creates nothing.
	planWeights(b *change.Builder, goal router.Goal, replaced bool) change.Task
	// planRemoval plans the deletion of all the mode's objects.
	planRemoval(b *change.Builder, after change.Task)
}

// modeName is a value of the annotation that picks a mode.
type modeName string

const (
	modeSegments modeName = "true"
	modeCentral  modeName = "central"
)

func annotatedMode(set *v1.StackSet) (modeName, bool) {
	annotated := modeName(set.Annotations[v1.AnnotationTrafficSegments])
	return annotated, annotated == modeSegments || annotated == modeCentral
}

// modeOf keeps what is live unless it is told otherwise, so that a takeover converts nothing.
func modeOf(c *model.Container) modeName {
	if annotated, is := annotatedMode(c.StackSet); is {
		return annotated
	}
	if convertsAll(c) || hasSegments(c) {
		return modeSegments
	}
	if hasCentral(c) || c.Options.Flags.On(FlagSegmentsByAnnotation) {
		return modeCentral
	}
	return modeSegments
}

// convertsAll reports whether the flags want segments for every StackSet that names no mode.
func convertsAll(c *model.Container) bool {
	return c.Options.Flags.On(FlagConvertToSegments) && !c.Options.Flags.On(FlagSegmentsByAnnotation)
}

// Annotation implements router.Router.
func (Router) Annotation(c *model.Container) change.Annotation {
	if _, annotated := annotatedMode(c.StackSet); annotated || !convertsAll(c) {
		return change.Annotation{}
	}
	return change.Annotation{Key: v1.AnnotationTrafficSegments, Value: string(modeSegments)}
}

func hasCentral(c *model.Container) bool { return hasRoute(c.Owned, c.StackSet.Name) }

func hasSegments(c *model.Container) bool {
	for i := range c.Stacks {
		if hasSegment(&c.Stacks[i]) {
			return true
		}
	}
	return false
}

func hasSegment(s *model.Stack) bool { return hasRoute(s.Owned, s.Name+SegmentSuffix) }

func hasRoute(objects model.Objects, name string) bool {
	return findRoute(objects, KindIngress, name) != nil || findRoute(objects, KindRouteGroup, name) != nil
}
