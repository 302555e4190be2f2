package skipper

import (
	"regexp"
	"testing"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestRouteIDs(t *testing.T) {
	const (
		segment  = "kube_my_shop__app_v1_traffic_segment__app_example_org____app_v1"
		internal = "kube_internal_my_shop__app__app_example_org____app_v1"
		group    = "kube_rg__my_shop__app_v1_traffic_segment__all__0_0"
		match    = "kube_rg__my_shop__app_v1_traffic_match_0__all__0_0"
	)
	ids := []string{
		segment, internal, group, match,
		"kube_my_shop__app_v10_traffic_segment__app_example_org____app_v10",
		"kube_other__app_v1_traffic_segment__app_example_org____app_v1",
		"kube_rg__my_shop__app_v10_traffic_segment__all__0_0",
	}
	for name, c := range map[string]struct {
		blocks func() v1.Routing
		mode   string
		want   []string
	}{
		"Ingresses":            {viaIngress, "true", []string{segment, internal}},
		"RouteGroups":          {viaGroup, "true", []string{group, match}},
		"both":                 {viaBoth, "true", []string{segment, internal, group, match}},
		"a central Ingress":    {viaIngress, "central", []string{segment, internal}},
		"a central RouteGroup": {viaBoth, "central", nil},
		"no block":             {func() v1.Routing { return v1.Routing{} }, "true", nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(c.blocks)
			f.setMode(c.mode)
			pattern := f.read().RouteIDs(f.first)
			wantEqual(t, "whether there is a pattern", pattern != "", c.want != nil)
			// Prometheus anchors a pattern at both ends.
			whole := regexp.MustCompile("^(?:" + pattern + ")$")
			var matched []string
			for _, id := range ids {
				if whole.MatchString(id) {
					matched = append(matched, id)
				}
			}
			wantEqual(t, "the ids that match", matched, c.want)
		})
	}
}
