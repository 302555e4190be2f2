package gateway

import (
	"fmt"
	"slices"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A Gateway says itself whose routes it takes, but nothing asks the owner of a Service. The routes are written with
// the controller's rights, so a StackSet must not name another namespace's Service, and claim its callers.

// inMesh reports whether a parent is a name that callers in a mesh dial. Its routes take no notice of host names.
func inMesh(ref gwv1.ParentReference) bool { return parentOf("", &ref).inMesh() }

func isGateway(ref gwv1.ParentReference) bool { return !inMesh(ref) }

func (p parent) inMesh() bool {
	return p.kind == "Service" || p.kind == "ServiceEntry" || p.kind == "ServiceImport"
}

// faultIn says why a route in a namespace must not have the parent. It is empty if it may.
func (p parent) faultIn(namespace string) string {
	switch {
	case p.kind == "Service" && p.group == gwv1.GroupName:
		return `is a Service in the Gateway API's group, which is the default and has no Services: add group: ""`
	case p.inMesh() && string(p.namespace) != namespace:
		return fmt.Sprintf("is %s, whose callers are not this StackSet's to route: name a Service in the namespace %s",
			p, namespace)
	}
	return ""
}

// checkMeshParents returns the first fault among the parents that a block would add to a live route, which may be
// nil, and the first among those that the route has already. Those stay, as taking one away would move traffic.
func (p Protocol) checkMeshParents(namespace string, block *v1.HTTPRoute, live *gwv1.HTTPRoute) (added, kept error) {
	for i := range block.ParentRefs {
		asked := parentOf(namespace, &block.ParentRefs[i])
		fault := asked.faultIn(namespace)
		if fault == "" {
			continue
		}
		err := fmt.Errorf("%s.parentRefs[%d] %s", p.field(), i, fault)
		same := func(ref gwv1.ParentReference) bool { return parentOf(namespace, &ref) == asked }
		if live == nil || !slices.ContainsFunc(live.Spec.ParentRefs, same) {
			return err, kept
		}
		if kept == nil {
			kept = err
		}
	}
	return nil, kept
}

// CheckStack implements router.Router. It refuses only a Stack that is yet to be made, as the routes
// follow the StackSet's block, and the copy in an older Stack must not keep traffic from returning to it.
func (g Router) CheckStack(c *model.Container, s *model.Stack) *change.Problem {
	p := g.Protocol
	if !p.askedBy(&s.Spec.Routing) {
		return nil
	}
	if _, exists := c.StackIndex(s.Name); exists {
		return nil
	}
	live := p.view(p.find(c.Owned, c.StackSet.Name))
	if err, _ := p.checkMeshParents(c.StackSet.Namespace, p.blockOf(&s.Spec.Routing), live); err != nil {
		return &change.Problem{Reason: v1.ReasonInvalidSpec, Event: p.topic().Failure(), Message: err.Error()}
	}
	return nil
}

func (r *route) reportMeshParents(b *change.Builder) {
	if r.refusedParent != nil {
		b.Stall(r.in.StackSet, v1.ReasonInvalidSpec, r.topic().Failure(), "%v", r.refusedParent)
	}
	if r.keptParent != nil {
		b.Warn(r.in.StackSet, v1.ReasonInvalidSpec, r.topic().Failure(),
			"%v. The %s keeps this parent, but would not be made again with it", r.keptParent, r.kind())
	}
}

// claimedHosts returns the names under which callers reach a route: its host names on
// a gateway, and in a mesh the names of its parents, where the host names count for nothing.
func claimedHosts(parents []gwv1.ParentReference, hostnames []gwv1.Hostname) []string {
	var hosts []string
	if slices.ContainsFunc(parents, isGateway) {
		hosts = hostsOrEvery(hostnames)
	}
	for _, ref := range parents {
		if inMesh(ref) && !slices.Contains(hosts, string(ref.Name)) {
			hosts = append(hosts, string(ref.Name))
		}
	}
	return hosts
}
