package gateway

import (
	"testing"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
)

func TestContourMirrorsAllOrNothing(t *testing.T) {
	for name, c := range map[string]struct {
		controller gwv1.GatewayController
		share      traffic.Weight
		want       string
	}{
		"a part":          {"projectcontour.io/gateway-controller", traffic.Total - 1, "Contour"},
		"another name":    {"projectcontour.io/edge/contour", 1, "Contour"},
		"all":             {"projectcontour.io/gateway-controller", traffic.Total, ""},
		"another gateway": {"example.org/gateway", 1, ""},
	} {
		t.Run(name, func(t *testing.T) {
			in := newInput()
			status := answer("public", 2, isAccepted, isResolved)
			status.ControllerName = c.controller
			asked := router.MatchAndMirror{Candidate: 1, Mirror: c.share}
			wantWords(t, read(in, liveRoute(in, status)).CheckMatchAndMirror(asked), c.want)
		})
	}
}
