package world

import (
	"cmp"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// SegmentSuffix ends the name of the routes that carry a Stack's share of the traffic.
const SegmentSuffix = "-traffic-segment"

// Version returns the version that a StackSet's template names.
func Version(set *v1.StackSet) string {
	return cmp.Or(set.Spec.StackTemplate.Spec.Version, "default")
}

// CurrentStackName returns the name of the Stack that a StackSet's template describes.
func CurrentStackName(set *v1.StackSet) string { return set.Name + "-" + Version(set) }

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
func wantedByStackSet(set *v1.StackSet, visit func(Kind, string)) {
	visit(KindStack, CurrentStackName(set))
	wantedRoutes(&set.Spec.Routing, set.Name, visit)
}

// wantedByStack visits the names that a Stack may create or refer to.
func wantedByStack(stack *v1.Stack, visit func(Kind, string)) {
	visit(KindDeployment, stack.Name)
	visit(KindService, stack.Name)
	if stack.Spec.Autoscaler != nil {
		visit(KindHPA, stack.Name)
	}
	wantedRoutes(&stack.Spec.Routing, stack.Name, visit)
	wantedRoutes(&stack.Spec.Routing, stack.Name+SegmentSuffix, visit)
	for i := range stack.Spec.ConfigurationResources {
		visit(Configuration(&stack.Spec.ConfigurationResources[i]))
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
