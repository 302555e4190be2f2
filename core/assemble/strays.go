package assemble

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// lookUpStraysOfArms finds the strays among which a free-standing experiment's
// may be. An arm has the StackSet's label of the Stack that it copies.
func (a *assembly) lookUpStraysOfArms() {
	var sets []string
	for _, obj := range slices.Concat(a.Experiments[0].Owned, a.Others) {
		set := obj.GetLabels()[v1.LabelStackSet]
		if model.Annotated(obj, v1.AnnotationArm) && !slices.Contains(sets, set) {
			sets = append(sets, set)
			a.Strays = append(a.Strays, a.index.Strays(obj.GetNamespace(), set)...)
		}
	}
}
