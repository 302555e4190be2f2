package skipper

import (
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Obstacles implements router.Inherited. stackset-controller has no central mode, and edits reach only its new Stacks.
func (Router) Obstacles(set *v1.StackSet) []router.Obstacle {
	obstacles := ingressObstacles(set.Spec.Ingress)
	if set.Annotations[v1.AnnotationTrafficSegments] == string(modeCentral) {
		obstacles = append(obstacles, router.Obstacle{
			Field:  "metadata.annotations[" + v1.AnnotationTrafficSegments + "]",
			Remedy: "set it to true, and let the conversion finish",
		})
	}
	if set.Spec.RouteEdits == v1.RouteEditsAllStacks {
		obstacles = append(obstacles, router.Obstacle{
			Field: "spec.routeEdits", Remedy: "remove it, and give each edit of the routing a new version",
		})
	}
	return obstacles
}

// StackObstacles implements router.InheritedPerStack.
func (Router) StackObstacles(stack *v1.Stack) []router.Obstacle {
	obstacles := ingressObstacles(stack.Spec.Ingress)
	if _, overlaid := stack.Annotations[v1.AnnotationOverlay]; overlaid {
		obstacles = append(obstacles, router.Obstacle{
			Field:  "metadata.annotations[" + v1.AnnotationOverlay + "]",
			Remedy: "copy its ingress and routegroup into the spec, or move the traffic to a new version and delete the Stack",
		})
	}
	return obstacles
}

func ingressObstacles(block *v1.Ingress) []router.Obstacle {
	if block == nil {
		return nil
	}
	var obstacles []router.Obstacle
	note := func(found bool, field, remedy string) {
		if found {
			obstacles = append(obstacles, router.Obstacle{Field: "spec.ingress." + field, Remedy: remedy})
		}
	}
	note(len(block.Paths) > 0, "paths", "replace it with path, or with a routegroup")
	note(block.ClassName != "", "className", "replace it with the annotation "+annotationIngressClass)
	note(len(block.TLS) > 0, "tls", "remove it, and give Skipper the certificates in another way")
	return obstacles
}
