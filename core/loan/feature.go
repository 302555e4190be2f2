package loan

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackshift-io/stackshift/core/model"
)

// Role is the optional role that spec.workloadRef needs.
const Role = "workloadref"

// Feature declares the flag of spec.workloadRef, and the objects that it involves beside the workloads.
// KEDA takes the same kind of workload for its default as Stacks do.
func Feature(defaultWorkload model.Kind) model.Feature {
	return model.Feature{
		Kinds: []model.KindInfo{{
			Kind: KindScaledObject, Version: schema.GroupVersion{Group: "keda.sh", Version: "v1alpha1"},
			Plural: "scaledobjects", Encoding: model.JSON, New: func() model.Object { return &ScaledObject{} },
			Writes: []model.Verb{model.VerbPatch}, Role: Role, Flag: model.FlagWorkloadRef, OftenAbsent: true,
		}},
		Flags: []model.Flag{{
			Name: model.FlagWorkloadRef, Help: "Release the existing workloads that StackSets name in spec.workloadRef.",
		}},
		Lendable: []model.Lendable{services(), autoscalers(), scaledObjects(defaultWorkload)},
	}
}
