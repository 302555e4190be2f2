// Package workers is the router for spec.release.split. Workers fetch their own work, so nothing is routed: a weight
// stands in status.traffic, and takes effect through the number of pods that the planner gives the Stack.
package workers

import (
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Router implements router.Router.
type Router struct{ router.Defaults }

// Traits implements router.Router.
func (Router) Traits() router.Traits { return router.Traits{StatusOnly: true, Portless: true} }

// Fields implements router.Router.
func (Router) Fields() []string { return []string{"spec.release.split"} }

// Port implements router.Router.
func (Router) Port(*v1.Routing) (intstr.IntOrString, bool) { return intstr.IntOrString{}, false }

// AskedBy implements router.Router.
func (Router) AskedBy(set *v1.StackSet) bool { return model.RunsWorkers(set) }

// Read implements router.Router.
func (Router) Read(in *router.Input, role router.Role) router.Routes {
	if role.Leaving {
		return nil
	}
	return routes{in: in}
}

// routes implements router.Routes.
type routes struct {
	router.NoRoutes

	in *router.Input
}

// State counts every ready pod, as nothing keeps one from working, whatever the weight of its Stack.
func (r routes) State() router.State {
	pods := make([]int32, len(r.in.Backends))
	for i := range pods {
		pods[i] = r.in.Backends[i].Ready
	}
	return router.State{Pods: pods}
}

// Reach leaves the question to any router that carries requests, as those would be lost without its route.
func (r routes) Reach(int) router.Reach {
	if model.Routed(&r.in.StackSet.Spec.Routing) {
		return router.NoRoute
	}
	return router.Reaches
}

// CheckMatchAndMirror leaves the question to the routers that stand beside this one. Without any, the Table refuses.
func (routes) CheckMatchAndMirror(router.MatchAndMirror) error { return nil }
