package skipper

import (
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Obstacles implements router.Inherited. stackset-controller has no central mode.
func (Router) Obstacles(set *v1.StackSet) []router.Obstacle {
	if set.Annotations[v1.AnnotationTrafficSegments] != "central" {
		return nil
	}
	return []router.Obstacle{{
		Field:  "metadata.annotations[" + v1.AnnotationTrafficSegments + "]",
		Remedy: "set it to true, and let the conversion finish",
	}}
}
