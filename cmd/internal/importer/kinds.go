package importer

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"
)

// Kind is a kind of object that the importer reads.
type Kind struct {
	Name, group, plural, short string
	// versions are the API versions that a file may use. A cluster is asked for the first that it serves.
	versions []string
	// schema returns a new value of the kind's Go type, to check a file against. It is nil if there is no such type.
	schema func(apiVersion string) any
	// optional means that a user who may not list the kind gets a caution, and not an error.
	optional      bool
	clusterScoped bool
}

func typed[T any](string) any { return new(T) }

func autoscalerSchema(apiVersion string) any {
	if apiVersion == "autoscaling/v1" {
		return new(autoscalingv1.HorizontalPodAutoscaler)
	}
	return new(autoscalingv2.HorizontalPodAutoscaler)
}

var (
	deployments = &Kind{
		Name: "Deployment", group: "apps", plural: "deployments", short: "deploy",
		versions: []string{"v1"}, schema: typed[appsv1.Deployment],
	}
	cloneSets = &Kind{
		Name: "CloneSet", group: "apps.kruise.io", plural: "clonesets", short: "clone",
		versions: []string{"v1alpha1"},
	}
	leaderWorkerSets = &Kind{
		Name: "LeaderWorkerSet", group: "leaderworkerset.x-k8s.io", plural: "leaderworkersets", short: "lws",
		versions: []string{"v1"},
	}
	rollouts = &Kind{
		Name: "Rollout", group: "argoproj.io", plural: "rollouts", short: "ro",
		versions: []string{"v1alpha1"},
	}
	services = &Kind{
		Name: "Service", plural: "services",
		versions: []string{"v1"}, schema: typed[corev1.Service],
	}
	autoscalers = &Kind{
		Name: "HorizontalPodAutoscaler", group: "autoscaling", plural: "horizontalpodautoscalers",
		versions: []string{"v2", "v2beta2", "v1"}, schema: autoscalerSchema,
	}
	ingresses = &Kind{
		Name: "Ingress", group: "networking.k8s.io", plural: "ingresses",
		versions: []string{"v1"}, schema: typed[networkingv1.Ingress],
	}
	httpRoutes = &Kind{
		Name: "HTTPRoute", group: gwv1.GroupName, plural: "httproutes",
		versions: []string{"v1", "v1beta1"}, schema: typed[gwv1.HTTPRoute],
	}
	templates = &Kind{
		Name: "AnalysisTemplate", group: "argoproj.io", plural: "analysistemplates",
		versions: []string{"v1alpha1"},
	}
	clusterTemplates = &Kind{
		Name: "ClusterAnalysisTemplate", group: "argoproj.io", plural: "clusteranalysistemplates",
		versions: []string{"v1alpha1"}, clusterScoped: true,
	}
	stackSets = &Kind{
		Name: "StackSet", group: "zalando.org", plural: "stacksets",
		versions: []string{"v1"},
	}
	kruiseRollouts = &Kind{
		Name: "Rollout", group: "rollouts.kruise.io", plural: "rollouts",
		versions: []string{"v1beta1", "v1alpha1"}, optional: true,
	}
	canaries = &Kind{
		Name: "Canary", group: "flagger.app", plural: "canaries",
		versions: []string{"v1beta1"}, optional: true,
	}
	metricTemplates = &Kind{
		Name: "MetricTemplate", group: "flagger.app", plural: "metrictemplates",
		versions: []string{"v1beta1"}, optional: true,
	}
	scaledObjects = &Kind{
		Name: "ScaledObject", group: "keda.sh", plural: "scaledobjects",
		versions: []string{"v1alpha1"}, optional: true,
	}
	ingressClasses = &Kind{
		Name: "IngressClass", group: "networking.k8s.io", plural: "ingressclasses",
		versions: []string{"v1"}, schema: typed[networkingv1.IngressClass], optional: true, clusterScoped: true,
	}
	grpcRoutes = &Kind{
		Name: "GRPCRoute", group: gwv1.GroupName, plural: "grpcroutes",
		versions: []string{"v1"}, schema: typed[gwv1.GRPCRoute], optional: true,
	}
	virtualServices = &Kind{
		Name: "VirtualService", group: "networking.istio.io", plural: "virtualservices",
		versions: []string{"v1", "v1beta1", "v1alpha3"}, optional: true,
	}
	destinationRules = &Kind{
		Name: "DestinationRule", group: "networking.istio.io", plural: "destinationrules",
		versions: []string{"v1", "v1beta1", "v1alpha3"}, optional: true,
	}
	budgets = &Kind{
		Name: "PodDisruptionBudget", group: "policy", plural: "poddisruptionbudgets",
		versions: []string{"v1"}, schema: typed[policyv1.PodDisruptionBudget], optional: true,
	}
	networkPolicies = &Kind{
		Name: "NetworkPolicy", group: "networking.k8s.io", plural: "networkpolicies",
		versions: []string{"v1"}, schema: typed[networkingv1.NetworkPolicy], optional: true,
	}

	workloadKinds = []*Kind{deployments, cloneSets, leaderWorkerSets, rollouts}
	// companionKinds release a workload that is an object of its own.
	companionKinds = []*Kind{kruiseRollouts, canaries}
	// routeKinds has Ingresses last, as one may become an httpRoute if no HTTPRoute has.
	routeKinds   = []*Kind{httpRoutes, grpcRoutes, virtualServices, ingresses}
	relatedKinds = []*Kind{
		services, autoscalers, scaledObjects, ingresses, ingressClasses, httpRoutes, grpcRoutes, virtualServices,
		destinationRules, budgets, networkPolicies, templates, clusterTemplates, metricTemplates, stackSets,
	}
	allKinds = slices.Concat(workloadKinds, companionKinds, relatedKinds)
)
