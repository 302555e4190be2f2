package gateway

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func livePreview(s *model.Stack) *gwv1.HTTPRoute { return model.Find[*gwv1.HTTPRoute](s.Owned, s.Name) }

// PlanPreview follows the StackSet's present block, and not the one that is frozen in the Stack.
func (r *route) PlanPreview(b *change.Builder, stack int) {
	s := &r.in.Stacks[stack]
	if r.inUse() && !r.renderable() && !s.Forwards() {
		// Like the StackSet's route, it stays as it is while the block is invalid, or until another router has taken over.
		return
	}
	hostnames := r.previewHostnames(s)
	if hostnames == nil {
		removePreview(b, s)
		return
	}
	live := livePreview(s)
	spec := specOf(r.block, hostnames, []gwv1.HTTPBackendRef{r.backend(stack, 100)})
	desired := change.ForStack(s, s.Name, TopicHTTPRoute)
	desired.Labels = change.Overlay(s.Labels, r.block.Metadata.Labels)
	desired.Annotations = r.block.Metadata.Annotations
	desired.Computed = []change.Annotation{{Key: v1.AnnotationRouteHash, Value: r.blockHash}}
	desired.Due = live != nil && !equality.Semantic.DeepEqual(&spec, &live.Spec)
	change.Sync(b, live, desired, func(want *gwv1.HTTPRoute) { want.Spec = spec })
}

func (r *route) previewHostnames(s *model.Stack) []gwv1.Hostname {
	if !r.wanted() || s.Forwards() || s.IsArm() && !model.Routed(&s.Spec.Routing) {
		return nil
	}
	served := func(host string) bool {
		live := livePreview(s)
		return live != nil && slices.Contains(live.Spec.Hostnames, gwv1.Hostname(host))
	}
	var hostnames []gwv1.Hostname
	for _, host := range router.PreviewHosts(r.in.Container, s, hostsOf(r.block.Hostnames), served) {
		hostnames = append(hostnames, gwv1.Hostname(host))
	}
	return hostnames
}

func removePreview(b *change.Builder, s *model.Stack) {
	if live := livePreview(s); live != nil {
		b.Remove(live, s.Stack, TopicHTTPRoute, change.Task{})
	}
}

// leftoverPreviews is what remains of the router once the StackSet's block and its route are gone.
type leftoverPreviews struct {
	router.NoRoutes
	in *router.Input
}

func (l leftoverPreviews) PlanPreview(b *change.Builder, stack int) {
	removePreview(b, &l.in.Stacks[stack])
}
