// Package kube is the controller's one client of the API server, for every kind alike.
package kube

import (
	rgv1 "github.com/szuecs/routegroup-client/apis/zalando.org/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/world"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// encoding is how a kind travels.
type encoding int

const (
	// protobuf is for built-in kinds.
	protobuf encoding = iota
	// plainJSON is for custom kinds. They are decoded one by one, so that one bad object spoils no list.
	plainJSON
	// metadataOnly keeps the data of Secrets from ever reaching this process.
	metadataOnly
)

type resource struct {
	kind     world.Kind
	version  schema.GroupVersion
	plural   string
	encoding encoding
	empty    func() world.Object
}

// resources has owners before what they own.
var resources = []resource{
	{world.KindStackSet, v1.SchemeGroupVersion, "stacksets", plainJSON, func() world.Object { return &v1.StackSet{} }},
	{world.KindExperiment, v1.SchemeGroupVersion, "stackexperiments", plainJSON, func() world.Object { return &v1.StackExperiment{} }},
	{world.KindStack, v1.SchemeGroupVersion, "stacks", plainJSON, func() world.Object { return &v1.Stack{} }},
	{world.KindDeployment, appsv1.SchemeGroupVersion, "deployments", protobuf, func() world.Object { return &appsv1.Deployment{} }},
	{world.KindCloneSet, schema.FromAPIVersionAndKind(world.CloneSetAPIVersion, "").GroupVersion(), "clonesets", plainJSON, func() world.Object { return &world.CloneSet{} }},
	{world.KindService, corev1.SchemeGroupVersion, "services", protobuf, func() world.Object { return &corev1.Service{} }},
	{world.KindHPA, autoscalingv2.SchemeGroupVersion, "horizontalpodautoscalers", protobuf, func() world.Object { return &autoscalingv2.HorizontalPodAutoscaler{} }},
	{world.KindIngress, networkingv1.SchemeGroupVersion, "ingresses", protobuf, func() world.Object { return &networkingv1.Ingress{} }},
	{world.KindRouteGroup, v1.SchemeGroupVersion, "routegroups", plainJSON, func() world.Object { return &rgv1.RouteGroup{} }},
	{world.KindHTTPRoute, schema.GroupVersion(gwv1.GroupVersion), "httproutes", plainJSON, func() world.Object { return &gwv1.HTTPRoute{} }},
	{world.KindConfigMap, corev1.SchemeGroupVersion, "configmaps", protobuf, func() world.Object { return &corev1.ConfigMap{} }},
	{world.KindSecret, corev1.SchemeGroupVersion, "secrets", metadataOnly, func() world.Object { return &world.Stub{} }},
	{world.KindCredentials, v1.SchemeGroupVersion, "platformcredentialssets", plainJSON, func() world.Object { return &v1.PlatformCredentialsSet{} }},
	{world.KindTemplate, v1.SchemeGroupVersion, "stackanalysistemplates", plainJSON, func() world.Object { return &v1.StackAnalysisTemplate{} }},
	{world.KindClusterTemplate, v1.SchemeGroupVersion, "clusterstackanalysistemplates", plainJSON, func() world.Object { return &v1.ClusterStackAnalysisTemplate{} }},
	{world.KindJob, batchv1.SchemeGroupVersion, "jobs", protobuf, func() world.Object { return &batchv1.Job{} }},
	{world.KindRevision, appsv1.SchemeGroupVersion, "controllerrevisions", protobuf, func() world.Object { return &appsv1.ControllerRevision{} }},
	{world.KindClaim, corev1.SchemeGroupVersion, "persistentvolumeclaims", protobuf, func() world.Object { return &corev1.PersistentVolumeClaim{} }},
	{world.KindPod, corev1.SchemeGroupVersion, "pods", protobuf, func() world.Object { return &corev1.Pod{} }},
}

// selectors narrows the kinds that a cluster has very many of to the controller's own objects.
var selectors = map[world.Kind]string{
	world.KindJob: v1.LabelExperiment, world.KindRevision: v1.LabelRevision, world.KindClaim: v1.LabelClaimOf, world.KindPod: v1.LabelGroupIndex,
}

// Kinds returns the kinds that the options turn on, owners first.
func Kinds(options *world.Options) []world.Kind {
	var kinds []world.Kind
	for _, r := range resources {
		if _, on := options.Flag(r.kind); on {
			kinds = append(kinds, r.kind)
		}
	}
	return kinds
}
