package router

import (
	"errors"
	"time"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Defaults implements the optional methods of Router by accepting everything and wanting nothing.
type Defaults struct{}

// Feature implements Router.
func (Defaults) Feature() model.Feature { return model.Feature{} }

// AskedBy implements Router.
func (Defaults) AskedBy(*v1.StackSet) bool { return false }

// Validate implements Router.
func (Defaults) Validate(*v1.Routing) error { return nil }

// CheckLimits implements Router.
func (Defaults) CheckLimits(*v1.Routing) error { return nil }

// CheckNew implements Router.
func (Defaults) CheckNew(*v1.Routing) error { return nil }

// CheckName implements Router.
func (Defaults) CheckName(*model.Container, string) error { return nil }

// CheckStack implements Router.
func (Defaults) CheckStack(*model.Container, *model.Stack) *change.Problem { return nil }

// Unavailable implements Router.
func (Defaults) Unavailable(*model.Container, *v1.Routing) *change.Problem { return nil }

// StackSetNames implements Router.
func (Defaults) StackSetNames(*v1.StackSet, model.Wanted) {}

// StackNames implements Router.
func (Defaults) StackNames(*v1.StackSet, string, *v1.Routing, model.Wanted) {}

// Annotation implements Router.
func (Defaults) Annotation(*model.Container) change.Annotation { return change.Annotation{} }

// Hosts implements Router.
func (Defaults) Hosts(model.Object) []string { return nil }

// NeighbourHosts implements Router.
func (Defaults) NeighbourHosts(*v1.Routing) []string { return nil }

// CarriesWeights implements Router.
func (Defaults) CarriesWeights(*model.Container, model.Key) bool { return false }

// Hidden implements Router.
func (Defaults) Hidden(*model.Container) string { return "" }

// NoRoutes implements Routes for a router that has no objects, reaches no Stack and plans nothing.
type NoRoutes struct{}

// State implements Routes.
func (NoRoutes) State() State { return State{} }

// Reach implements Routes.
func (NoRoutes) Reach(int) Reach { return NoRoute }

// Pending implements Routes.
func (NoRoutes) Pending(int) string { return "" }

// Stranded implements Routes.
func (NoRoutes) Stranded(int, []model.Key) bool { return false }

// Frozen implements Routes.
func (NoRoutes) Frozen(int) []string { return nil }

// OwnHost implements Routes.
func (NoRoutes) OwnHost(*model.Stack) string { return "" }

// CheckWeights implements Routes.
func (NoRoutes) CheckWeights(traffic.Weights) string { return "" }

// CompleteSince implements Routes.
func (NoRoutes) CompleteSince() (time.Time, bool) { return time.Time{}, false }

// CheckMatchAndMirror implements Routes. It refuses, so that no step passes with requests that were never routed.
func (NoRoutes) CheckMatchAndMirror(asked MatchAndMirror) error {
	return errors.New(asked.Subject() + " are beyond one of the StackSet's routers: remove them")
}

// HasMatchAndMirror implements Routes.
func (NoRoutes) HasMatchAndMirror(MatchAndMirror) bool { return true }

// RequestMetric implements Routes.
func (NoRoutes) RequestMetric(int, v1.MetricType) (Metric, bool) { return Metric{}, false }

// RouteIDs implements Routes.
func (NoRoutes) RouteIDs(*model.Stack) string { return "" }

// PlanWeights implements Routes.
func (NoRoutes) PlanWeights(*change.Builder, Goal) change.Task { return change.Task{} }

// PlanMatchAndMirror implements Routes.
func (NoRoutes) PlanMatchAndMirror(*change.Builder, MatchAndMirror, change.Task) change.Task {
	return change.Task{}
}

// PlanPreview implements Routes.
func (NoRoutes) PlanPreview(*change.Builder, int) {}

// PlanConversionEnd implements Routes.
func (NoRoutes) PlanConversionEnd(*change.Builder, change.Task) {}

// PlanRemoval implements Routes.
func (NoRoutes) PlanRemoval(*change.Builder, change.Task) {}
