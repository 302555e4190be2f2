// Package gateway is the router for spec.httpRoute, which routes through the Gateway API.
//
// One HTTPRoute serves the whole StackSet, so one write moves all weights. But the gateways have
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

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// KindHTTPRoute is the kind of the router's objects.
const KindHTTPRoute model.Kind = "HTTPRoute"

// FlagHTTPRoutes turns the router on.
const FlagHTTPRoutes model.FlagName = "enable-httproute-support"

// TopicHTTPRoute is the topic of all the router's writes.
const TopicHTTPRoute change.Topic = "HTTPRoute"

// Router implements router.Router.
type Router struct{ router.Defaults }

// Feature implements router.Router.
func (Router) Feature() model.Feature {
	return model.Feature{
		Kinds: []model.KindInfo{{
			Kind: KindHTTPRoute, Version: schema.GroupVersion(gwv1.GroupVersion), Plural: "httproutes",
			Encoding: model.JSON, New: func() model.Object { return &gwv1.HTTPRoute{} },
			Writes: model.AllWrites(), Flag: FlagHTTPRoutes, OftenAbsent: true, NamedAfterStack: true,
			Hosts: servedHosts, Matches: matchesOn, Outline: outline,
		}},
		Flags: []model.Flag{{
			Name: FlagHTTPRoutes, Default: "true",
			Help: "Read and write the Gateway API's HTTPRoutes, if their CRD is installed.",
		}},
	}
}

// Traits implements router.Router.
func (Router) Traits() router.Traits {
	return router.Traits{
		Noun:   "HTTPRoute",
		Remedy: "the StackSet an httpRoute (a forwarding Stack needs segments, and no httpRoute)",
	}
}

// Fields implements router.Router.
func (Router) Fields() []string { return []string{"spec.httpRoute"} }

// Port implements router.Router.
func (Router) Port(routing *v1.Routing) (intstr.IntOrString, bool) {
	if routing.HTTPRoute == nil {
		return intstr.IntOrString{}, false
	}
	return intstr.FromInt32(routing.HTTPRoute.BackendPort), true
}

// Validate implements router.Router.
func (Router) Validate(routing *v1.Routing) error { return checkBlock(routing.HTTPRoute) }

func checkBlock(block *v1.HTTPRoute) error {
	reachesStack := func(rule v1.HTTPRouteRule) bool { return !redirects(rule.Filters) }
	switch {
	case block == nil:
		return nil
	case len(block.ParentRefs) == 0:
		return errors.New("spec.httpRoute.parentRefs is empty, so no gateway would serve the route: name one")
	case block.BackendPort < 1 || block.BackendPort > math.MaxUint16:
		return fmt.Errorf("spec.httpRoute.backendPort is %d: use the number of a port of the Stack's Service",
			block.BackendPort)
	case len(block.Rules) > 0 && !slices.ContainsFunc(block.Rules, reachesStack):
		return errors.New("spec.httpRoute.rules all redirect, so no request would reach a Stack: " +
			"add a rule without RequestRedirect")
	}
	reserved := [...]string{
		v1.AnnotationAcknowledged, v1.AnnotationAcknowledgeAfter, v1.AnnotationAwaited, v1.AnnotationEarlierBackends,
	}
	for _, key := range reserved {
		if _, set := block.Metadata.Annotations[key]; set {
			return fmt.Errorf("spec.httpRoute.metadata.annotations has %s, which is the controller's: remove it", key)
		}
	}
	return nil
}

// StackSetNames implements router.Router.
func (Router) StackSetNames(set *v1.StackSet, wanted model.Wanted) {
	if set.Spec.HTTPRoute != nil {
		wanted.Want(KindHTTPRoute, set.Name)
	}
}

// StackNames implements router.Router. A Stack's preview follows the StackSet's present block, and not its own.
func (Router) StackNames(set *v1.StackSet, stack string, _ *v1.Routing, wanted model.Wanted) {
	if set.Spec.HTTPRoute != nil {
		wanted.Want(KindHTTPRoute, stack)
	}
}

// Hosts implements router.Router.
func (Router) Hosts(route model.Object) []string {
	if route, is := route.(*gwv1.HTTPRoute); is {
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
func (Router) CarriesWeights(c *model.Container, key model.Key) bool {
	return key.Kind == KindHTTPRoute && key.Name == c.StackSet.Name
}

// Hidden implements router.Router.
func (Router) Hidden(c *model.Container) string {
	if c.StackSet.Spec.HTTPRoute != nil && c.Outages[KindHTTPRoute].HidesObjects() {
		return "HTTPRoutes cannot be read"
	}
	return ""
}

// Read implements router.Router.
func (Router) Read(in *router.Input, role router.Role) router.Routes {
	live := model.Find[*gwv1.HTTPRoute](in.Owned, in.StackSet.Name)
	switch {
	case live != nil || !role.Leaving:
		return readRoute(in, live, role.Assumed)
	case slices.ContainsFunc(in.Stacks, func(s model.Stack) bool { return livePreview(&s) != nil }):
		return leftoverPreviews{in: in}
	}
	return nil
}
