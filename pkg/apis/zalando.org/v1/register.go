package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	// GroupName is the API group of every kind in this package.
	GroupName = "zalando.org"
	// APIVersion is the apiVersion of every kind in this package.
	APIVersion = GroupName + "/v1"
)

// SchemeGroupVersion identifies this API.
var SchemeGroupVersion = schema.GroupVersion{Group: GroupName, Version: "v1"}

// AddToScheme registers this API's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(SchemeGroupVersion,
		&StackSet{}, &StackSetList{},
		&Stack{}, &StackList{},
		&StackExperiment{}, &StackExperimentList{},
		&StackAnalysisTemplate{}, &StackAnalysisTemplateList{},
		&ClusterStackAnalysisTemplate{}, &ClusterStackAnalysisTemplateList{},
		&PlatformCredentialsSet{}, &PlatformCredentialsSetList{},
	)
	metav1.AddToGroupVersion(scheme, SchemeGroupVersion)
	return nil
}
