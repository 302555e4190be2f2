package router

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// FlagNamespacedHosts puts the namespace into each Stack's own host.
const FlagNamespacedHosts model.FlagName = "namespaced-stack-hosts"

// Common declares what all routers obey.
func Common() model.Feature {
	return model.Feature{Flags: []model.Flag{
		{Name: FlagNamespacedHosts, Help: "Name each Stack's own host STACK.NAMESPACE.DOMAIN, and not STACK.DOMAIN."},
	}}
}

// PreviewHosts returns a Stack's own host in each cluster domain that one of a block's hosts is in. A host that
// only ends in the domain, inside a label, counts only if the Stack's host there is among those served already.
//
// An analysis keeps the hosts that it started with. So when the flag
// changes the form of the hosts, a Stack also keeps its earlier one until the release under way has ended.
func PreviewHosts(c *model.Container, s *model.Stack, hosts []string, served func(host string) bool) []string {
	namespaced := c.Options.Flags.On(FlagNamespacedHosts)
	var previews []string
	for _, domain := range c.Options.ClusterDomains {
		inside, ends := placeIn(domain, hosts)
		if !ends {
			continue
		}
		preview := previewHost(s, domain, namespaced)
		if !inside || beingJudged(c) {
			earlier := previewHost(s, domain, !namespaced)
			hadEarlier := served(earlier)
			if hadEarlier && beingJudged(c) {
				previews = append(previews, earlier)
			}
			inside = inside || hadEarlier || served(preview)
		}
		if inside && len(preview) <= validation.DNS1123SubdomainMaxLength {
			previews = append(previews, preview)
		}
	}
	slices.Sort(previews)
	return slices.Compact(previews)
}

// placeIn reports whether one of some hosts is in a domain, and whether one at least ends in it.
func placeIn(domain string, hosts []string) (inside, ends bool) {
	for _, host := range hosts {
		if front, cut := strings.CutSuffix(host, domain); cut {
			inside, ends = inside || front == "" || strings.HasSuffix(front, "."), true
		}
	}
	return inside, ends
}

// previewHost gives the namespace a label of its own. With a dash, two tenants could still come to one name.
func previewHost(s *model.Stack, domain string, namespaced bool) string {
	if namespaced {
		return s.Name + "." + s.Namespace + "." + domain
	}
	return s.Name + "." + domain
}

// beingJudged reports whether a release is in a phase in which an analysis or a person may be trying its Stacks.
func beingJudged(c *model.Container) bool {
	status := c.StackSet.Status.Release
	phases := [...]v1.Phase{v1.PhaseProgressing, v1.PhasePaused, v1.PhasePromoting, v1.PhaseWatching}
	return status != nil && slices.Contains(phases[:], status.Phase)
}
