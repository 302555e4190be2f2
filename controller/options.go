package controller

import (
	"context"

	"github.com/stackshift-io/stackshift/controller/endpoint"
	"github.com/stackshift-io/stackshift/core/model"
)

// SetEndpoints replaces the endpoints, and has every StackSet planned again. It is for one goroutine at a time.
// A measurement in flight ends with the endpoint that it began with, and a pass in flight with its options.
// The pool gets them first, so that no plan asks it for an endpoint that it does not have yet.
func (c *Controller) SetEndpoints(endpoints endpoint.Set) {
	c.endpoints.Store(&endpoints)
	options := *c.current.Load()
	options.Endpoints = endpoints.Known()
	c.current.Store(&options)
	c.tickEarly()
}

// measure goes by the endpoints as they are now, which may have lost the namespace since the request was planned.
func (c *Controller) measure(ctx context.Context, namespace string, request *model.MeasurementRequest) model.Reading {
	return c.endpoints.Load().Measure(ctx, namespace, request)
}
