package controller

import (
	"context"

	"github.com/stackshift-io/stackshift/controller/endpoint"
	"github.com/stackshift-io/stackshift/core/model"
)

// ChangeOptions gives later passes a changed copy of the options, and has every StackSet planned again.
// Passes in flight share the old value, so change must replace maps and not edit them. It may be called more than once.
// The sources keep the options of the start, so only what the planner alone reads may change.
func (c *Controller) ChangeOptions(change func(*model.Options)) {
	for {
		old := c.current.Load()
		options := *old
		change(&options)
		if c.current.CompareAndSwap(old, &options) {
			c.tickEarly()
			return
		}
	}
}

// SetEndpoints replaces the endpoints. A measurement in flight ends with the one that it began with.
// The pool gets them first, so that no plan asks it for an endpoint that it does not have yet.
func (c *Controller) SetEndpoints(endpoints endpoint.Set) {
	c.endpoints.Store(&endpoints)
	c.ChangeOptions(func(options *model.Options) { options.Endpoints = endpoints.Known() })
}

// measure goes by the endpoints as they are now, which may have lost the namespace since the request was planned.
func (c *Controller) measure(ctx context.Context, namespace string, request *model.MeasurementRequest) model.Reading {
	return c.endpoints.Load().Measure(ctx, namespace, request)
}
