package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestSynchronisedAnnotationFollowsTheStackSet(t *testing.T) {
	const frozen = "example.org/frozen"
	s := newScenario(t, routeGroupsFlag, "--sync-ingress-annotation="+syncedAnnotation)
	s.checker.SyncedAnnotations = []string{syncedAnnotation}
	routeAnnotations := func(ingress, group map[string]string) edit {
		return func(set *zv1.StackSet) {
			set.Spec.Ingress.Metadata.Annotations, set.Spec.RouteGroup.Metadata.Annotations = ingress, group
		}
	}
	first := map[string]string{syncedAnnotation: "first", frozen: "first"}
	a := s.deploy("app", addRouteGroup, routeAnnotations(first, first))

	a.update(routeAnnotations(map[string]string{syncedAnnotation: "second", frozen: "second"}, nil))

	s.eventually(func(t *assert.CollectT) {
		assert.Subset(t, s.ingress(t, "app-v1-traffic-segment").Annotations, map[string]string{
			syncedAnnotation: "second",
			frozen:           "first",
		})
		group := s.routeGroup(t, "app-v1-traffic-segment")
		assert.NotContains(t, group.Annotations, syncedAnnotation)
		assert.Equal(t, "first", group.Annotations[frozen])
	})
	assert.Subset(t, s.ingress(t, "app-v1").Annotations, first)
	assert.Subset(t, s.routeGroup(t, "app-v1").Annotations, first)
}
