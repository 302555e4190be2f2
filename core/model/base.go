package model

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The flags of the features that are no router, workload or provider.
const (
	FlagAnalysis    FlagName = "enable-analysis-support"
	FlagConfigMaps  FlagName = "enable-configmap-support"
	FlagSecrets     FlagName = "enable-secret-support"
	FlagCredentials FlagName = "enable-pcs-support"
	FlagForwarding  FlagName = "enable-forward-support"
)

// Owners declares the kinds that own others. They are listed first, so that no list shows an object without its owner.
func Owners() Feature {
	return Feature{
		Kinds: []KindInfo{{
			Kind: KindStackSet, Version: v1.SchemeGroupVersion, Plural: "stacksets",
			Encoding: JSON, New: func() Object { return &v1.StackSet{} },
			Writes: []Verb{VerbPatch}, WritesStatus: true,
		}, {
			Kind: KindExperiment, Version: v1.SchemeGroupVersion, Plural: "stackexperiments",
			Encoding: JSON, New: func() Object { return &v1.StackExperiment{} },
			Writes: AllWrites(), WritesStatus: true, Flag: FlagAnalysis,
		}, {
			Kind: KindStack, Version: v1.SchemeGroupVersion, Plural: "stacks",
			Encoding: JSON, New: func() Object { return &v1.Stack{} },
			Writes: AllWrites(), WritesStatus: true, NamedAfterStack: true, OwnedByExperiments: true,
		}},
		Flags: []Flag{
			{Name: FlagAnalysis, Default: "true", Help: "Run analyses and experiments, if their CRDs are installed."},
			{Name: FlagForwarding, Help: "Let new Stacks of an annotated StackSet forward their traffic to another cluster."},
		},
	}
}

// Common declares the other kinds that any StackSet may have, whatever runs and routes it.
func Common() Feature {
	// Services and configuration go only with their Stack, by garbage collection. They need delete all the same:
	// under the admission plugin OwnerReferencesPermissionEnforcement, only those who may delete an object may
	// change its owners, as adopting and sharing do.
	return Feature{
		Kinds: []KindInfo{{
			Kind: KindService, Version: corev1.SchemeGroupVersion, Plural: "services",
			New: func() Object { return &corev1.Service{} }, Writes: AllWrites(), NamedAfterStack: true,
			Outline: offeredService,
		}, {
			Kind: KindHPA, Version: autoscalingv2.SchemeGroupVersion, Plural: "horizontalpodautoscalers",
			New: func() Object { return &autoscalingv2.HorizontalPodAutoscaler{} }, Writes: AllWrites(),
			Shrink: Shrinker(func(obj *autoscalingv2.HorizontalPodAutoscaler) {
				obj.Status = autoscalingv2.HorizontalPodAutoscalerStatus{}
			}),
		}, {
			Kind: KindConfigMap, Version: corev1.SchemeGroupVersion, Plural: "configmaps",
			New:    func() Object { return &corev1.ConfigMap{} },
			Writes: AllWrites(), Role: "configmaps", Flag: FlagConfigMaps,
		}, {
			Kind: KindSecret, Version: corev1.SchemeGroupVersion, Plural: "secrets",
			Encoding: MetadataOnly, New: func() Object { return &Stub{} },
			Writes: []Verb{VerbPatch, VerbDelete}, Role: "secrets", Flag: FlagSecrets,
		}, {
			Kind: KindCredentials, Version: v1.SchemeGroupVersion, Plural: "platformcredentialssets",
			Encoding: JSON, New: func() Object { return &v1.PlatformCredentialsSet{} },
			Writes: AllWrites(), Role: "credentials", Flag: FlagCredentials,
			Shrink: Shrinker(func(obj *v1.PlatformCredentialsSet) { obj.Status = v1.PlatformCredentialsStatus{} }),
		}},
		Flags: []Flag{
			{Name: FlagConfigMaps, Help: "Adopt and create the ConfigMaps in configurationResources."},
			{Name: FlagSecrets, Help: "Adopt the Secrets in configurationResources."},
			{Name: FlagCredentials, Help: "Create the PlatformCredentialsSets in configurationResources."},
		},
	}
}

// Templates declares the kinds that say what an analysis measures.
func Templates() Feature {
	return Feature{Kinds: []KindInfo{{
		Kind: KindTemplate, Version: v1.SchemeGroupVersion, Plural: "stackanalysistemplates",
		Encoding: JSON, New: func() Object { return &v1.StackAnalysisTemplate{} },
		Flag: FlagAnalysis, Needs: KindExperiment,
	}, {
		Kind: KindClusterTemplate, Version: v1.SchemeGroupVersion, Plural: "clusterstackanalysistemplates",
		Encoding: JSON, New: func() Object { return &v1.ClusterStackAnalysisTemplate{} },
		Flag: FlagAnalysis, Needs: KindExperiment, ClusterScoped: true,
	}}}
}

// offeredService keeps a foreign Service whole if its owner offers it to a StackSet.
func offeredService(obj Object, _ metav1.ObjectMeta) Object {
	if !Annotated(obj, v1.AnnotationAdoptBy) {
		return nil
	}
	return obj
}
