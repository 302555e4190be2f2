package router

import (
	"slices"
	"time"

	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// LiveSplit is what one route object that divides requests between Services says. It is zero without the object.
type LiveSplit struct {
	Weighted []WeightedService
	// Named holds every Service that the object names, or that an earlier generation named which a proxy may still follow.
	Named []string
	// ChangedAt is when the proxies were last known to follow a change.
	ChangedAt time.Time
}

// WeightedService is a Service with its part of the requests, in any unit.
type WeightedService struct {
	Name   string
	Weight int32
}

// Split is what such an object means for the Stacks.
type Split struct {
	Shares []Share
	// OwnWeights means that the weights are the live object's own.
	OwnWeights bool
	// Dangling means that the object gives weight to a Service of no lasting Stack.
	Dangling bool
	// Reached holds, sorted, the Stacks' Services that some proxy may be sending requests to.
	Reached []string
}

// Has reports whether the Stacks have these weights.
func (s *Split) Has(weights traffic.Weights) bool { return slices.Equal(weights, WeightsOf(s.Shares)) }

// ReadSplit takes the assumed weights if the object gives no Stack any.
func ReadSplit(in *Input, live LiveSplit, assumed traffic.Weights) Split {
	split := Split{Shares: make([]Share, len(in.Stacks))}
	for _, service := range live.Named {
		if i, exists := StackBehind(in.Container, service); exists && !split.Shares[i].Serving {
			split.Shares[i].Serving = true
			split.Reached = append(split.Reached, in.Stacks[i].ServiceName)
		}
	}
	slices.Sort(split.Reached)

	amounts, precision := make([]v1.Weight, len(in.Stacks)), traffic.Finest
	for _, service := range live.Weighted {
		if i, exists := StackBehind(in.Container, service.Name); exists && !in.Stacks[i].Leaving() {
			amounts[i] += v1.Weight(service.Weight)
		} else {
			split.Dangling, precision = true, traffic.PrecisionOf(in.StackSet)
		}
	}
	weights := traffic.Normalise(amounts, precision)
	if split.OwnWeights = weights.Sum() > 0; !split.OwnWeights {
		weights = FillUp(in.Container, assumed)
	}
	for i, weight := range weights {
		share := &split.Shares[i]
		share.Weight, share.Ungated, share.ChangedAt = weight, weight, live.ChangedAt
		share.Serving = share.Serving || weight > 0
	}
	return split
}
