package router

import (
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// HasPreviews reports whether some blocks ask for a router that gives each Stack a host name in the cluster's domains.
func (l List) HasPreviews(routing *v1.Routing) bool {
	perStack := func(kind model.KindInfo) bool { return kind.NamedAfterStack }
	return slices.ContainsFunc(l, func(r Router) bool {
		return hasBlock(routing, r) && slices.ContainsFunc(r.Feature().Kinds, perStack)
	})
}

// ClusterDomains returns the sorted domains that the controller must have been given, going by the hosts of the routes
// that are named after a Stack. It also reports whether those have the form STACK.NAMESPACE.DOMAIN.
func (l List) ClusterDomains(index *model.Index) (domains []string, namespaced bool) {
	var withoutNamespace []string
	for stack := range index.All(model.KindStack) {
		for _, host := range l.previewHosts(index, stack) {
			domain, named := strings.CutPrefix(host, stack.GetName()+".")
			if !named {
				continue
			}
			shorter, hasNamespace := strings.CutPrefix(domain, stack.GetNamespace()+".")
			// A domain may itself start with the namespace. It then has one of the application's hosts.
			namespaced = namespaced || hasNamespace && !l.hasHostIn(domain, index, stack)
			domains, withoutNamespace = append(domains, domain), append(withoutNamespace, shorter)
		}
	}
	if namespaced {
		domains = withoutNamespace
	}
	slices.Sort(domains)
	return slices.Compact(domains), namespaced
}

// hasHostIn reports whether the blocks of a Stack, or of its StackSet, have a host that ends in a domain.
func (l List) hasHostIn(domain string, index *model.Index, stack model.Object) bool {
	var hosts []string
	for _, r := range l {
		if s, readable := stack.(*v1.Stack); readable {
			hosts = append(hosts, r.NeighbourHosts(&s.Spec.Routing)...)
		}
		if set, readable := index.Root(stack).(*v1.StackSet); readable {
			hosts = append(hosts, r.NeighbourHosts(&set.Spec.Routing)...)
		}
	}
	_, ends := placeIn(domain, hosts)
	return ends
}

// previewHosts returns the hosts of all routers' objects that have a Stack's name.
func (l List) previewHosts(index *model.Index, stack model.Object) []string {
	var hosts []string
	for _, r := range l {
		for _, info := range r.Feature().Kinds {
			key := model.Key{Kind: info.Kind, Namespace: stack.GetNamespace(), Name: stack.GetName()}
			hosts = append(hosts, r.Hosts(index.Get(key))...)
		}
	}
	return hosts
}
