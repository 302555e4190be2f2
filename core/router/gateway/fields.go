package gateway

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/apirules"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// CheckNew implements router.Router. It has the rules of the route's CRD that the StackSet's CRD lacks.
func (g Router) CheckNew(routing *v1.Routing) error {
	return apirules.IfSet(g.Protocol.field(), g.Protocol.blockOf(routing), func(path string, block *v1.HTTPRoute) error {
		return cmp.Or(
			apirules.Metadata(path+".metadata", block.Metadata.Labels, block.Metadata.Annotations),
			checkParentRefs(path+".parentRefs", block.ParentRefs),
			apirules.Each(path+".rules", block.Rules, checkRuleFilters),
		)
	})
}

func checkParentRefs(path string, parents []gwv1.ParentReference) error {
	var earlier []*gwv1.ParentReference
	return apirules.Each(path, parents, func(path string, parent *gwv1.ParentReference) error {
		repeats := slices.ContainsFunc(earlier, func(other *gwv1.ParentReference) bool { return overlap(parent, other) })
		earlier = append(earlier, parent)
		return apirules.Refuse(repeats, path, "repeats an earlier parent: remove it, or give each a sectionName of its own")
	})
}

// overlap reports whether two references may mean one listener. Only the experimental CRD tells them apart by port.
func overlap(a, b *gwv1.ParentReference) bool {
	sameObject := a.Name == b.Name && ptr.Equal(a.Namespace, b.Namespace) &&
		ptr.Equal(a.Kind, b.Kind) && ptr.Equal(a.Group, b.Group)
	sameSection := a.SectionName == nil || b.SectionName == nil || *a.SectionName == *b.SectionName
	samePort := a.Port == nil || b.Port == nil || *a.Port == *b.Port
	if a.SectionName == nil && b.SectionName == nil {
		return sameObject && samePort
	}
	return sameObject && sameSection && (samePort || a.SectionName == nil || b.SectionName == nil)
}

func checkRuleFilters(path string, rule *v1.HTTPRouteRule) error {
	types := sets.New[string]()
	check := func(path string, filter *gwv1.HTTPRouteFilter) error {
		repeatable := []gwv1.HTTPRouteFilterType{
			gwv1.HTTPRouteFilterRequestMirror, gwv1.HTTPRouteFilterExtensionRef, gwv1.HTTPRouteFilterExternalAuth,
		}
		if slices.Contains(repeatable, filter.Type) {
			return nil
		}
		return cmp.Or(
			apirules.Unique(path+".type", string(filter.Type), types),
			apirules.Refuse(replacesPrefix(filter) && !matchesOnePrefix(rule), path,
				"has replacePrefixMatch, which needs exactly one match, of the type PathPrefix: split the rule"),
		)
	}
	if err := apirules.Each(path+".filters", rule.Filters, check); err != nil {
		return err
	}
	both := types.HasAll(string(gwv1.HTTPRouteFilterRequestRedirect), string(gwv1.HTTPRouteFilterURLRewrite))
	return apirules.Refuse(both, path+".filters", "has both RequestRedirect and URLRewrite: keep one")
}

func replacesPrefix(filter *gwv1.HTTPRouteFilter) bool {
	modifier := cmp.Or(
		ptr.Deref(filter.URLRewrite, gwv1.HTTPURLRewriteFilter{}).Path,
		ptr.Deref(filter.RequestRedirect, gwv1.HTTPRequestRedirectFilter{}).Path,
	)
	return modifier != nil && modifier.Type == gwv1.PrefixMatchHTTPPathModifier
}

// matchesOnePrefix counts what a rule leaves out as the prefix /, which is its default.
func matchesOnePrefix(rule *v1.HTTPRouteRule) bool {
	if len(rule.Matches) != 1 {
		return len(rule.Matches) == 0
	}
	match := ptr.Deref(rule.Matches[0].Path, gwv1.HTTPPathMatch{})
	return ptr.Deref(match.Type, gwv1.PathMatchPathPrefix) == gwv1.PathMatchPathPrefix
}
