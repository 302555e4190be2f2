package gateway

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
)

// Some gateways accept a route and then get a part of it wrong. They are told by the name in its status.

// traefik fails every request of a rule with a RequestMirror, and ignores the filters of a backend.
const traefik gwv1.GatewayController = "traefik.io/gateway-controller"

// isContour goes by the domain, as the rest of Contour's name can be configured.
// Contour accepts a RequestMirror with any percentage, and then mirrors every request.
func isContour(controller gwv1.GatewayController) bool {
	return strings.HasPrefix(string(controller), "projectcontour.io/")
}

// isAWS recognises the AWS Load Balancer Controller, which has neither RequestMirror nor ResponseHeaderModifier.
func isAWS(controller gwv1.GatewayController) bool {
	return strings.HasPrefix(string(controller), "gateway.k8s.aws/")
}

// checkMirror refuses a share that one of the route's gateways is known to get wrong.
func (r *route) checkMirror(share traffic.Weight) error {
	switch {
	case share == 0:
		return nil
	case slices.Contains(r.answers.controllers, traefik):
		return fmt.Errorf("mirror would fail every request, as Traefik serves the %s and has no RequestMirror: "+
			"use match or a weight", r.kind())
	case slices.ContainsFunc(r.answers.controllers, isAWS):
		return fmt.Errorf("mirror would copy nothing, as an AWS load balancer serves the %s and has no RequestMirror: "+
			"use match or a weight", r.kind())
	case share < traffic.Total && slices.ContainsFunc(r.answers.controllers, isContour):
		return fmt.Errorf("mirror would copy every request, as Contour serves the %s and ignores the percentage: "+
			"set it to 100, or use match or a weight", r.kind())
	}
	return nil
}

// checkSticky refuses a cookie that is known never to be set, or never to come back.
func (r *route) checkSticky(sticky router.Sticky) error {
	const ignored = "spec.release.sticky would pin nobody, as %s serves the HTTPRoute and sets no cookie for a backend: " +
		"remove it, and match a cookie of the application's own"
	switch {
	case !sticky.On():
		return nil
	case r.Protocol == GRPC:
		return errors.New("spec.release.sticky would pin no caller of spec.grpcRoute, as gRPC clients keep no cookies: " +
			"remove it, and use match")
	case slices.Contains(r.answers.controllers, traefik):
		return fmt.Errorf(ignored, "Traefik")
	case slices.ContainsFunc(r.answers.controllers, isAWS):
		return fmt.Errorf(ignored, "an AWS load balancer")
	}
	return nil
}
