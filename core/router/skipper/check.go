package skipper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Validate implements router.Router.
func (Router) Validate(routing *v1.Routing) error {
	if err := checkPaths(routing.Ingress); err != nil || routing.Ingress == nil || routing.RouteGroup == nil {
		return err
	}
	ingress, group := routing.Ingress.BackendPort.String(), strconv.Itoa(routing.RouteGroup.BackendPort)
	if ingress != group {
		return fmt.Errorf("spec.ingress.backendPort is %q but spec.routegroup.backendPort is %s: "+
			"set both to the same number", ingress, group)
	}
	return nil
}

// CheckLimits implements router.Router.
func (Router) CheckLimits(routing *v1.Routing) error {
	var ofGroup error
	if group := routing.RouteGroup; group != nil {
		ofGroup = cmp.Or(
			model.CheckLength("routegroup.additionalBackends", len(group.AdditionalBackends)),
			model.CheckLength("routegroup.routes", len(group.Routes)),
			model.CheckLength("routegroup.hosts", len(group.Hosts)),
		)
	}
	return cmp.Or(ofGroup, checkIngressLimits(routing.Ingress))
}

// checkIngressLimits counts each path once for each host, as the rules repeat them.
func checkIngressLimits(block *v1.Ingress) error {
	if block == nil {
		return nil
	}
	certified := len(block.TLS)
	for _, entry := range block.TLS {
		certified += max(len(entry.Hosts)-1, 0)
	}
	return cmp.Or(
		model.CheckLength("ingress.hosts", len(block.Hosts)),
		model.CheckLength("ingress.paths, counted for each host,", max(len(block.Hosts), 1)*len(block.Paths)),
		model.CheckLength("ingress.tls, counted by its hosts,", certified),
	)
}

// CheckName implements router.Router. A Stack's own routes must not have the name of another Stack's segment.
func (Router) CheckName(c *model.Container, stack string) error {
	_, namedLikeItsSegment := c.StackIndex(stack + SegmentSuffix)
	_, namedLikeASegment := c.StackIndex(strings.TrimSuffix(stack, SegmentSuffix))
	if namedLikeItsSegment || namedLikeASegment {
		return errors.New("its routes would have the name of another Stack's")
	}
	return nil
}

// CheckNew implements router.Router.
func (Router) CheckNew(routing *v1.Routing) error {
	return cmp.Or(checkSyntax(routing), checkFields(routing), checkOwnSegments(routing))
}

// checkOwnSegments refuses a segment of the user's own, which would narrow the Stack's and leave a gap.
func checkOwnSegments(routing *v1.Routing) error {
	const refusal = "spec.%s has a TrafficSegment predicate, which is the controller's to set: " +
		"remove it, and use spec.traffic"
	isSegment := func(predicate string) bool { return strings.Contains(predicate, predicateOpening) }
	if isSegment(blockAnnotations(routing, KindIngress)[annotationPredicate]) {
		return fmt.Errorf(refusal, "ingress.metadata.annotations")
	}
	if routing.RouteGroup == nil {
		return nil
	}
	for i, route := range routing.RouteGroup.Routes {
		if slices.ContainsFunc(route.Predicates, isSegment) {
			return fmt.Errorf(refusal, fmt.Sprintf("routegroup.routes[%d].predicates", i))
		}
	}
	return nil
}

// CheckStack implements router.Router.
func (Router) CheckStack(c *model.Container, s *model.Stack) *change.Problem {
	if err := checkStackSyntax(c, s); err != nil {
		return &change.Problem{Reason: v1.ReasonInvalidSpec, Event: change.EventFailedManageStack, Message: err.Error()}
	}
	return checkBackends(s.Routing().RouteGroup, s)
}

// checkBackends refuses an additional backend that would send traffic to a Stack past its weight.
func checkBackends(block *v1.RouteGroup, s *model.Stack) *change.Problem {
	if block == nil {
		return nil
	}
	for i, backend := range block.AdditionalBackends {
		if backend.Name == s.Name || backend.ServiceName == s.ServiceName {
			message := fmt.Sprintf("spec.routegroup.additionalBackends[%d] names the Stack %s: "+
				"remove it, as Stacks are backends already", i, s.Name)
			return &change.Problem{Reason: v1.ReasonInvalidSpec, Event: TopicRouteGroup.Failure(), Message: message}
		}
	}
	return nil
}

// Unavailable implements router.Router.
func (Router) Unavailable(c *model.Container, routing *v1.Routing) *change.Problem {
	if routing.RouteGroup == nil || usesRouteGroups(c, routing) {
		return nil
	}
	message := "spec.routegroup has no effect. " + c.Off(KindRouteGroup)
	return &change.Problem{Reason: v1.ReasonFeatureOff, Event: TopicRouteGroup.Failure(), Message: message}
}
