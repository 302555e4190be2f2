package model

import (
	"cmp"
	"fmt"

	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// These limits keep the planning of one StackSet short, whatever its owner writes.
const (
	// MaxStacks is the number of Stacks at which a StackSet gets no further one.
	MaxStacks = 500
	// MaxListLength bounds each list that the planner walks: hosts, routes, metrics, configuration and weights.
	MaxListLength = 1000
)

// CheckLength refuses a list that is longer than MaxListLength.
func CheckLength(field string, length int) error {
	if length <= MaxListLength {
		return nil
	}
	return fmt.Errorf("%s has %d items, and the limit is %d: shorten it, or split the application",
		field, length, MaxListLength)
}

// CheckLists refuses an application with a list that is longer than MaxListLength.
func CheckLists(application *v1.Application) error {
	return cmp.Or(
		CheckLength("autoscaler.metrics", len(ptr.Deref(application.Autoscaler, v1.Autoscaler{}).Metrics)),
		CheckLength("configurationResources", len(application.ConfigurationResources)),
	)
}
