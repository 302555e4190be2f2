package router

import (
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// mode is a value of the annotation that picks a router.
type mode string

const (
	modeSegments mode = "true"
	modeCentral  mode = "central"
)

func annotatedMode(set *v1.StackSet) (mode, bool) {
	annotated := mode(set.Annotations[v1.AnnotationTrafficSegments])
	return annotated, annotated == modeSegments || annotated == modeCentral
}

// modeOf keeps what is live unless it is told otherwise, so that a takeover converts nothing.
func modeOf(c *model.Container) mode {
	if annotated, is := annotatedMode(c.StackSet); is {
		return annotated
	}
	if _, due := ModeAnnotation(c); due || hasSegments(c) {
		return modeSegments
	}
	if hasCentral(c) || c.Options.SegmentsByAnnotation {
		return modeCentral
	}
	return modeSegments
}

// ModeAnnotation returns the value that the flags want added to a StackSet that names no mode.
func ModeAnnotation(c *model.Container) (value string, due bool) {
	_, annotated := annotatedMode(c.StackSet)
	return string(modeSegments), !annotated && c.Options.ConvertToSegments && !c.Options.SegmentsByAnnotation
}

func hasCentral(c *model.Container) bool { return hasRoute(c.Owned, c.StackSet.Name) }

func hasSegments(c *model.Container) bool {
	for i := range c.Stacks {
		if hasRoute(c.Stacks[i].Owned, c.Stacks[i].Name+model.SegmentSuffix) {
			return true
		}
	}
	return false
}

func hasRoute(objects model.Objects, name string) bool {
	return objects.Get(model.KindIngress, name) != nil || objects.Get(model.KindRouteGroup, name) != nil
}
