// Package external is the router for spec.externalIngress. It has no objects:
// another controller reads the weights from the StackSet's status.traffic.
package external

import (
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Router implements router.Router.
type Router struct{ router.Defaults }

// Traits implements router.Router.
func (Router) Traits() router.Traits { return router.Traits{StatusOnly: true} }

// Fields implements router.Router.
func (Router) Fields() []string { return []string{"spec.externalIngress"} }

// Port implements router.Router.
func (Router) Port(routing *v1.Routing) (intstr.IntOrString, bool) {
	if routing.ExternalIngress == nil {
		return intstr.IntOrString{}, false
	}
	return routing.ExternalIngress.BackendPort, true
}

// Read implements router.Router.
func (Router) Read(in *router.Input, role router.Role) router.Routes {
	if role.Leaving {
		return nil
	}
	return routes{in: in}
}

// routes reaches every Stack, as status.traffic lists them all.
type routes struct {
	router.NoRoutes
	in *router.Input
}

// Frozen leaves the port to any router that stands beside this one, since status.traffic then has that one's.
func (r routes) Frozen(stack int) []string {
	routing := r.in.StackSet.Spec.Routing
	block := routing.ExternalIngress
	if routing == (v1.Routing{ExternalIngress: block}) && !r.in.LeadsTo(stack, block.BackendPort) {
		return []string{"spec.externalIngress.backendPort"}
	}
	return nil
}

func (routes) Reach(int) router.Reach { return router.Reaches }

// CheckMatchAndMirror leaves the question to the routers that stand beside this one. Without any, the Table refuses.
func (routes) CheckMatchAndMirror(router.MatchAndMirror) error { return nil }

// Obstacles implements router.Inherited. stackset-controller honours all of spec.externalIngress.
func (Router) Obstacles(*v1.StackSet) []router.Obstacle { return nil }
