// Package gateway has the routers for spec.httpRoute and spec.grpcRoute, which route through the Gateway API.
//
// One route serves the whole StackSet, so one write moves all weights. But the gateways have
// the last word: until each has acknowledged a generation, it may still follow an earlier one.
package gateway

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Router implements router.Router for one protocol.
type Router struct {
	router.Defaults
	Protocol Protocol
}

// Feature implements router.Router.
func (g Router) Feature() model.Feature {
	p := g.Protocol
	flag := choose(p, FlagHTTPRoutes, FlagGRPCRoutes)
	return model.Feature{
		Kinds: []model.KindInfo{{
			Kind: p.kind(), Version: schema.GroupVersion(gwv1.GroupVersion), Plural: choose(p, "httproutes", "grpcroutes"),
			Encoding: model.JSON, New: p.newRoute,
			Writes: model.AllWrites(), Flag: flag, OftenAbsent: true, NamedAfterStack: true,
			Hosts: p.servedHosts, Matches: p.matchesOn, Outline: outline,
		}},
		Flags: []model.Flag{{
			Name: flag, Default: "true",
			Help: "Read and write the Gateway API's " + string(p.kind()) + "s, if their CRD is installed.",
		}},
	}
}

// Traits implements router.Router.
func (g Router) Traits() router.Traits {
	const remedy = "the StackSet an httpRoute (a forwarding Stack needs segments, and no httpRoute)"
	return router.Traits{Noun: string(g.Protocol.kind()), Remedy: choose(g.Protocol, remedy, "")}
}

// Fields implements router.Router.
func (g Router) Fields() []string { return []string{g.Protocol.field()} }

// Port implements router.Router.
func (g Router) Port(routing *v1.Routing) (intstr.IntOrString, bool) {
	switch {
	case !g.Protocol.askedBy(routing):
		return intstr.IntOrString{}, false
	case g.Protocol == GRPC:
		return intstr.FromInt32(routing.GRPCRoute.BackendPort), true
	}
	return intstr.FromInt32(routing.HTTPRoute.BackendPort), true
}

// Validate implements router.Router.
func (g Router) Validate(routing *v1.Routing) error {
	return g.Protocol.checkBlock(g.Protocol.blockOf(routing))
}

func (p Protocol) checkBlock(block *v1.HTTPRoute) error {
	reachesStack := func(rule v1.HTTPRouteRule) bool { return !redirects(rule.Filters) }
	switch {
	case block == nil:
		return nil
	case len(block.ParentRefs) == 0:
		return fmt.Errorf("%s.parentRefs is empty, so no gateway would serve the route: name one", p.field())
	case block.BackendPort < 1 || block.BackendPort > math.MaxUint16:
		return fmt.Errorf("%s.backendPort is %d: use the number of a port of the Stack's Service",
			p.field(), block.BackendPort)
	case len(block.Rules) > 0 && !slices.ContainsFunc(block.Rules, reachesStack):
		return errors.New("spec.httpRoute.rules all redirect, so no request would reach a Stack: " +
			"add a rule without RequestRedirect")
	}
	reserved := [...]string{
		v1.AnnotationAcknowledged, v1.AnnotationAcknowledgeAfter, v1.AnnotationAwaited, v1.AnnotationEarlierBackends,
	}
	for _, key := range reserved {
		if _, set := block.Metadata.Annotations[key]; set {
			return fmt.Errorf("%s.metadata.annotations has %s, which is the controller's: remove it", p.field(), key)
		}
	}
	return nil
}

// StackSetNames implements router.Router.
func (g Router) StackSetNames(set *v1.StackSet, wanted model.Wanted) {
	if g.Protocol.askedBy(&set.Spec.Routing) {
		wanted.Want(g.Protocol.kind(), set.Name)
	}
}

// StackNames implements router.Router. A Stack's preview follows the StackSet's present block, and not its own.
func (g Router) StackNames(set *v1.StackSet, stack string, _ *v1.Routing, wanted model.Wanted) {
	if g.Protocol.askedBy(&set.Spec.Routing) {
		wanted.Want(g.Protocol.kind(), stack)
	}
}

// Hosts implements router.Router.
func (g Router) Hosts(obj model.Object) []string {
	if route := g.Protocol.view(obj); route != nil {
		return hostsOf(route.Spec.Hostnames)
	}
	return nil
}

func hostsOf(hostnames []gwv1.Hostname) []string {
	var hosts []string
	for _, hostname := range hostnames {
		hosts = append(hosts, string(hostname))
	}
	return hosts
}

// CarriesWeights implements router.Router.
func (g Router) CarriesWeights(c *model.Container, key model.Key) bool {
	return key.Kind == g.Protocol.kind() && key.Name == c.StackSet.Name
}

// Hidden implements router.Router.
func (g Router) Hidden(c *model.Container) string {
	if kind := g.Protocol.kind(); g.Protocol.askedBy(&c.StackSet.Spec.Routing) && c.Outages[kind].HidesObjects() {
		return string(kind) + "s cannot be read"
	}
	return ""
}

// Read implements router.Router.
func (g Router) Read(in *router.Input, role router.Role) router.Routes {
	p := g.Protocol
	stored := p.find(in.Owned, in.StackSet.Name)
	switch {
	case stored != nil || !role.Leaving:
		return p.readRoute(in, stored, role.Assumed)
	case slices.ContainsFunc(in.Stacks, func(s model.Stack) bool { return p.storedPreview(&s) != nil }):
		return leftoverPreviews{Protocol: p, in: in}
	}
	return nil
}
