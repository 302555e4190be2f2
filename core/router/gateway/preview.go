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
	live := livePreview(s)
	takesCallers := live != nil && slices.ContainsFunc(live.Spec.ParentRefs, inMesh)
	if r.inUse() && !r.renderable() && !s.Forwards() && !takesCallers {
		// Like the StackSet's route, it stays as it is while the block is invalid, or until another router has taken over.
		return
	}
	hostnames := r.previewHostnames(s)
	if hostnames == nil {
		removePreview(b, s)
		return
	}
	spec := specOf(r.block, hostnames, []gwv1.HTTPBackendRef{r.backend(stack, 100)})
	spec.ParentRefs = slices.DeleteFunc(slices.Clone(spec.ParentRefs), inMesh)
	desired := change.ForStack(s, s.Name, TopicHTTPRoute)
	desired.Labels = change.Overlay(s.Labels, r.block.Metadata.Labels)
	desired.Annotations = r.block.Metadata.Annotations
	desired.Computed = []change.Annotation{{Key: v1.AnnotationRouteHash, Value: r.blockHash}}
	desired.Due = live != nil && !equality.Semantic.DeepEqual(&spec, &live.Spec)
	change.Sync(b, live, desired, func(want *gwv1.HTTPRoute) { want.Spec = spec })
}

// inMesh reports whether a preview must stay off a parent, where it would take all callers and not just its own host's.
func inMesh(ref gwv1.ParentReference) bool { return parentOf("", &ref).inMesh() }

func isGateway(ref gwv1.ParentReference) bool { return !inMesh(ref) }

func (r *route) previewHostnames(s *model.Stack) []gwv1.Hostname {
	unrouted := s.Forwards() || s.IsArm() && !model.Routed(&s.Spec.Routing)
	if unrouted || !r.renderable() || !slices.ContainsFunc(r.block.ParentRefs, isGateway) {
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

func (r *route) OwnHost(s *model.Stack) string {
	if hostnames := r.previewHostnames(s); hostnames != nil {
		return string(hostnames[0])
	}
	return ""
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
