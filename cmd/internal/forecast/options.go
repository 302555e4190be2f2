package forecast

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/cmd/internal/document"
	"github.com/stackshift-io/stackshift/controller/endpoint"
	"github.com/stackshift-io/stackshift/core/assemble"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// readEndpoints takes the names and namespaces from the controller's file.
// It opens none of the credentials that the file names.
func (r *run) readEndpoints() {
	r.endpoints = model.Endpoints{standInEndpoint: {}}
	if r.EndpointsFile == "" {
		return
	}
	documents, err := document.Read(r.EndpointsFile, r.Stdin)
	r.report.refuse(err)
	for _, d := range documents {
		var file struct {
			Endpoints []endpoint.Config `json:"endpoints"`
		}
		r.report.refuse(d.Decode(&file))
		for _, config := range file.Endpoints {
			r.endpoints[config.Name] = model.Endpoint{Namespaces: config.Namespaces}
		}
	}
}

// container assembles an owner's container, with the options that the flags give and a guess at the rest.
// It returns nil for an experiment that belongs to a release, and so has no container of its own.
func (r *run) container(index *model.Index, owner model.Object) *model.Container {
	c := assemble.Container(index, model.OwnerOf(owner))
	if c == nil {
		return nil
	}
	options := r.Options
	options.ControllerID = owner.GetAnnotations()[v1.AnnotationController]
	options.Endpoints = maps.Clone(r.endpoints)
	if r.EndpointsFile == "" {
		for _, name := range endpointsIn(c) {
			options.Endpoints[name] = model.Endpoint{}
			r.report.note("endpoint names are not checked: pass the controller's --analysis-endpoints")
		}
	}
	if options.ClusterDomains == nil && builtin.Routers().HasPreviews(&c.StackSet.Spec.Routing) {
		r.guessOwnHosts(&options)
	}
	c.Options, c.Outages, c.Receivers = &options, r.outages, r.assumeReceivers(c.StackSet)
	return c
}

// guessOwnHosts sets the domains and the form that the hosts of existing Stacks show, and notes the guess.
func (r *run) guessOwnHosts(options *model.Options) {
	domains, namespaced := builtin.Routers().ClusterDomains(r.index)
	if domains == nil {
		r.report.note("the routes for each Stack's own host name are left out: pass the controller's --cluster-domain")
		return
	}
	options.ClusterDomains = domains
	r.report.note("--cluster-domain is taken to be %s, as the Stacks' routes have it", strings.Join(domains, " and "))
	if namespaced && !options.Flags.On(router.FlagNamespacedHosts) {
		flags := model.FlagValues{}
		maps.Copy(flags, options.Flags)
		flags.Turn(router.FlagNamespacedHosts, true)
		options.Flags = flags
		r.report.note("--%s is taken to be on, as the Stacks' routes have it", router.FlagNamespacedHosts)
	}
}

// endpointsIn returns the names in a container's templates and experiments that an endpoint could have.
func endpointsIn(c *model.Container) []string {
	var metrics []v1.AnalysisMetric
	for _, obj := range c.Others {
		if spec := templateSpec(obj); spec != nil {
			metrics = append(metrics, spec.Metrics...)
		}
	}
	for _, e := range c.Experiments {
		for _, frozen := range e.Status.Analyses {
			metrics = append(metrics, frozen.Metrics...)
		}
	}
	var names []string
	for i := range metrics {
		names = append(names, builtin.Providers().Endpoints(&metrics[i])...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return validation.IsDNS1123Label(name) != nil })
}

// templateSpec returns the spec of an analysis template of either kind, and nil for any other object.
func templateSpec(obj model.Object) *v1.AnalysisSpec {
	switch template := obj.(type) {
	case *v1.StackAnalysisTemplate:
		return &template.Spec
	case *v1.ClusterStackAnalysisTemplate:
		return &template.Spec
	}
	return nil
}
