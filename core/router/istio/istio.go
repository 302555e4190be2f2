// Package istio is the router for spec.virtualService, which routes through Istio's sidecars and gateways.
//
// One VirtualService serves the whole StackSet, so one write moves all weights. Istio never says when its proxies
// follow a change, so each change is given the push time, and until that is over they may follow any earlier one.
package istio

import (
	"cmp"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/apirules"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// KindVirtualService is the kind of the router's object.
const KindVirtualService model.Kind = "VirtualService"

// The router's flags.
const (
	FlagVirtualServices model.FlagName = "enable-virtualservice-support"
	FlagDomainSuffix    model.FlagName = "istio-domain-suffix"
	FlagPushTime        model.FlagName = "istio-push-time"
)

// TopicVirtualService is the topic of all the router's writes.
const TopicVirtualService change.Topic = "VirtualService"

const blockPath = "spec.virtualService"

// Router implements router.Router.
type Router struct{ router.Defaults }

// Feature implements router.Router.
func (Router) Feature() model.Feature {
	return model.Feature{
		Kinds: []model.KindInfo{{
			Kind: KindVirtualService, Version: schema.GroupVersion{Group: "networking.istio.io", Version: "v1"},
			Plural: "virtualservices", Encoding: model.JSON, New: func() model.Object { return &VirtualService{} },
			Writes: model.AllWrites(), Flag: FlagVirtualServices, OftenAbsent: true,
			Hosts: servedHosts, Matches: matchesOn, Outline: outline,
		}},
		Flags: []model.Flag{{
			Name: FlagVirtualServices, Default: "true",
			Help: "Read and write Istio's VirtualServices, if their CRD is installed.",
		}, {
			Name: FlagDomainSuffix, Type: model.TextFlag, Default: "cluster.local", Check: checkDomainSuffix,
			Help: "DNS domain that the full names of Services end in, as Istio knows it.",
		}, {
			Name: FlagPushTime, Type: model.TextFlag, Default: "10s", Check: checkPushTime,
			Help: "How long Istio's proxies are given to follow a change.",
		}},
	}
}

func checkDomainSuffix(suffix string) error {
	if !isDomain(suffix) {
		return errors.New("is no DNS domain: give one like cluster.local")
	}
	return nil
}

func checkPushTime(text string) error {
	if push, err := time.ParseDuration(text); err != nil || push < time.Second || push > time.Hour {
		return errors.New("is no duration from 1s to 1h: give one like 10s")
	}
	return nil
}

// Traits implements router.Router.
func (Router) Traits() router.Traits { return router.Traits{Noun: "VirtualService"} }

// Fields implements router.Router.
func (Router) Fields() []string { return []string{blockPath} }

// Port implements router.Router.
func (Router) Port(routing *v1.Routing) (intstr.IntOrString, bool) {
	if routing.VirtualService == nil {
		return intstr.IntOrString{}, false
	}
	return intstr.FromInt32(routing.VirtualService.BackendPort), true
}

// Validate implements router.Router. It checks only the port, as nothing else of a Stack's block is used.
func (Router) Validate(routing *v1.Routing) error {
	if routing.VirtualService == nil {
		return nil
	}
	return apirules.PortNumber(blockPath+".backendPort", routing.VirtualService.BackendPort)
}

// CheckStack implements router.Router. It keeps a Stack from being made while the StackSet's block is invalid.
func (Router) CheckStack(c *model.Container, s *model.Stack) *change.Problem {
	if s.Spec.VirtualService == nil {
		return nil
	}
	if _, exists := c.StackIndex(s.Name); exists {
		return nil
	}
	if err := checkBlock(s.Spec.VirtualService, namingOf(c)); err != nil {
		return &change.Problem{Reason: v1.ReasonInvalidSpec, Event: TopicVirtualService.Failure(), Message: err.Error()}
	}
	return nil
}

// StackSetNames implements router.Router.
func (Router) StackSetNames(set *v1.StackSet, wanted model.Wanted) {
	if set.Spec.VirtualService != nil {
		wanted.Want(KindVirtualService, set.Name)
	}
}

// CarriesWeights implements router.Router.
func (Router) CarriesWeights(c *model.Container, key model.Key) bool {
	return key.Kind == KindVirtualService && key.Name == c.StackSet.Name
}

// Hidden implements router.Router.
func (Router) Hidden(c *model.Container) string {
	if c.StackSet.Spec.VirtualService != nil && c.Outages[KindVirtualService].HidesObjects() {
		return "VirtualServices cannot be read"
	}
	return ""
}

// Read implements router.Router.
func (Router) Read(in *router.Input, role router.Role) router.Routes {
	live := model.Find[*VirtualService](in.Owned, in.StackSet.Name)
	if live == nil && role.Leaving {
		return nil
	}
	return readRoute(in, live, role.Assumed)
}

// MadeFor implements router.Restorable. A Stack has no object of its own, as callers can dial its Service.
func (Router) MadeFor(string, model.Key) bool { return false }

// Weighted implements router.Restorable.
func (Router) Weighted(set string, route model.Object) []string {
	live, is := route.(*VirtualService)
	if !is || live.Name != set {
		return nil
	}
	var services []string
	for _, target := range weightedTargets(live.Spec.HTTP) {
		services = append(services, cmp.Or(serviceOf(target.Destination.Host, live.Namespace), target.Destination.Host))
	}
	return services
}
