package router

import (
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// HasPreviews reports whether some blocks ask for a router that gives each Stack a host name in the cluster's domains.
func (l List) HasPreviews(routing *v1.Routing) bool {
	return slices.ContainsFunc(l, func(r Router) bool { return asks(routing, r) && !r.Traits().StatusOnly })
}

// ClusterDomains returns the sorted domains that the controller must have been
// given, going by the hosts STACK.DOMAIN of the routes that are named after a Stack.
func (l List) ClusterDomains(index *model.Index) []string {
	var domains []string
	for stack := range index.All(model.KindStack) {
		for _, host := range l.previewHosts(index, stack) {
			if domain, ok := strings.CutPrefix(host, stack.GetName()+"."); ok {
				domains = append(domains, domain)
			}
		}
	}
	slices.Sort(domains)
	return slices.Compact(domains)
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
