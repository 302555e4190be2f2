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

func (p Protocol) storedPreview(s *model.Stack) model.Object { return p.find(s.Owned, s.Name) }

// PlanPreview follows the StackSet's present block, and not the one that is frozen in the Stack.
func (r *route) PlanPreview(b *change.Builder, stack int) {
	s := &r.in.Stacks[stack]
	stored := r.storedPreview(s)
	live := r.view(stored)
	takesCallers := live != nil && slices.ContainsFunc(live.Spec.ParentRefs, inMesh)
	if r.inUse() && !r.renderable() && !s.Forwards() && !takesCallers {
		// Like the StackSet's route, it stays as it is while the block is invalid, or until another router has taken over.
		return
	}
	hostnames := r.previewHostnames(s)
	if hostnames == nil {
		r.removePreview(b, s)
		return
	}
	spec := specOf(r.block, hostnames, []gwv1.HTTPBackendRef{r.backend(stack, 100)})
	// In a mesh it would take all callers, and not just those of its own host.
	spec.ParentRefs = slices.DeleteFunc(slices.Clone(spec.ParentRefs), inMesh)
	desired := change.ForStack(s, s.Name, r.topic())
	desired.Labels = change.Overlay(s.Labels, r.block.Metadata.Labels)
	desired.Annotations = r.block.Metadata.Annotations
	desired.Computed = []change.Annotation{{Key: v1.AnnotationRouteHash, Value: r.blockHash}}
	desired.Due = live != nil && !equality.Semantic.DeepEqual(&spec, &live.Spec)
	r.sync(b, stored, desired, &spec)
}

func (r *route) previewHostnames(s *model.Stack) []gwv1.Hostname {
	unrouted := s.Forwards() || s.IsArm() && !model.Routed(&s.Spec.Routing)
	if unrouted || !r.renderable() || !slices.ContainsFunc(r.block.ParentRefs, isGateway) {
		return nil
	}
	served := func(host string) bool {
		live := r.view(r.storedPreview(s))
		return live != nil && slices.Contains(live.Spec.Hostnames, gwv1.Hostname(host))
	}
	var hostnames []gwv1.Hostname
	for _, host := range router.PreviewHosts(r.in.Container, s, hostsOf(r.block.Hostnames), served) {
		if !r.leavesToHTTP(s, host) {
			hostnames = append(hostnames, gwv1.Hostname(host))
		}
	}
	return hostnames
}

// leavesToHTTP reports whether a GRPCRoute must stay off a Stack's
// host because an HTTPRoute has it. A gateway is to accept only one of the two.
func (r *route) leavesToHTTP(s *model.Stack, host string) bool {
	other := r.in.StackSet.Spec.HTTPRoute
	if r.Protocol != GRPC || other == nil || !slices.ContainsFunc(other.ParentRefs, isGateway) {
		return false
	}
	none := func(string) bool { return false }
	return slices.Contains(router.PreviewHosts(r.in.Container, s, hostsOf(other.Hostnames), none), host)
}

func (r *route) OwnHost(s *model.Stack) string {
	if hostnames := r.previewHostnames(s); hostnames != nil {
		return string(hostnames[0])
	}
	return ""
}

func (p Protocol) removePreview(b *change.Builder, s *model.Stack) {
	if stored := p.storedPreview(s); stored != nil {
		b.Remove(stored, s.Stack, p.topic(), change.Task{})
	}
}

// leftoverPreviews is what remains of the router once the StackSet's block and its route are gone.
type leftoverPreviews struct {
	router.NoRoutes
	Protocol
	in *router.Input
}

func (l leftoverPreviews) PlanPreview(b *change.Builder, stack int) {
	l.removePreview(b, &l.in.Stacks[stack])
}
