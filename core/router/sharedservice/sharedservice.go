// Package sharedservice is the router for spec.service: one Service for all the versions of an application.
//
// At rest the Service selects the pods of one Stack. With split: Replicas and several weighted Stacks it selects a
// label instead, which is put on as many pods of each as comes nearest to the weights.
//
// Neither shows the weights that were asked for. So where the Service is what carries them, they are stored in an
// annotation of it, and the labels follow that annotation. Beside another router and without a split it carries none.
package sharedservice

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// RoleSplit is the optional role that lets the controller label the pods of Stacks.
const RoleSplit = "service-split"

// Router implements router.Router.
type Router struct{ router.Defaults }

// Feature implements router.Router. Reading a pod is for finding out what became of an unanswered write.
func (Router) Feature() model.Feature {
	return model.Feature{Rights: []model.Right{
		{Kind: model.KindPod, Verbs: []model.Verb{model.VerbGet, model.VerbList, model.VerbPatch}, Role: RoleSplit},
	}}
}

// Traits implements router.Router.
func (Router) Traits() router.Traits { return router.Traits{Noun: "Service", Portless: true} }

// Fields implements router.Router.
func (Router) Fields() []string { return []string{"spec.service"} }

// Port implements router.Router.
func (Router) Port(*v1.Routing) (intstr.IntOrString, bool) { return intstr.IntOrString{}, false }

// AskedBy implements router.Router.
func (Router) AskedBy(set *v1.StackSet) bool { return set.Spec.Service != nil }

// nameOf returns the name of the Service that a StackSet asks for, or "".
func nameOf(set *v1.StackSet) string {
	if set.Spec.Service == nil {
		return ""
	}
	return cmp.Or(set.Spec.Service.Name, set.Name)
}

// StackSetNames implements router.Router.
func (Router) StackSetNames(set *v1.StackSet, wanted model.Wanted) {
	wanted.Want(model.KindService, nameOf(set))
}

// CarriesWeights implements router.Router.
func (Router) CarriesWeights(c *model.Container, key model.Key) bool {
	return key.Kind == model.KindService && (key.Name == nameOf(c.StackSet) || c.Owned.Get(key.Kind, key.Name) != nil)
}

// PodSelector implements router.PodReader.
func (Router) PodSelector(c *model.Container) string {
	if slices.ContainsFunc(servicesOf(c), mayHaveLabelled) {
		return labels.Set(c.PodLabels()).String()
	}
	return ""
}

// Read implements router.Router.
func (Router) Read(in *router.Input, role router.Role) router.Routes {
	services := servicesOf(in.Container)
	if services == nil && role.Leaving {
		return nil
	}
	return read(in, services, role.Assumed)
}

// servicesOf returns the StackSet's shared Services. There are several only after a change of
// spec.service.name, and the one that has the present name comes first.
func servicesOf(c *model.Container) []*corev1.Service {
	var services []*corev1.Service
	for _, obj := range c.Owned {
		if service, is := obj.(*corev1.Service); is && model.Annotated(obj, v1.AnnotationSharedService) {
			services = append(services, service)
		}
	}
	slices.SortStableFunc(services, func(a, b *corev1.Service) int {
		return model.TrueFirst(a.Name == nameOf(c.StackSet), b.Name == nameOf(c.StackSet))
	})
	return services
}

// MadeFor implements router.Restorable.
func (Router) MadeFor(string, model.Key) bool { return false }

// Weighted implements router.Restorable.
func (Router) Weighted(set string, route model.Object) []string {
	service, is := route.(*corev1.Service)
	if !is || service.Annotations[v1.AnnotationSharedService] != set {
		return nil
	}
	if stored := storedWeights(service); stored != nil {
		return slices.Sorted(maps.Keys(stored))
	}
	selector := service.Spec.Selector
	if version := cmp.Or(selector[model.LabelRevision], selector[v1.LabelStackVersion]); version != "" {
		return []string{set + "-" + version}
	}
	return nil
}
