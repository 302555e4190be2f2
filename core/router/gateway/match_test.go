package gateway

import (
	"regexp"
	"testing"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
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

func TestWhichGatewaysRefuseAMirrorOrPins(t *testing.T) {
	for controller, want := range map[gwv1.GatewayController]string{
		"traefik.io/gateway-controller": "Traefik serves the HTTPRoute",
		"gateway.k8s.aws/alb":           "an AWS load balancer serves the HTTPRoute",
		"istio.io/gateway-controller":   "",
	} {
		in := newInput()
		status := answer("public", 2, isAccepted, isResolved)
		status.ControllerName = controller
		r := read(in, liveRoute(in, status))
		wantWords(t, r.CheckMatchAndMirror(sticky()), want)
		wantWords(t, r.CheckMatchAndMirror(router.MatchAndMirror{Mirror: 1}), want)
	}
}

func TestAHeadersRegexKeepsItsMeaning(t *testing.T) {
	for _, regex := range []string{`a|^b$`, `\Qa)`, `\Qa)\E+`, `\\Q`, `\Qa\`, `(?i)q`} {
		written := regexp.MustCompile("^" + headerMatches([]v1.ValueMatch{{Regex: regex}})[0].Value + "$")
		for _, value := range []string{"b", "bb", "xa)x", `x\Q`, `a\x`} {
			if got, want := written.MatchString(value), regexp.MustCompile(regex).MatchString(value); got != want {
				t.Errorf("%s, written as %s, matches %q: %v", regex, written, value, got)
			}
		}
	}
}
