package core

import (
	"fmt"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// These limits keep the planning of one StackSet short, whatever its owner writes.
const (
	// MaxStacks is the number of Stacks at which a StackSet gets no further one.
	MaxStacks = 500
	// MaxListLength bounds each list that the planner walks: hosts, routes, metrics, configuration and weights.
	MaxListLength = 1000
)

func checkLimits(application *v1.Application, routing *v1.Routing) error {
	var err error
	check := func(field string, length int) {
		if length > MaxListLength {
			err = tooLong(field, length)
		}
	}
	check("configurationResources", len(application.ConfigurationResources))
	if application.Autoscaler != nil {
		check("autoscaler.metrics", len(application.Autoscaler.Metrics))
	}
	if routing.Ingress != nil {
		check("ingress.hosts", len(routing.Ingress.Hosts))
	}
	if group := routing.RouteGroup; group != nil {
		check("routegroup.hosts", len(group.Hosts))
		check("routegroup.routes", len(group.Routes))
		check("routegroup.additionalBackends", len(group.AdditionalBackends))
	}
	return err
}

func tooLong(field string, length int) error {
	return fmt.Errorf("%s has %d items, and the limit is %d: shorten it, or split the application", field, length, MaxListLength)
}
