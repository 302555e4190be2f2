package gateway

import (
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/model"
)

// MadeFor implements router.Restorable.
func (g Router) MadeFor(stack string, key model.Key) bool {
	return key.Kind == g.Protocol.kind() && key.Name == stack
}

// Weighted implements router.Restorable.
func (g Router) Weighted(set string, route model.Object) []string {
	live := g.Protocol.view(route)
	if live == nil || live.Name != set {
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
