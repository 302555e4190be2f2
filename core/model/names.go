package model

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// SegmentSuffix ends the name of the routes that carry a Stack's share of the traffic.
const SegmentSuffix = "-traffic-segment"

// WorkloadKind returns the kind of object that is to run an application's pods.
func WorkloadKind(application *v1.Application) Kind {
	if application.Group != nil {
		return KindPod
	}
	if application.Workload == v1.WorkloadCloneSet {
		return KindCloneSet
	}
	return KindDeployment
}

// Configuration returns the kind and name of the object that an item stands for.
// The kind is empty if the item names nothing.
func Configuration(item *v1.ConfigurationResource) (Kind, string) {
	switch {
	case item.ConfigMap != nil && item.ConfigMap.Name != "":
		return KindConfigMap, item.ConfigMap.Name
	case item.ConfigMapRef != nil && item.ConfigMapRef.Name != "":
		return KindConfigMap, item.ConfigMapRef.Name
	case item.SecretRef != nil && item.SecretRef.Name != "":
		return KindSecret, item.SecretRef.Name
	case item.PlatformCredentialsSet != nil && item.PlatformCredentialsSet.Name != "":
		return KindCredentials, item.PlatformCredentialsSet.Name
	}
	return "", ""
}

// wantedByStackSet visits the names that a StackSet may create.
func wantedByStackSet(c *Container, visit func(Kind, string)) {
	visit(KindStack, c.CurrentStack)
	wantedByRelease(c.StackSet, visit)
	wantedRoutes(&c.StackSet.Spec.Routing, c.StackSet.Name, visit)
	if c.StackSet.Spec.HTTPRoute != nil {
		visit(KindHTTPRoute, c.StackSet.Name)
	}
}

// wantedByStack visits the names that a Stack may create or refer to.
func wantedByStack(name string, application *v1.Application, routing *v1.Routing, visit func(Kind, string)) {
	visit(WorkloadKind(application), name)
	if visit(KindService, name); application.Group != nil {
		visit(KindService, name+ServeSuffix)
	}
	if application.Autoscaler != nil {
		visit(KindHPA, name)
	}
	wantedRoutes(routing, name, visit)
	wantedRoutes(routing, name+SegmentSuffix, visit)
	for i := range application.ConfigurationResources {
		visit(Configuration(&application.ConfigurationResources[i]))
	}
}

func wantedRoutes(routing *v1.Routing, name string, visit func(Kind, string)) {
	if routing.Ingress != nil {
		visit(KindIngress, name)
	}
	if routing.RouteGroup != nil {
		visit(KindRouteGroup, name)
	}
}

// Fit makes a name fit for any kind of object, and no longer than a limit. One that has to change ends in its hash.
func Fit(name string, limit int) string {
	if len(name) <= limit && validation.IsDNS1035Label(name) == nil {
		return name
	}
	hash, fit := Hash(name), strings.ReplaceAll(name, ".", "-")
	if fit < "a" {
		fit = "x" + fit
	}
	return strings.TrimRight(fit[:min(len(fit), limit-len(hash)-1)], "-") + "-" + hash
}
