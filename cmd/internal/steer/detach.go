package steer

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/cmd/internal/failure"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Detach is what comes of letting a referenced workload go.
type Detach struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Workload is its kind and name, as in "Deployment/shop".
	Workload string `json:"workload"`
	// Detached is false for a dry run.
	Detached bool `json:"detached"`
	// Left holds the routes and Services that outlast the StackSet, as in "service/shop-h1234567".
	Left []string `json:"left"`
	// Removals ends with the StackSet, so that whatever an interruption leaves is found by its name again.
	Removals []Removal `json:"-"`
}

// Removal is the deletion of an object, with or without what it owns.
type Removal struct {
	Object model.Object
	Policy metav1.DeletionPropagation
}

// Belongings is what has to be put right before a StackSet can go, apart from its workload.
type Belongings struct {
	// Borrowed holds the metadata of the Services and autoscalers that it has borrowed.
	Borrowed model.Objects
	// Services holds its own and those of its Stacks.
	Services model.Objects
}

// CheckDetach refuses to let a workload go whose pods or traffic would then change.
func CheckDetach(a *view.App) error {
	r, name := a.Referent, a.Set.Name
	switch {
	case r == nil:
		return failure.Refuse("StackSet %s has no spec.workloadRef, so its pods are its own: there is nothing to detach",
			name)
	case r.Problem != "":
		return ErrUnread(a)
	case a.Set.DeletionTimestamp != nil && a.OptedIn():
		return failure.Refuse("StackSet %s is being deleted, which gives %s back: only its label is left to remove",
			name, a.Reference())
	case !a.Borrowed():
		return nil
	case a.Release() != nil && a.Release().Overridden:
		return failure.New(failure.Declined, "spec.traffic overrides the release of StackSet %s: resume it first", name)
	case release.StateOf(a.Release()).Advancing():
		return failure.New(failure.Declined, "the release of %s is under way: let it finish, or abort it and revert the "+
			"pod template of %s", a.Release().Candidate, a.Reference())
	case r.Latest != r.Stable && !r.Unobserved:
		return failure.New(failure.Declined, "the pod template of %s has not been promoted, and would be rolled out: "+
			"release it, or revert it to that of %s", a.Reference(), a.StackOf(r.Stable))
	}
	return nil
}

// NewDetach decides what goes with the StackSet. parts holds its routes, Services and experiments.
func NewDetach(a *view.App, parts model.Objects) Detach {
	d := Detach{
		Name: a.Set.Name, Namespace: a.Set.Namespace, Workload: model.WorkloadText(model.ReferenceOf(a.Set)),
		Left: []string{},
	}
	// An orphaned experiment would be taken for a free-standing one, and run again.
	for _, obj := range parts {
		if model.KindOf(obj) == model.KindExperiment && len(obj.GetOwnerReferences()) > 0 {
			d.remove(obj, false)
		}
	}
	routed := model.Routed(&a.Set.Spec.Routing)
	for _, s := range a.Stacks {
		if s.Live() {
			d.remove(s.Stack, routed && Serves(a, s.Name))
		}
	}
	d.remove(a.Set, routed || a.Set.Spec.Service != nil)
	for _, obj := range parts {
		// A Service that was taken over is the team's, and is given back.
		if model.KindOf(obj) != model.KindExperiment && model.Borrower(obj) == "" && d.leaves(obj) {
			d.Left = append(d.Left, strings.ToLower(string(model.KindOf(obj)))+"/"+obj.GetName())
		}
	}
	slices.Sort(d.Left)
	return d
}

// Serves reports whether the routes lead to a Stack.
func Serves(a *view.App, stack string) bool {
	i := a.Index(stack)
	return a.Release() != nil && a.Release().Stable == stack || i >= 0 && a.Actual()[i] > 0
}

func (d *Detach) remove(obj model.Object, orphans bool) {
	removal := Removal{Object: obj, Policy: metav1.DeletePropagationBackground}
	if orphans {
		removal.Policy = metav1.DeletePropagationOrphan
	}
	d.Removals = append(d.Removals, removal)
}

// leaves counts an object without an owner too, as an interrupted run may have orphaned it.
func (d *Detach) leaves(obj model.Object) bool {
	owners := obj.GetOwnerReferences()
	return len(owners) == 0 && model.Annotated(obj, v1.AnnotationStackGeneration) ||
		slices.ContainsFunc(d.Removals, func(removal Removal) bool {
			isOwner := func(owner metav1.OwnerReference) bool { return owner.UID == removal.Object.GetUID() }
			return removal.Policy == metav1.DeletePropagationOrphan && slices.ContainsFunc(owners, isOwner)
		})
}
