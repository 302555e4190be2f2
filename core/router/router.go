// Package routes is the router seam: which objects carry a set of weights,
// in what order they are written, and what they carry now.
package router

import (
	"time"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
)

// router is one way of putting weights into objects. It is made for one container,
// and refers to Stacks by their position in it.
type router interface {
	// shares is what the live objects carry.
	shares() []Share
	// reaches reports whether the router's objects can send traffic to a Stack.
	reaches(stack int) bool
	// pending names an object that a Stack lacks before it can gain traffic, if any.
	pending(stack int) string
	// routeName is the name of the objects through which a Stack's traffic flows.
	routeName(stack int) string
	// segment returns the part of the traffic that is a Stack's, if the router has such a thing.
	segment(stack int) (traffic.Segment, bool)
	// carry plans the writes that put the goal into the objects. A router that is being
	// replaced keeps what it has up to date, and creates nothing.
	carry(b *change.Builder, goal Goal, replaced bool) change.Step
	// completeSince is since when the router has had every object that it needs to serve alone.
	completeSince() (time.Time, bool)
	// retire plans the deletion of all the router's objects.
	retire(b *change.Builder, after change.Step)
}

// Share is what the routes say about one Stack.
type Share struct {
	// Weight is the Stack's actual weight. Where a route is lost, it is the weight to restore.
	Weight traffic.Weight
	// Ungated is the most weight that the Stack can be given without any of its routes growing.
	Ungated traffic.Weight
	// Uncertain means that some route offers the Stack more than Weight, as happens halfway through a switch.
	Uncertain bool
	// Serving means that some route may send the Stack a request.
	Serving bool
	// ChangedAt is no earlier than the last write that changed the Stack's traffic.
	ChangedAt time.Time
}

// Goal is what the routes are to carry.
type Goal struct {
	// Weights is nil if no traffic may move.
	Weights traffic.Weights
	// Trial is the one that may stay, in a router that holds it in the same object as the weights.
	Trial Trial
	// Broken reports a Stack whose spec is unfit to render. Its share still moves.
	Broken func(stack int) bool
	// After is what a move has to wait for.
	After change.Step
}

// or returns the goal's weights, or else those that are carried now.
func (g Goal) or(shares []Share) traffic.Weights {
	if g.Weights != nil {
		return g.Weights
	}
	return weightsOf(shares)
}

func weightsOf(shares []Share) traffic.Weights {
	weights := make(traffic.Weights, len(shares))
	for i := range shares {
		weights[i] = shares[i].Weight
	}
	return weights
}

// fillUp scales the weights up to the whole if a serving Stack was lost.
func fillUp(c *model.Container, weights traffic.Weights) traffic.Weights {
	if weights.Sum() == traffic.Total {
		return weights
	}
	return traffic.Normalise(weights, traffic.PrecisionOf(c.StackSet).Fitting(weights...))
}
