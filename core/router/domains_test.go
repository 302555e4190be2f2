package router_test

import (
	"slices"
	"strings"
	"testing"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestOnlyARouterWithObjectsHasPreviews(t *testing.T) {
	for name, c := range map[string]struct {
		routers []*fake
		want    bool
	}{
		"not asked for":           {[]*fake{{dropped: true}}, false},
		"no objects":              {[]*fake{{statusOnly: true}}, false},
		"beside one with objects": {[]*fake{{statusOnly: true}, {}}, true},
	} {
		if got := listOf(c.routers...).HasPreviews(nil); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestClusterDomainsAreReadOffTheStacksOwnRoutes(t *testing.T) {
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "shop", Name: name} }
	ingress := func(name, host string) model.Object {
		rules := []networkingv1.IngressRule{{Host: host}}
		return &networkingv1.Ingress{ObjectMeta: named(name), Spec: networkingv1.IngressSpec{Rules: rules}}
	}
	group := &rgv1.RouteGroup{ObjectMeta: named("app-v1")}
	group.Spec.Hosts = []string{"app-v1.b.test", "app-v1.c.test"}
	route := &gwv1.HTTPRoute{ObjectMeta: named("app-v1")}
	route.Spec.Hostnames = []gwv1.Hostname{"app-v1.a.test", "app-v1.b.test"}

	for name, c := range map[string]struct {
		routes []model.Object
		want   []string
	}{
		"no routes":           {nil, nil},
		"another host":        {[]model.Object{ingress("app-v1", "app.a.test")}, nil},
		"a route of no Stack": {[]model.Object{ingress("app-v2", "app-v2.a.test")}, nil},
		"namespaced":          {[]model.Object{ingress("app-v1", "app-v1.shop.a.test")}, []string{"a.test"}},
		"namespaced, and as before": {
			[]model.Object{ingress("app-v1", "app-v1.shop.a.test"), route}, []string{"a.test", "b.test"},
		},
		"a domain that starts with the namespace": {
			[]model.Object{ingress("app-v1", "app-v1.shop.own.test")}, []string{"shop.own.test"},
		},
		"every kind": {
			[]model.Object{ingress("app-v1", "app-v1.d.test"), group, route},
			[]string{"a.test", "b.test", "c.test", "d.test"},
		},
	} {
		index := model.NewIndex(builtin.Kinds())
		stack := &v1.Stack{ObjectMeta: named("app-v1")}
		stack.Spec.Ingress = &v1.Ingress{Hosts: []string{"app.a.test", "app.shop.own.test"}}
		index.Put(stack)
		for _, obj := range c.routes {
			index.Put(obj)
		}
		got, namespaced := builtin.Routers().ClusterDomains(index)
		if !slices.Equal(got, c.want) || namespaced != strings.HasPrefix(name, "namespaced") {
			t.Errorf("%s: got %q and %t, want %q", name, got, namespaced, c.want)
		}
	}
}
