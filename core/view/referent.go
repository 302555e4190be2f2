package view

import (
	"cmp"
	"strings"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A StackSet with spec.workloadRef is stored without a template, and its generation does not change with the
// workload's. So the view lends it a version as the planner does, and only the workload tells how old its status is.

// Referent is the workload that spec.workloadRef names, as a reader has found it.
type Referent struct {
	// Workload is nil if there is none, or if Problem says why it could not be read.
	Workload model.Object
	Problem  string
	// Parts holds the objects by which it runs its revisions.
	Parts model.Objects
	// Description is filled in by Join.
	workload.Description
}

// describe asks the workload's own kind, as the controller does, which version the present template has.
func (a *App) describe(stacks []*v1.Stack) {
	r, key := a.Referent, model.ReferenceOf(a.Set)
	if r == nil || r.Workload == nil {
		return
	}
	stable := model.LoanOf(r.Workload).Stable
	if status := a.Release(); status != nil {
		stable = cmp.Or(a.Version(status.Stable), stable)
	}
	c := &model.Container{
		StackSet: a.Set, Referent: &model.Referent{Key: key, Workload: r.Workload, Objects: r.Parts},
	}
	c.Referent.Stable = stable
	for _, stack := range stacks {
		if owns(a.Set, stack) {
			c.Stacks = append(c.Stacks, model.Stack{Stack: stack})
		}
	}
	r.Description = builtin.Workloads().Referable(key.Kind).Describe(c)
}

// Update replaces the StackSet by a later state of it.
func (a *App) Update(set *v1.StackSet) {
	if a.Set = set; set.Spec.WorkloadRef == nil {
		return
	}
	lent, version := *set, set.Status.ObservedStackVersion
	if status := a.Release(); status != nil && status.Target != "" {
		version = strings.TrimPrefix(status.Target, set.Name+"-")
	}
	if a.OptedIn() {
		version, lent.Spec.Replicas = cmp.Or(a.Referent.Latest, version), &a.Referent.Replicas
	}
	lent.Spec.StackTemplate.Spec.Version = version
	a.Set = &lent
}

// Reference names the workload of spec.workloadRef, as in "Deployment shop". It is empty without one.
func (a *App) Reference() string {
	if ref := a.Set.Spec.WorkloadRef; ref != nil {
		return string(ref.Kind) + " " + ref.Name
	}
	return ""
}

// OptedIn reports whether the workload has been read, and has the label for this StackSet.
func (a *App) OptedIn() bool {
	r := a.Referent
	return r != nil && r.Workload != nil && r.Workload.GetLabels()[v1.LabelReleasedBy] == a.Set.Name
}

// Borrowed reports whether the workload has been read, and has fields that this StackSet is yet to give back.
func (a *App) Borrowed() bool {
	return a.Referent != nil && model.Borrower(a.Referent.Workload) == a.Set.Name
}

// TemplateUnseen reports whether the status is known to speak of an earlier template than the workload's. The
// release's target is written before the conditions, and the observed version with them.
func (a *App) TemplateUnseen() bool {
	if !a.OptedIn() {
		return false
	}
	r, status := a.Referent, a.Release()
	return r.Unobserved || status == nil || status.Target != a.StackOf(r.Latest) ||
		a.Set.Status.ObservedStackVersion != r.Latest
}

// hasVersion is false while nothing tells the version of a referenced workload.
func (a *App) hasVersion() bool {
	return a.Set.Spec.WorkloadRef == nil || a.Set.Spec.StackTemplate.Spec.Version != ""
}

// WayToNewVersion says what a user does for a new Stack.
func (a *App) WayToNewVersion() string {
	if reference := a.Reference(); reference != "" {
		return "edit the pod template of " + reference
	}
	return "set a new spec.stackTemplate.spec.version"
}
