package gateway

import (
	"k8s.io/utils/ptr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/model"
)

// MadeFor implements router.Restorable.
func (Router) MadeFor(stack string, key model.Key) bool {
	return key.Kind == KindHTTPRoute && key.Name == stack
}

// Weighted implements router.Restorable.
func (Router) Weighted(set string, route model.Object) []string {
	live, is := route.(*gwv1.HTTPRoute)
	if !is || live.Name != set {
		return nil
	}
	var services []string
	for _, backend := range weightedBackends(live) {
		if ptr.Deref(backend.Weight, 1) > 0 {
			services = append(services, string(backend.Name))
		}
	}
	return services
}
