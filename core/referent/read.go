// Package referent releases the workload that spec.workloadRef names, which its team goes on editing.
//
// The StackSet is planned as if it had the workload's pod template and replicas, so each template gets a Stack and goes
// through the steps like any other. Only the pods differ: they are sized here, through the workload seam.
//
//	read.go         finds out how the workload stands, while the container is assembled
//	check.go        refuses what cannot be released
//	template.go     lends the StackSet the template
//	plan.go         takes the hold, and sizes the revisions
//	autoscalers.go  keeps the user's autoscalers still meanwhile
//	leave.go        gives everything back
package referent

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Read gives a container whose StackSet has spec.workloadRef its Referent, and a StackSet with a template.
func Read(c *model.Container, index *model.Index) {
	set := c.StackSet
	r := &model.Referent{Key: model.ReferenceOf(set)}
	c.Referent, r.Objects = r, index.GoWith(r.Key)
	for i := range c.Stacks {
		c.Stacks[i].OfReferent = !c.Stacks[i].IsArm()
	}
	serviceKey := model.Key{Kind: model.KindService, Namespace: set.Namespace, Name: set.Spec.WorkloadRef.Service}
	c.Interests = append(c.Interests, model.Interest(r.Key), model.Interest(serviceKey))
	live, service := index.Get(r.Key), index.Get(serviceKey)
	for _, obj := range [...]model.Object{live, service} {
		if obj != nil && !slices.Contains(r.Objects, obj) {
			r.Objects = append(slices.Clip(r.Objects), obj)
		}
	}
	if r.Refusal = checkOptIn(set, r, live); r.Refusal != (model.Refusal{}) {
		return
	}

	r.Workload, r.Leaving = live, live.GetLabels()[v1.LabelReleasedBy] != set.Name
	r.Stable = stableOf(c, live)
	described := referable(r).Describe(c)
	if described.Successor != "" && set.DeletionTimestamp != nil {
		r.Stable = described.Successor // There is no release left to fall back on it.
		described = referable(r).Describe(c)
	}
	r.Revisions, r.Replicas = described.Revisions, described.Replicas
	r.Selector = ptr.Deref(described.Selector, metav1.LabelSelector{}).MatchLabels
	named, _ := service.(*corev1.Service)
	if named != nil && !isShared(set, named) {
		r.Service = named
	}

	readLoans(c)
	r.Refusal, r.Obstacle = check(c, &described, service), checkRoom(c)
	lendTemplate(c, &described, named)
}

func referable(r *model.Referent) workload.Referable {
	return builtin.Workloads().Referable(r.Key.Kind)
}

// stableOf returns the revision that was promoted last. The workload has it on record for when
// the status is lost, or names no Stack. To trust such a name would pin the Services to pods that do not exist.
func stableOf(c *model.Container, live model.Object) string {
	if status := c.StackSet.Status.Release; status != nil && c.FindVersion(status.Stable) != model.NoStack {
		return strings.TrimPrefix(status.Stable, c.StackSet.Name+"-")
	}
	return model.LoanOf(live).Stable
}

// isShared reports whether a Service is, or is to become, that of spec.service.
func isShared(set *v1.StackSet, service *corev1.Service) bool {
	asked := set.Spec.Service != nil && cmp.Or(set.Spec.Service.Name, set.Name) == service.Name
	return asked || model.Annotated(service, v1.AnnotationSharedService)
}

// borrowed yields the objects of which a container's StackSet has borrowed fields.
func borrowed(c *model.Container) iter.Seq[model.Object] {
	return func(yield func(model.Object) bool) {
		for _, obj := range c.Referent.Objects {
			if model.Borrower(obj) == c.StackSet.Name && !model.Annotated(obj, v1.AnnotationSharedService) && !yield(obj) {
				return
			}
		}
	}
}

// readLoans finds the borrowed fields that others have changed, and whether the hold stands.
func readLoans(c *model.Container) {
	r := c.Referent
	r.Held = model.Borrower(r.Workload) != "" && !hasLeft(c)
	for obj := range borrowed(c) {
		record := model.LoanOf(obj)
		for _, field := range builtin.Kinds().Info(model.KindOf(obj)).Lendable.Fields {
			if kept, isBorrowed := record.Fields[field.Name]; isBorrowed {
				noteField(r, obj, field.Name, loan.StateOf(kept, field.Get(obj)), kept.Disturbance != "")
			}
		}
	}
}

func noteField(r *model.Referent, obj model.Object, name model.FieldName, state loan.State, disturbed bool) {
	if state == loan.Intact && !disturbed {
		return
	}
	field := fmt.Sprintf("%s of %s %s", name, model.KindOf(obj), obj.GetName())
	r.Disturbed = cmp.Or(r.Disturbed, field)
	switch state {
	case loan.Changed:
		r.Changed, r.Disturbed = field, field
	case loan.Contested:
		r.Contested = field
		if _, holds := referable(r).Terms().Hold[name]; holds && obj == r.Workload {
			r.Held = false
		}
	case loan.Intact:
	}
}

// hasLeft reports whether a workload that has lost its label can have its hold lifted, as that
// would start nothing. So it can once its team has been told of the hold, and has lifted that.
func hasLeft(c *model.Container) bool {
	r := c.Referent
	switch {
	case !r.Leaving:
		return false
	case model.LoanOf(r.Workload).Left && holdIsLifted(r):
		return true
	}
	return r.Settled && !r.Unobserved && r.Latest == r.Stable && !history.InAttempt(c.StackSet.Status.Release)
}
