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
	"github.com/stackshift-io/stackshift/core/router/gateway"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// readEndpoints takes the names and namespaces from the controller's file. It opens none of the credentials that the file names.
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
func (r *run) container(index *model.Index, owner model.Object) *model.Container {
	c := assemble.Container(index, model.OwnerOf(owner))
	if c == nil {
		return nil
	}
	options := r.Options
	options.ControllerID, options.Endpoints = owner.GetAnnotations()[v1.AnnotationController], maps.Clone(r.endpoints)
	if r.EndpointsFile == "" {
		for _, name := range endpointsIn(c) {
			options.Endpoints[name] = model.Endpoint{}
			r.report.note("endpoint names are not checked: pass the controller's --analysis-endpoints")
		}
	}
	if spec := &c.StackSet.Spec; options.ClusterDomains == nil && (spec.Ingress != nil || spec.RouteGroup != nil || spec.HTTPRoute != nil) {
		if options.ClusterDomains = r.clusterDomains(); options.ClusterDomains == nil {
			r.report.note("the routes for each Stack's own host name are left out: pass the controller's --cluster-domain")
		} else {
			r.report.note("--cluster-domain is taken to be %s, as the Stacks' routes have it", strings.Join(options.ClusterDomains, " and "))
		}
	}
	c.Options, c.Outages = &options, r.outages
	return c
}

// endpointsIn returns the names in a container's templates and experiments that an endpoint could have.
func endpointsIn(c *model.Container) (names []string) {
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
	for i := range metrics {
		names = append(names, builtin.Providers().Endpoints(&metrics[i])...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return validation.IsDNS1123Label(name) != nil })
}

func templateSpec(obj model.Object) *v1.AnalysisSpec {
	switch template := obj.(type) {
	case *v1.StackAnalysisTemplate:
		return &template.Spec
	case *v1.ClusterStackAnalysisTemplate:
		return &template.Spec
	}
	return nil
}

// clusterDomains reads the domains off the hosts STACK.DOMAIN of the routes that are named after a Stack.
func (r *run) clusterDomains() (domains []string) {
	for stack := range r.index.All(model.KindStack) {
		for _, kind := range []model.Kind{skipper.KindIngress, skipper.KindRouteGroup, gateway.KindHTTPRoute} {
			for _, host := range builtin.Routers().Hosts(r.index.Get(keyOf(kind, stack.GetNamespace(), stack.GetName()))) {
				if domain, own := strings.CutPrefix(host, stack.GetName()+"."); own {
					domains = appendNew(domains, domain)
				}
			}
		}
	}
	slices.Sort(domains)
	return domains
}
