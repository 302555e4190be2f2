// Package desired holds what a StackSet asks of its Stacks. It has one origin, which is spec.traffic or else the
// release, and it says nothing of what is safe: the weights reach the routes only through package gate.
package desired

import (
	"time"

	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
)

// State is what is desired of one container.
type State struct {
	// Stacks has an entry for each Stack.
	Stacks []Stack
	// Next is the weights to move to now. A release may be on its way to the Stacks' desired weights in several rounds.
	Next traffic.Weights
	// LastResort means that nothing serves. Next is then the gate's fallback, which is admitted even if it is not ready.
	LastResort bool
	// FirstWhenReady means that nothing has ever served, and that there is no fallback: Next waits for the gate.
	FirstWhenReady bool
	// MatchAndMirror is the requests that are to reach a candidate beside its weight.
	MatchAndMirror router.MatchAndMirror
	// Primary is for a router that sends everything to one Stack.
	Primary Primary
	// WriteBack means that spec.traffic is to be rewritten with the Stacks' weights, as that loses nothing.
	WriteBack bool
}

// Primary is the Stack that stands for the whole application. The zero value leaves that to the weights.
type Primary struct {
	// Chosen means that a release names the Stack.
	Chosen bool
	Stack  int
	// Held means that the present one stays, whichever that is.
	Held bool
}

// Stack is what is desired of one Stack.
type Stack struct {
	// Weight is where its traffic is to end up.
	Weight traffic.Weight
	Size   Size
	// Admission is what the gate asks of the Stack before its share grows.
	Admission Admission
	// Reserved means that the Stack is needed even without traffic, so that it is neither scaled down nor removed.
	Reserved bool
	// TTL, if set, is how long it keeps its pods without traffic, in place of the StackSet's scale-down TTL.
	TTL *time.Duration
}

// Admission is what the gate asks of a Stack whose share grows.
type Admission int

const (
	// WhenReady asks for enough ready units for the Stack's size.
	WhenReady Admission = iota
	// AsRefuge asks for one ready unit. It is for traffic that leaves a failed or unhealthy Stack.
	AsRefuge
	// ByForce asks for nothing but a route, as a person has said so.
	ByForce
)

// Size replaces a Stack's own size. It is laid over the spec and never stored in it, so no crash can leave one behind.
type Size struct {
	Mode     Mode
	Replicas int32
	// NoShrink keeps the Stack at least at the size that it has.
	NoShrink bool
}

// Mode is how a Size treats the spec and the autoscaler.
type Mode int

const (
	// FromSpec leaves the size to the spec.
	FromSpec Mode = iota
	// AtLeast raises the size, or the autoscaler's minimum.
	AtLeast
	// Instead replaces the size, or the autoscaler's minimum.
	Instead
	// Hold replaces the size, and pins the autoscaler to it.
	Hold
	// Retire keeps what pods there are, with no autoscaler to add more.
	Retire
)

// Retired is what is desired of a Stack that is to lose its pods as soon as it has drained.
func Retired() Stack { return Stack{Size: Size{Mode: Retire}, TTL: new(time.Duration)} }

// Weighted returns the state that asks for some weights, at once, and for nothing else.
func Weighted(weights traffic.Weights) State {
	state := State{Stacks: make([]Stack, len(weights)), Next: weights}
	for i, weight := range weights {
		state.Stacks[i].Weight = weight
	}
	return state
}

// Weights returns where the traffic of each Stack is to end up.
func (s *State) Weights() traffic.Weights {
	weights := make(traffic.Weights, len(s.Stacks))
	for i := range s.Stacks {
		weights[i] = s.Stacks[i].Weight
	}
	return weights
}
