package gateway

import (
	"net/url"
	"strings"

	"k8s.io/utils/ptr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// This file translates between a GRPCRoute and the HTTPRoute that stands for it, and loses nothing on the way.
// As on the wire, a method is the path /SERVICE/METHOD, and all methods are the prefix /.

func convertAll[From, To any](items []From, convert func(*From) To) []To {
	if len(items) == 0 {
		return nil
	}
	converted := make([]To, len(items))
	for i := range items {
		converted[i] = convert(&items[i])
	}
	return converted
}

func blockFromGRPC(block *v1.GRPCRoute) *v1.HTTPRoute {
	if block == nil {
		return nil
	}
	return &v1.HTTPRoute{
		Metadata: block.Metadata, ParentRefs: block.ParentRefs, Hostnames: block.Hostnames, BackendPort: block.BackendPort,
		AcknowledgeAfterSeconds: block.AcknowledgeAfterSeconds, MaxBackends: block.MaxBackends,
		Rules: convertAll(block.Rules, func(rule *v1.GRPCRouteRule) v1.HTTPRouteRule {
			return v1.HTTPRouteRule{Matches: matchesFromGRPC(rule.Matches), Filters: convertAll(rule.Filters, filterFromGRPC)}
		}),
	}
}

func routeFromGRPC(route *gwv1.GRPCRoute) *gwv1.HTTPRoute {
	if route == nil {
		return nil
	}
	return &gwv1.HTTPRoute{
		ObjectMeta: route.ObjectMeta,
		Spec: gwv1.HTTPRouteSpec{
			CommonRouteSpec: route.Spec.CommonRouteSpec, Hostnames: route.Spec.Hostnames,
			Rules: convertAll(route.Spec.Rules, ruleFromGRPC),
		},
		Status: gwv1.HTTPRouteStatus(route.Status),
	}
}

func specToGRPC(spec *gwv1.HTTPRouteSpec) gwv1.GRPCRouteSpec {
	return gwv1.GRPCRouteSpec{
		CommonRouteSpec: spec.CommonRouteSpec, Hostnames: spec.Hostnames, Rules: convertAll(spec.Rules, ruleToGRPC),
	}
}

func ruleFromGRPC(rule *gwv1.GRPCRouteRule) gwv1.HTTPRouteRule {
	return gwv1.HTTPRouteRule{
		Name: rule.Name, SessionPersistence: rule.SessionPersistence,
		Matches: matchesFromGRPC(rule.Matches), Filters: convertAll(rule.Filters, filterFromGRPC),
		BackendRefs: convertAll(rule.BackendRefs, func(backend *gwv1.GRPCBackendRef) gwv1.HTTPBackendRef {
			return gwv1.HTTPBackendRef{BackendRef: backend.BackendRef, Filters: convertAll(backend.Filters, filterFromGRPC)}
		}),
	}
}

func ruleToGRPC(rule *gwv1.HTTPRouteRule) gwv1.GRPCRouteRule {
	return gwv1.GRPCRouteRule{
		Name: rule.Name, SessionPersistence: rule.SessionPersistence,
		Matches: matchesToGRPC(rule.Matches), Filters: convertAll(rule.Filters, filterToGRPC),
		BackendRefs: convertAll(rule.BackendRefs, func(backend *gwv1.HTTPBackendRef) gwv1.GRPCBackendRef {
			return gwv1.GRPCBackendRef{BackendRef: backend.BackendRef, Filters: convertAll(backend.Filters, filterToGRPC)}
		}),
	}
}

func matchesFromGRPC(matches []gwv1.GRPCRouteMatch) []gwv1.HTTPRouteMatch {
	if len(matches) == 0 {
		return []gwv1.HTTPRouteMatch{{Path: everyPath()}}
	}
	return convertAll(matches, func(match *gwv1.GRPCRouteMatch) gwv1.HTTPRouteMatch {
		return gwv1.HTTPRouteMatch{Path: pathOf(match.Method), Headers: convertAll(match.Headers, headerFromGRPC)}
	})
}

// matchesToGRPC leaves out a lone match for every call, as that is the form which the Gateway API spells out.
func matchesToGRPC(matches []gwv1.HTTPRouteMatch) []gwv1.GRPCRouteMatch {
	converted := convertAll(matches, func(match *gwv1.HTTPRouteMatch) gwv1.GRPCRouteMatch {
		return gwv1.GRPCRouteMatch{Method: methodOf(match.Path), Headers: convertAll(match.Headers, headerToGRPC)}
	})
	if len(converted) == 1 && converted[0].Method == nil && converted[0].Headers == nil {
		return nil
	}
	return converted
}

// pathOf escapes both parts, as a regular expression may hold a slash. A part that is left out or empty means any.
func pathOf(method *gwv1.GRPCMethodMatch) *gwv1.HTTPPathMatch {
	match := ptr.Deref(method, gwv1.GRPCMethodMatch{})
	service, name := ptr.Deref(match.Service, ""), ptr.Deref(match.Method, "")
	if service == "" && name == "" {
		return everyPath()
	}
	return &gwv1.HTTPPathMatch{
		Type:  new(gwv1.PathMatchType(ptr.Deref(match.Type, gwv1.GRPCMethodMatchExact))),
		Value: new("/" + url.PathEscape(service) + "/" + url.PathEscape(name)),
	}
}

// methodOf takes a path from pathOf.
func methodOf(path *gwv1.HTTPPathMatch) *gwv1.GRPCMethodMatch {
	service, name, isMethod := strings.Cut(strings.TrimPrefix(*path.Value, "/"), "/")
	if !isMethod {
		return nil
	}
	part := func(escaped string) *string {
		if text, _ := url.PathUnescape(escaped); text != "" {
			return &text
		}
		return nil
	}
	return &gwv1.GRPCMethodMatch{
		Type: new(gwv1.GRPCMethodMatchType(*path.Type)), Service: part(service), Method: part(name),
	}
}

func headerFromGRPC(header *gwv1.GRPCHeaderMatch) gwv1.HTTPHeaderMatch {
	return gwv1.HTTPHeaderMatch{
		Type: (*gwv1.HeaderMatchType)(header.Type), Name: gwv1.HTTPHeaderName(header.Name), Value: header.Value,
	}
}

func headerToGRPC(header *gwv1.HTTPHeaderMatch) gwv1.GRPCHeaderMatch {
	return gwv1.GRPCHeaderMatch{
		Type: (*gwv1.GRPCHeaderMatchType)(header.Type), Name: gwv1.GRPCHeaderName(header.Name), Value: header.Value,
	}
}

func filterFromGRPC(filter *gwv1.GRPCRouteFilter) gwv1.HTTPRouteFilter {
	return gwv1.HTTPRouteFilter{
		Type: gwv1.HTTPRouteFilterType(filter.Type), RequestMirror: filter.RequestMirror, ExtensionRef: filter.ExtensionRef,
		RequestHeaderModifier: filter.RequestHeaderModifier, ResponseHeaderModifier: filter.ResponseHeaderModifier,
	}
}

func filterToGRPC(filter *gwv1.HTTPRouteFilter) gwv1.GRPCRouteFilter {
	return gwv1.GRPCRouteFilter{
		Type: gwv1.GRPCRouteFilterType(filter.Type), RequestMirror: filter.RequestMirror, ExtensionRef: filter.ExtensionRef,
		RequestHeaderModifier: filter.RequestHeaderModifier, ResponseHeaderModifier: filter.ResponseHeaderModifier,
	}
}
