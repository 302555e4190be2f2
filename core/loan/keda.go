package loan

import (
	"cmp"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// KindScaledObject is the kind of KEDA's autoscaler.
const KindScaledObject model.Kind = "ScaledObject"

// annotationPaused has KEDA delete its HPA, and leave the replicas as they are.
const (
	annotationPaused                 = "autoscaling.keda.sh/paused"
	kedaPaused       model.FieldName = "metadata.annotations[" + annotationPaused + "]"
)

// ScaledObject is the part of one of KEDA's that the controller reads.
type ScaledObject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec ScaledObjectSpec `json:"spec"`
}

// ScaledObjectSpec is the part of its spec that the controller reads.
type ScaledObjectSpec struct {
	ScaleTargetRef autoscalingv2.CrossVersionObjectReference `json:"scaleTargetRef"`
}

// DeepCopyObject implements runtime.Object.
func (s *ScaledObject) DeepCopyObject() runtime.Object {
	copied := *s
	s.DeepCopyInto(&copied.ObjectMeta)
	return &copied
}

// OfKEDA reports whether an object is the HPA of a ScaledObject.
func OfKEDA(obj model.Object) bool {
	return slices.ContainsFunc(obj.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return model.Kind(owner.Kind) == KindScaledObject
	})
}

// scaledObjects takes the kind that a ScaledObject scales if it names none.
func scaledObjects(defaultTarget model.Kind) model.Lendable {
	return model.Lendable{
		Kind: KindScaledObject,
		Fields: []model.Field{{
			Name: kedaPaused, Path: []string{"metadata", "annotations", annotationPaused},
			Get: func(live model.Object) string { return live.GetAnnotations()[annotationPaused] },
			Set: func(want model.Object, value string) {
				change.Annotate(want, change.Annotation{Key: annotationPaused, Value: value, Absent: value == ""})
			},
		}},
		Follows: func(obj model.Object) model.Key {
			live, is := obj.(*ScaledObject)
			if !is {
				return model.Key{}
			}
			target := live.Spec.ScaleTargetRef
			kind := cmp.Or(target.Kind, string(defaultTarget))
			return model.Key{Kind: model.Kind(kind), Namespace: live.Namespace, Name: target.Name}
		},
		Outline: func(obj model.Object, identity metav1.ObjectMeta) model.Object {
			live, is := obj.(*ScaledObject)
			if !is {
				return nil
			}
			if paused, has := live.Annotations[annotationPaused]; has {
				identity.Annotations = map[string]string{annotationPaused: paused}
			}
			return &ScaledObject{ObjectMeta: identity, Spec: live.Spec}
		},
	}
}
