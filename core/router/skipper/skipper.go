// Package skipper is the router for spec.ingress and spec.routegroup, whose objects Zalando's Skipper reads.
//
// It has two modes. With segments, each Stack has its own objects, which match a part of all requests. In central
// mode, the StackSet has one object of each kind, which holds all weights. A conversion runs both for a while.
package skipper

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The kinds of the router's objects.
const (
	KindIngress    model.Kind = "Ingress"
	KindRouteGroup model.Kind = "RouteGroup"
)

// The router's flags.
const (
	FlagRouteGroups          model.FlagName = "enable-routegroup-support"
	FlagSyncedAnnotations    model.FlagName = "sync-ingress-annotation"
	FlagConvertToSegments    model.FlagName = "enable-traffic-segments"
	FlagSegmentsByAnnotation model.FlagName = "annotated-traffic-segments"
	FlagBackendWeightsKey    model.FlagName = "backend-weights-key"
)

// The topics of the router's writes.
const (
	TopicIngress           change.Topic = "Ingress"
	TopicIngressSegment    change.Topic = "IngressSegment"
	TopicRouteGroup        change.Topic = "RouteGroup"
	TopicRouteGroupSegment change.Topic = "RouteGroupSegment"
)

// EventFailedManageSegments is the reason of warnings about the routes as a whole.
const EventFailedManageSegments change.EventReason = "FailedManageSegments"

// SegmentSuffix ends the name of the objects that carry a Stack's share of the traffic.
const SegmentSuffix = "-traffic-segment"

// Router implements router.Router.
type Router struct{}

// Feature implements router.Router.
func (Router) Feature() model.Feature {
	return model.Feature{
		Kinds: []model.KindInfo{{
			Kind: KindIngress, Version: networkingv1.SchemeGroupVersion, Plural: "ingresses",
			New:    func() model.Object { return &networkingv1.Ingress{} },
			Writes: model.AllWrites(), NamedAfterStack: true,
			Shrink: model.Shrinker(func(obj *networkingv1.Ingress) { obj.Status = networkingv1.IngressStatus{} }),
			Hosts:  servedHosts, Matches: matchesOn, Outline: outline,
		}, {
			Kind: KindRouteGroup, Version: v1.SchemeGroupVersion, Plural: "routegroups",
			Encoding: model.JSON, New: func() model.Object { return &rgv1.RouteGroup{} },
			Writes: model.AllWrites(), Flag: FlagRouteGroups, NamedAfterStack: true,
			Hosts: servedHosts, Matches: matchesOn, Outline: outline,
		}},
		Flags: []model.Flag{{
			Name: FlagRouteGroups, Help: "Read and write RouteGroups.",
		}, {
			Name: FlagSyncedAnnotations, Type: model.ListFlag, Check: checkSyncedAnnotation,
			Help: "Annotation that all segments take from the StackSet's present spec. Repeatable.",
		}, {
			Name: FlagConvertToSegments,
			Help: "Annotate every StackSet for segments, converting those in central mode.",
		}, {
			Name: FlagSegmentsByAnnotation,
			Help: "Give segments only to StackSets annotated for them; new ones get central mode.",
		}, {
			Name: FlagBackendWeightsKey, Type: model.TextFlag, Default: "zalando.org/backend-weights",
			Check: checkAnnotationKey, Help: "Annotation that holds the weights of a central Ingress.",
		}},
	}
}

// checkAnnotationKey ignores case, as the API server does.
func checkAnnotationKey(key string) error {
	if validation.IsQualifiedName(strings.ToLower(key)) != nil {
		return errors.New("is no annotation key")
	}
	return nil
}

// checkSyncedAnnotation lets an empty key pass, as a templated manifest may well give one. It matches nothing.
func checkSyncedAnnotation(key string) error {
	if err := checkAnnotationKey(key); err != nil && key != "" {
		return fmt.Errorf("%w: repeat the flag for more than one", err)
	}
	return nil
}

// Traits implements router.Router.
func (Router) Traits() router.Traits {
	return router.Traits{
		Noun:        "Ingress or RouteGroup",
		Remedy:      "it an ingress or routegroup",
		PerStack:    true,
		StackSuffix: SegmentSuffix,
	}
}

// AskedBy implements router.Router.
func (Router) AskedBy(*v1.StackSet) bool { return false }

// Fields implements router.Router.
func (Router) Fields() []string { return []string{"spec.ingress", "spec.routegroup"} }

// Port implements router.Router.
func (Router) Port(routing *v1.Routing) (intstr.IntOrString, bool) { return portOf(routing) }

func portOf(routing *v1.Routing) (intstr.IntOrString, bool) {
	switch {
	case routing.RouteGroup != nil:
		return intstr.FromInt32(int32(min(max(routing.RouteGroup.BackendPort, math.MinInt32), math.MaxInt32))), true
	case routing.Ingress != nil:
		return routing.Ingress.BackendPort, true
	}
	return intstr.IntOrString{}, false
}

// StackSetNames implements router.Router.
func (Router) StackSetNames(set *v1.StackSet, wanted model.Wanted) {
	wantRoutes(&set.Spec.Routing, set.Name, wanted)
	if release := set.Status.Release; release != nil {
		// In central mode these have the StackSet's kinds, whatever blocks the Stacks have.
		wantPins(release, release.Stable, &set.Spec.Routing, wanted)
		wantPins(release, release.Candidate, &set.Spec.Routing, wanted)
	}
}

// StackNames implements router.Router.
func (Router) StackNames(set *v1.StackSet, stack string, routing *v1.Routing, wanted model.Wanted) {
	if hasBlock(routing) {
		wantRoutes(routing, stack, wanted)
		wantRoutes(routing, stack+SegmentSuffix, wanted)
		wantCopies(set.Status.Release, stack, routing, wanted)
		wantPins(set.Status.Release, stack, routing, wanted)
	}
}

func wantRoutes(routing *v1.Routing, name string, wanted model.Wanted) {
	if routing.Ingress != nil {
		wanted.Want(KindIngress, name)
	}
	if routing.RouteGroup != nil {
		wanted.Want(KindRouteGroup, name)
	}
}

// Hosts implements router.Router.
func (Router) Hosts(route model.Object) []string { return liveHosts(route) }

// CarriesWeights implements router.Router.
func (Router) CarriesWeights(c *model.Container, key model.Key) bool {
	if !isRouteKind(key.Kind) {
		return false
	}
	stack, isSegment := strings.CutSuffix(key.Name, SegmentSuffix)
	_, exists := c.StackIndex(stack)
	return key.Name == c.StackSet.Name || isSegment && exists
}

// Hidden implements router.Router.
func (Router) Hidden(c *model.Container) string {
	if !c.Outages[KindRouteGroup].HidesObjects() {
		return ""
	}
	usesGroup := func(s model.Stack) bool { return s.Routing().RouteGroup != nil }
	if c.StackSet.Spec.RouteGroup != nil || slices.ContainsFunc(c.Stacks, usesGroup) {
		return "RouteGroups cannot be read"
	}
	return ""
}

// Read implements router.Router. It never returns nil, as any Stack may have blocks of its own.
func (Router) Read(in *router.Input, role router.Role) router.Routes { return readRoutes(in, role) }

// routeKinds returns the kinds of object that Skipper reads routes from.
func routeKinds() [2]model.Kind { return [2]model.Kind{KindIngress, KindRouteGroup} }

func isRouteKind(kind model.Kind) bool { return kind == KindIngress || kind == KindRouteGroup }

func hasBlock(routing *v1.Routing) bool { return routing.Ingress != nil || routing.RouteGroup != nil }
