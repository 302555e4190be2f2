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

	"github.com/stackshift-io/stackshift/core/model"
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
	kind     model.Kind
	version  schema.GroupVersion
	plural   string
	encoding encoding
	empty    func() model.Object
}

// resources has owners before what they own.
var resources = []resource{
	{model.KindStackSet, v1.SchemeGroupVersion, "stacksets", plainJSON, func() model.Object { return &v1.StackSet{} }},
	{model.KindExperiment, v1.SchemeGroupVersion, "stackexperiments", plainJSON, func() model.Object { return &v1.StackExperiment{} }},
	{model.KindStack, v1.SchemeGroupVersion, "stacks", plainJSON, func() model.Object { return &v1.Stack{} }},
	{model.KindDeployment, appsv1.SchemeGroupVersion, "deployments", protobuf, func() model.Object { return &appsv1.Deployment{} }},
	{model.KindCloneSet, schema.FromAPIVersionAndKind(model.CloneSetAPIVersion, "").GroupVersion(), "clonesets", plainJSON, func() model.Object { return &model.CloneSet{} }},
	{model.KindService, corev1.SchemeGroupVersion, "services", protobuf, func() model.Object { return &corev1.Service{} }},
	{model.KindHPA, autoscalingv2.SchemeGroupVersion, "horizontalpodautoscalers", protobuf, func() model.Object { return &autoscalingv2.HorizontalPodAutoscaler{} }},
	{model.KindIngress, networkingv1.SchemeGroupVersion, "ingresses", protobuf, func() model.Object { return &networkingv1.Ingress{} }},
	{model.KindRouteGroup, v1.SchemeGroupVersion, "routegroups", plainJSON, func() model.Object { return &rgv1.RouteGroup{} }},
	{model.KindHTTPRoute, schema.GroupVersion(gwv1.GroupVersion), "httproutes", plainJSON, func() model.Object { return &gwv1.HTTPRoute{} }},
	{model.KindConfigMap, corev1.SchemeGroupVersion, "configmaps", protobuf, func() model.Object { return &corev1.ConfigMap{} }},
	{model.KindSecret, corev1.SchemeGroupVersion, "secrets", metadataOnly, func() model.Object { return &model.Stub{} }},
	{model.KindCredentials, v1.SchemeGroupVersion, "platformcredentialssets", plainJSON, func() model.Object { return &v1.PlatformCredentialsSet{} }},
	{model.KindTemplate, v1.SchemeGroupVersion, "stackanalysistemplates", plainJSON, func() model.Object { return &v1.StackAnalysisTemplate{} }},
	{model.KindClusterTemplate, v1.SchemeGroupVersion, "clusterstackanalysistemplates", plainJSON, func() model.Object { return &v1.ClusterStackAnalysisTemplate{} }},
	{model.KindJob, batchv1.SchemeGroupVersion, "jobs", protobuf, func() model.Object { return &batchv1.Job{} }},
	{model.KindRevision, appsv1.SchemeGroupVersion, "controllerrevisions", protobuf, func() model.Object { return &appsv1.ControllerRevision{} }},
	{model.KindClaim, corev1.SchemeGroupVersion, "persistentvolumeclaims", protobuf, func() model.Object { return &corev1.PersistentVolumeClaim{} }},
	{model.KindPod, corev1.SchemeGroupVersion, "pods", protobuf, func() model.Object { return &corev1.Pod{} }},
}

// selectors narrows the kinds that a cluster has very many of to the controller's own objects.
var selectors = map[model.Kind]string{
	model.KindJob: v1.LabelExperiment, model.KindRevision: v1.LabelRevision, model.KindClaim: v1.LabelClaimOf, model.KindPod: v1.LabelGroupIndex,
}

// Kinds returns the kinds that the options turn on, owners first.
func Kinds(options *model.Options) []model.Kind {
	var kinds []model.Kind
	for _, r := range resources {
		if _, on := options.Flag(r.kind); on {
			kinds = append(kinds, r.kind)
		}
	}
	return kinds
}
