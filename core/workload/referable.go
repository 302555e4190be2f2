package workload

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Referable is a Workload of which a team may keep one object itself, and name that in spec.workloadRef. Each pod
// template of the object is a revision. Their Stacks own no workload, so one plan sizes them all together.
type Referable interface {
	// ReferenceFeature declares what only such objects need, and the fields that may be borrowed of them.
	ReferenceFeature() model.Feature
	// Terms says what a release of such an object takes.
	Terms() Terms
	// Describe reads a container's Referent, of which Workload, Objects and Stable are set. Stable is
	// empty before the first loan.
	Describe(c *model.Container) Description
	// ObserveRevision returns what the pods of one revision are doing.
	ObserveRevision(c *model.Container, version string) Revision
	// PlanRevisions plans the loan of the object, and whatever else brings its revisions to their sizes.
	PlanRevisions(b *change.Builder, goal RevisionGoal)
}

// Terms are the facts about a Referable that the rules for all of them depend on.
type Terms struct {
	// Hold keeps an edit of the template from starting anything.
	Hold loan.Settings
	// InRelease lists the fields that a release gives values of its own.
	InRelease []model.FieldName
	// SharesReplicas means that the object's replicas count the pods of all revisions, so that a release borrows them.
	SharesReplicas bool
	// Needs is a further kind that must be readable, if any.
	Needs model.Kind
}

// Description is what a referenced object asks for, and how far its own controller has come.
type Description struct {
	model.Revisions
	// Application is the present template, as the Stack of a revision is to hold it.
	Application v1.Application
	Selector    *metav1.LabelSelector
	// Replicas is the user's own value, whatever a release has put in its place.
	Replicas int32
	// RolledOut means that all pods have the present template, and that some are ready.
	RolledOut bool
	// Unfit says why the object cannot be released, with the remedy. It is empty if it can.
	Unfit string
}

// Revision is the state of one revision's pods.
type Revision struct {
	State
	// Refusal is why the cluster makes none, if it says.
	Refusal model.PodSummary
	// SizedBy is the object that has their number.
	SizedBy model.Key
}

// RevisionGoal is how the revisions are to run.
type RevisionGoal struct {
	// Sizes is by version. A revision that is missing is to have no pods.
	Sizes map[string]int32
	// MayGrow is false while no revision but the stable one may get further pods.
	MayGrow bool
	// Loan has all the terms for the object but its settings.
	Loan loan.Terms
}

// Referable returns the workload for a kind that spec.workloadRef may name, or nil.
func (l List) Referable(kind model.Kind) Referable {
	for _, w := range l {
		if referable, is := w.(Referable); is && w.Traits().Name == string(kind) {
			return referable
		}
	}
	return nil
}
