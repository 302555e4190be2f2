// Package observed is the first stage of the planner. It reads what the
// workloads and the routes of a container are doing, and what is wrong with each Stack.
package observed

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/service"
	"github.com/stackshift-io/stackshift/core/workload"
)

// State is a container with all that can be seen of it. Nothing changes it once it is made.
type State struct {
	*model.Container
	// Stacks takes the place of the container's own list, and has the same order.
	Stacks []Stack
	Routes *router.Table
	// Routed means that the StackSet asks for a router. Without one there is no traffic to protect or to move.
	Routed bool
}

// Stack is a Stack with the state of its workload.
type Stack struct {
	*model.Stack
	Workload workload.Workload
	Live     workload.State
	// Scale is the StackSet's spec.replicas if that takes the place of the Stack's own. Replicas joins the two.
	Scale *int32
	// Parked means that the Stack is a version of a StackSet which is scaled to zero.
	Parked bool
	Checked
}

// Checked is what follows from checking a Stack's spec. What is wrong with one Stack harms no other.
type Checked struct {
	// InvalidSpec means that nothing can be rendered from the spec. What exists is still resized, and loses its traffic.
	InvalidSpec bool
	// InvalidRoutes means that no route can be rendered. It follows from InvalidSpec.
	InvalidRoutes bool
	// Ports holds those of the Stack's Service. It is nil if none can be rendered, or if NeedsNoService is set.
	Ports          []corev1.ServicePort
	NeedsNoService bool
}

// Read observes a container. The set has no writes, only the findings about invalid input.
func Read(c *model.Container) (*State, change.Set) {
	var k checker
	k.noteUnavailable(c, c.StackSet, &c.StackSet.Spec.Routing)
	state := read(c, func(s *Stack) Checked { return k.check(c, s) })
	return state, k.Set
}

// After observes the container as a plan's writes have left it. The Stacks stay as they were
// checked and diagnosed for that plan, so that a report tells of the specs that were acted on.
func (o *State) After(next *model.Container) *State {
	after := read(next, func(s *Stack) Checked {
		if i, known := o.StackIndex(s.Name); known {
			return o.Stacks[i].Checked
		}
		return Checked{}
	})
	for i := range after.Stacks {
		s := &after.Stacks[i]
		if was, known := o.StackIndex(s.Name); known && s.Live.Short() {
			s.Live.Diagnosis = o.Stacks[was].Live.Diagnosis
		}
	}
	return after
}

func read(c *model.Container, check func(*Stack) Checked) *State {
	o := &State{Container: c, Stacks: make([]Stack, len(c.Stacks)), Routed: builtin.Routers().Routes(c.StackSet)}
	backends := make([]router.Backend, len(c.Stacks))
	for i := range c.Stacks {
		s := &o.Stacks[i]
		s.Stack = &c.Stacks[i]
		s.Workload = builtin.Workloads().For(s.Stack)
		s.Live = Live(c, s.Stack)
		s.Live.Podless = s.Forwards()
		s.Scale, s.Parked = c.ScaleOf(s.Stack), model.Parked(c.StackSet) && !s.IsArm()
		if !s.Leaving() {
			s.Checked = check(s)
		}
		backends[i] = backendOf(c, s)
		backends[i].Portless = o.Routed && !model.Routed(&c.StackSet.Spec.Routing)
	}
	o.Routes = builtin.Routers().Read(&router.Input{Container: c, Backends: backends})
	return o
}

// Live returns what a Stack's units are doing, be they those of its own workload or of a referenced one.
func Live(c *model.Container, s *model.Stack) workload.State {
	if s.IsRevision() {
		return revisionOf(c, s).State
	}
	return builtin.Workloads().For(s).Observe(s)
}

// backendOf returns the port that routes send a Stack's traffic to. While the spec names
// one that the Service will not have, that is the last one that status.traffic reported.
func backendOf(c *model.Container, s *Stack) router.Backend {
	backend := router.Backend{
		Invalid: s.InvalidRoutes, Selector: s.Live.TrafficSelector(), Ready: s.Live.Ready,
		Size: s.Live.Size, Ports: s.Ports, Pods: servingTemplate(s.Stack),
	}
	backend.Port, backend.HasPort = builtin.Routers().StackPort(c, s.Stack)
	for i := range c.StackSet.Status.Traffic {
		entry := &c.StackSet.Status.Traffic[i]
		if backend.HasPort && entry.StackName == s.Name && entry.ServicePort != backend.Port && !usable(s, backend.Port) {
			backend.Port = entry.ServicePort
			break
		}
	}
	return backend
}

func usable(s *Stack, port intstr.IntOrString) bool {
	_, err := servicePorts(s.Stack, &port)
	return err == nil && builtin.Routers().Validate(&s.Spec.Routing) == nil
}

func servicePorts(s *model.Stack, backend *intstr.IntOrString) ([]corev1.ServicePort, error) {
	return service.Ports(s, servingTemplate(s), backend)
}

func servingTemplate(s *model.Stack) *corev1.PodTemplateSpec {
	application := &s.Spec.Application
	return builtin.Workloads().Asked(application).ServingTemplate(application)
}

// Unseen reports whether a Stack's units may be other than they seem, as a kind of its workload cannot be read.
func (o *State) Unseen(stack int) bool {
	return len(o.Outages) > 0 && slices.ContainsFunc(o.Stacks[stack].Workload.Feature().Kinds,
		func(info model.KindInfo) bool { return o.Outages[info.Kind].HidesObjects() })
}

// Dead reports whether a Stack is known to have no unit that could answer a request.
func (o *State) Dead(stack int) bool { return o.Stacks[stack].Live.Dead() && !o.Unseen(stack) }
