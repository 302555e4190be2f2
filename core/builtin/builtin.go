// Package builtin is the one list of routers, workloads and providers. No other package
// of the product imports one of them, so the planner needs no change for a new one.
// The pages docs/internals/adding-a-*.md list the steps.
package builtin

import (
	"github.com/stackshift-io/stackshift/core/budget"
	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/router/external"
	"github.com/stackshift-io/stackshift/core/router/gateway"
	"github.com/stackshift-io/stackshift/core/router/istio"
	"github.com/stackshift-io/stackshift/core/router/ownservice"
	"github.com/stackshift-io/stackshift/core/router/sharedservice"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	"github.com/stackshift-io/stackshift/core/router/workers"
	"github.com/stackshift-io/stackshift/core/workload"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
	"github.com/stackshift-io/stackshift/core/workload/groups"
)

// These are made once, as every pass asks for them. Nothing may change them.
var (
	routers = router.List{
		skipper.Router{}, gateway.Router{Protocol: gateway.HTTP}, gateway.Router{Protocol: gateway.GRPC},
		istio.Router{}, sharedservice.Router{}, external.Router{}, workers.Router{}, ownservice.Router{},
	}
	workloads = workload.List{deployment.Workload{}, cloneset.Workload{}, groups.Workload{}}

	kinds = model.NewKinds(Features()...)
)

// Routers returns all routers.
func Routers() router.List { return routers }

// Workloads returns all workloads.
func Workloads() workload.List { return workloads }

// Kinds returns all the kinds that the controller reads.
func Kinds() *model.Kinds { return kinds }

// Features returns all that declares kinds, rights or flags, with the kinds that own others first.
func Features() []model.Feature {
	features := []model.Feature{model.Owners()}
	for _, w := range workloads {
		features = append(features, w.Feature())
		if referable, is := w.(workload.Referable); is {
			features = append(features, referable.ReferenceFeature())
		}
	}
	features = append(features, groups.GangFeature())
	features = append(features, model.Common(), budget.Feature(), model.Inspection(), router.Common())
	features = append(features, loan.Feature(model.Kind(workloads.Default().Traits().Name)))
	for _, r := range routers {
		features = append(features, r.Feature())
	}
	features = append(features, model.Templates())
	for _, p := range providers {
		features = append(features, p.Feature())
	}
	return features
}

// Flags returns the flags of all features.
func Flags() []model.Flag {
	var flags []model.Flag
	for _, feature := range Features() {
		flags = append(flags, feature.Flags...)
	}
	return flags
}

// DefaultOptions returns the options of a controller that is given none of those flags.
func DefaultOptions() model.Options {
	return model.Options{Kinds: kinds, Flags: model.DefaultValues(Flags())}
}
