package snapshot

import (
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
)

// withoutIdleOutline shrinks a foreign object to its identity if only spec.workloadRef would read its outline, and that
// is off. Such an outline has no owner of ours and none of the marks for which an object is kept whole.
func withoutIdleOutline(options *model.Options, obj model.Object) model.Object {
	lendable := builtin.Kinds().Info(model.KindOf(obj)).Lendable
	if lendable == nil || lendable.Outline == nil || options.Flags.On(model.FlagWorkloadRef) {
		return obj
	}
	if _, owned := builtin.Kinds().Parent(obj); owned || len(obj.GetLabels())+len(obj.GetAnnotations()) > 0 {
		return obj
	}
	return model.StubOf(obj)
}
