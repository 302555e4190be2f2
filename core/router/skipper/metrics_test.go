package skipper

import (
	"regexp"
	"slices"
	"testing"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestRouteIDs(t *testing.T) {
	const (
		segment  = "kube_my_shop__app_v1_traffic_segment__app_example_org____app_v1"
		internal = "kube_internal_my_shop__app__app_example_org____app_v1"
		group    = "kube_rg__my_shop__app_v1_traffic_segment__all__0_0"
		match    = "kube_rg__my_shop__app_v1_traffic_match_0__all__0_0"
		plain    = segment + "_disable_https_redirect"
		eastWest = "kubeew_my_shop__app_v1_traffic_segment__app_example_org____app_v1"
		withPath = "kube_my_shop__app_v1_traffic_segment__app_example_org___api_v2__app_v1"
		tap      = "kube_my_shop__app_v2_traffic_tap__app_example_org____app_v1"
		pin      = "kube_my_shop__app_v1_traffic_pin__app_example_org____app_v1"
		groupPin = "kube_rg__my_shop__app_v1_traffic_pin__all__0_0"
		draw     = "kube_rg__my_shop__app_v1_traffic_draw__all__0_0"
		groupTap = "kube_rg__my_shop__app_v2_traffic_tap__get__0_0"
	)
	ofIngresses := []string{segment, internal, plain, eastWest, withPath, tap, pin}
	ofGroups := []string{group, match, groupTap, groupPin, draw}
	ids := []string{
		segment, internal, plain, eastWest, withPath, tap, pin, group, match, groupTap, groupPin, draw,
		segment + "_https_redirect",
		group + "_https_redirect",
		"kube_my_shop__app_v2_traffic_shadow__app_example_org____app_v2",
		"kube_rg__my_shop__app_v1_traffic_tap__all__0_0",
		"kube_rg__my_shop__app_v2_traffic_pin__all__0_0",
		"kube_my_shop__app_v10_traffic_segment__app_example_org____app_v10",
		"kube_my_shop__app_v2_traffic_segment__app_example_org___app_v1__app_v2",
		"kube_other__app_v1_traffic_segment__app_example_org____app_v1",
		"kube_rg__my_shop__app_v10_traffic_segment__all__0_0",
	}
	for name, c := range map[string]struct {
		blocks func() v1.Routing
		mode   string
		want   []string
	}{
		"Ingresses":            {viaIngress, "true", ofIngresses},
		"RouteGroups":          {viaGroup, "true", ofGroups},
		"both":                 {viaBoth, "true", slices.Concat(ofIngresses, ofGroups)},
		"a central Ingress":    {viaIngress, "central", ofIngresses},
		"a central RouteGroup": {viaBoth, "central", nil},
		"no block":             {func() v1.Routing { return v1.Routing{} }, "true", nil},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(c.blocks)
			f.setMode(c.mode)
			f.StackSet.Status.Release = &v1.ReleaseStatus{Stable: "app-v1", Candidate: "app-v2"}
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
