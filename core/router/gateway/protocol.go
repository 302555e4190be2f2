package gateway

import (
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Protocol chooses one of the two kinds of route. An HTTPRoute can say all that a GRPCRoute can, so the package
// works on HTTPRoutes, and a Protocol translates where a block or an object is read and where an object is written.
type Protocol int

// The protocols.
const (
	HTTP Protocol = iota
	GRPC
)

// The kinds of the routers' objects.
const (
	KindHTTPRoute model.Kind = "HTTPRoute"
	KindGRPCRoute model.Kind = "GRPCRoute"
)

// The flags that turn the routers on.
const (
	FlagHTTPRoutes model.FlagName = "enable-httproute-support"
	FlagGRPCRoutes model.FlagName = "enable-grpcroute-support"
)

// The topics of all the routers' writes.
const (
	TopicHTTPRoute change.Topic = "HTTPRoute"
	TopicGRPCRoute change.Topic = "GRPCRoute"
)

func choose[T any](p Protocol, http, grpc T) T {
	if p == GRPC {
		return grpc
	}
	return http
}

func (p Protocol) kind() model.Kind { return choose(p, KindHTTPRoute, KindGRPCRoute) }

func (p Protocol) topic() change.Topic { return choose(p, TopicHTTPRoute, TopicGRPCRoute) }

func (p Protocol) field() string { return choose(p, "spec.httpRoute", "spec.grpcRoute") }

func (p Protocol) newRoute() model.Object {
	if p == GRPC {
		return &gwv1.GRPCRoute{}
	}
	return &gwv1.HTTPRoute{}
}

// aRoute is the kind with its article, for messages.
func (p Protocol) aRoute() string { return choose(p, "an HTTPRoute", "a GRPCRoute") }

func (p Protocol) askedBy(routing *v1.Routing) bool {
	return choose(p, routing.HTTPRoute != nil, routing.GRPCRoute != nil)
}

// blockOf returns the protocol's block, or nil.
func (p Protocol) blockOf(routing *v1.Routing) *v1.HTTPRoute {
	if p == GRPC {
		return blockFromGRPC(routing.GRPCRoute)
	}
	return routing.HTTPRoute
}

// find returns the route of a name, or nil.
func (p Protocol) find(objects model.Objects, name string) model.Object {
	if p == GRPC {
		if route := model.Find[*gwv1.GRPCRoute](objects, name); route != nil {
			return route
		}
	} else if route := model.Find[*gwv1.HTTPRoute](objects, name); route != nil {
		return route
	}
	return nil
}

// view returns an object for reading, or nil if it is no route of the protocol.
func (p Protocol) view(obj model.Object) *gwv1.HTTPRoute {
	if p == GRPC {
		live, _ := obj.(*gwv1.GRPCRoute)
		return routeFromGRPC(live)
	}
	live, _ := obj.(*gwv1.HTTPRoute)
	return live
}

// sync is change.Sync for a route of the protocol. stored is nil if there is none.
func (p Protocol) sync(
	b *change.Builder, stored model.Object, desired change.Desired, spec *gwv1.HTTPRouteSpec,
) change.Task {
	if p == GRPC {
		live, _ := stored.(*gwv1.GRPCRoute)
		return change.Sync(b, live, desired, func(want *gwv1.GRPCRoute) { want.Spec = specToGRPC(spec) })
	}
	return change.Sync(b, p.view(stored), desired, func(want *gwv1.HTTPRoute) { want.Spec = *spec })
}

// inSync is change.InSync for a route of the protocol.
func (p Protocol) inSync(
	c *model.Container, stored model.Object, desired change.Desired, spec *gwv1.HTTPRouteSpec,
) bool {
	if live, is := stored.(*gwv1.GRPCRoute); is {
		return change.InSync(c, live, desired, func(want *gwv1.GRPCRoute) { want.Spec = specToGRPC(spec) })
	}
	return change.InSync(c, p.view(stored), desired, func(want *gwv1.HTTPRoute) { want.Spec = *spec })
}

// edit is change.Edit for a route of the protocol.
func (p Protocol) edit(
	b *change.Builder, stored model.Object, intent change.Intent, edit func(*gwv1.HTTPRoute),
) change.Task {
	if live, is := stored.(*gwv1.GRPCRoute); is {
		return change.Edit(b, live, intent, func(want *gwv1.GRPCRoute) {
			view := routeFromGRPC(want)
			edit(view)
			want.ObjectMeta, want.Spec = view.ObjectMeta, specToGRPC(&view.Spec)
		})
	}
	return change.Edit(b, p.view(stored), intent, edit)
}
