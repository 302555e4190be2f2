package simulation

import (
	"maps"
	"slices"

	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// App is the name of the StackSet that NewApp describes.
const App = "app"

// Option changes a StackSet.
type Option = func(*v1.StackSet)

// NewApp returns a StackSet at version v1 with two pods, routed by an Ingress.
func NewApp(options ...Option) *v1.StackSet {
	set := &v1.StackSet{
		ObjectMeta: metav1.ObjectMeta{Name: App, Namespace: Namespace, Labels: map[string]string{v1.LabelApplication: App}},
	}
	template := &set.Spec.StackTemplate.Spec
	template.Version = "v1"
	template.Replicas = ptr.To[int32](2)
	template.PodTemplate.Spec.Containers = []corev1.Container{
		{
			Name:  "app",
			Image: "app",
			Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: 80, Protocol: corev1.ProtocolTCP}},
		},
	}
	ViaIngress(set)
	for _, option := range options {
		option(set)
	}
	return set
}

// Change edits the StackSet App as its user.
func (c *Cluster) Change(options ...Option) {
	Edit(c, App, func(set *v1.StackSet) {
		for _, option := range options {
			option(set)
		}
	})
}

// ViaIngress routes with an Ingress alone.
func ViaIngress(set *v1.StackSet) {
	set.Spec.Routing = v1.Routing{
		Ingress: &v1.Ingress{Hosts: []string{"app.example.org"}, BackendPort: intstr.FromInt32(80), Path: "/"},
	}
}

// ViaRouteGroup routes with a RouteGroup alone.
func ViaRouteGroup(set *v1.StackSet) {
	set.Spec.Routing = v1.Routing{RouteGroup: &v1.RouteGroup{
		Hosts: []string{"app.example.org"}, BackendPort: 80, Routes: []rgv1.RouteGroupRouteSpec{{PathSubtree: "/"}},
	}}
}

// ViaBoth routes with an Ingress and a RouteGroup.
func ViaBoth(set *v1.StackSet) {
	ViaIngress(set)
	ingress := set.Spec.Ingress
	ViaRouteGroup(set)
	set.Spec.Ingress = ingress
}

// ViaGateway routes with an HTTPRoute alone.
func ViaGateway(set *v1.StackSet) {
	Unrouted(set)
	AlsoViaGateway(set)
}

// AlsoViaGateway puts an HTTPRoute beside the routes that there are.
func AlsoViaGateway(set *v1.StackSet) {
	set.Spec.HTTPRoute = &v1.HTTPRoute{
		ParentRefs:  []gwv1.ParentReference{{Name: "public"}},
		Hostnames:   []gwv1.Hostname{"app.example.org"},
		BackendPort: 80,
	}
}

// ViaExternal leaves routing to another controller.
func ViaExternal(set *v1.StackSet) {
	set.Spec.Routing = v1.Routing{ExternalIngress: &v1.ExternalIngress{BackendPort: intstr.FromInt32(80)}}
}

// Unrouted removes all routing.
func Unrouted(set *v1.StackSet) { set.Spec.Routing, set.Spec.Service = v1.Routing{}, nil }

// Version sets the template's version.
func Version(version string) Option {
	return func(set *v1.StackSet) { set.Spec.StackTemplate.Spec.Version = version }
}

// Replicas sets the template's replicas.
func Replicas(replicas int32) Option {
	return func(set *v1.StackSet) { set.Spec.StackTemplate.Spec.Replicas = &replicas }
}

// Autoscaled gives the template an autoscaler on CPU.
func Autoscaled(least, most int32) Option {
	return func(set *v1.StackSet) {
		set.Spec.StackTemplate.Spec.Autoscaler = &v1.Autoscaler{
			MinReplicas: &least,
			MaxReplicas: most,
			Metrics:     []v1.Metric{{Type: v1.MetricCPU, AverageUtilization: ptr.To[int32](60)}},
		}
	}
}

// InGroups makes each replica a group of pods, with any further settings.
func InGroups(size int32, settings ...func(*v1.Group)) Option {
	return func(set *v1.StackSet) {
		set.Spec.StackTemplate.Spec.Group = &v1.Group{Size: &size}
		for _, setting := range settings {
			setting(set.Spec.StackTemplate.Spec.Group)
		}
	}
}

// Annotated sets an annotation of the StackSet.
func Annotated(key, value string) Option {
	return func(set *v1.StackSet) { metav1.SetMetaDataAnnotation(&set.ObjectMeta, key, value) }
}

// Lifecycle sets the scale-down TTL and the limit.
func Lifecycle(ttlSeconds int64, limit int32) Option {
	return func(set *v1.StackSet) {
		set.Spec.StackLifecycle.ScaledownTTLSeconds = &ttlSeconds
		set.Spec.StackLifecycle.Limit = &limit
	}
}

// Split holds weights by version.
type Split map[string]v1.Weight

// Traffic sets spec.traffic.
func Traffic(split Split) Option {
	return func(set *v1.StackSet) {
		set.Spec.Traffic = nil
		for _, version := range slices.Sorted(maps.Keys(split)) {
			entry := v1.DesiredTraffic{StackName: set.Name + "-" + version, Weight: split[version]}
			set.Spec.Traffic = append(set.Spec.Traffic, entry)
		}
	}
}

// Reported returns the weights above zero in the status of App.
func (c *Cluster) Reported() Split {
	split := Split{}
	for _, entry := range Get[*v1.StackSet](c, App).Status.Traffic {
		if entry.Weight > 0 {
			split[entry.StackName[len(App)+1:]] = entry.Weight
		}
	}
	return split
}
