package referent

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func refuse(reason v1.Reason, format string, args ...any) model.Refusal {
	return model.Refusal{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// checkOptIn refuses a workload, which may be nil, that is not this StackSet's to look at.
func checkOptIn(set *v1.StackSet, r *model.Referent, live model.Object) model.Refusal {
	if referable(r) == nil {
		return refuse(v1.ReasonInvalidSpec, "spec.workloadRef.kind is %.40q, which is not known: correct it", r.Key.Kind)
	}
	if live == nil || live.GetDeletionTimestamp() != nil {
		return refuse(v1.ReasonWorkloadMissing,
			"there is no %s, which spec.workloadRef names: create it, or make the StackSet anew for another", r)
	}
	_, isStub := live.(*model.Stub)
	_, owned := builtin.Kinds().Parent(live)
	switch releaser, borrower := live.GetLabels()[v1.LabelReleasedBy], model.Borrower(live); {
	case owned:
		return refuse(v1.ReasonInvalidSpec, "%s belongs to a Stack: name a workload of your own in spec.workloadRef", r)
	case isStub || releaser == "" && borrower == "":
		return refuse(v1.ReasonNotOptedIn, "%s has not opted in: give it the label %s=%s", r, v1.LabelReleasedBy, set.Name)
	case borrower != "" && borrower != set.Name:
		return refuse(v1.ReasonNotOptedIn,
			"%s is released by StackSet %s, and can have only one: detach that, or delete this one", r, borrower)
	case borrower == "" && releaser != set.Name:
		return refuse(v1.ReasonNotOptedIn, "%s has opted in to StackSet %s: set its label %s=%s, or delete this StackSet",
			r, releaser, v1.LabelReleasedBy, set.Name)
	}
	return model.Refusal{}
}

// check returns the first objection to a workload that has opted in. The Service is the one that is named, or nil.
func check(c *model.Container, described *workload.Description, service model.Object) model.Refusal {
	r := c.Referent
	if err := checkSpec(c.StackSet); err != nil {
		return refuse(v1.ReasonInvalidSpec, "%v", err)
	}
	switch {
	case len(r.Selector) == 0:
		return refuse(v1.ReasonInvalidSpec, "%s has no spec.selector.matchLabels, which a Service would need: add some", r)
	case described.Unfit != "":
		return refuse(v1.ReasonInvalidSpec, "%s cannot be released, as %s", r, described.Unfit)
	}
	if err := checkService(c, service, described.Application.PodTemplate.Labels); err != nil {
		name := c.StackSet.Spec.WorkloadRef.Service
		return refuse(v1.ReasonInvalidSpec, "spec.workloadRef.service is %q, but %v", name, err)
	}
	if applied := checkAppliers(c); applied != "" {
		return refuse(v1.ReasonFieldApplied, "%s", applied)
	}
	switch {
	case model.Borrower(r.Workload) != "":
	case r.Replicas == 0:
		return refuse(v1.ReasonScaledToZero, "%s is scaled to 0, so no revision of it is known to work: scale it up", r)
	case !described.RolledOut:
		return refuse(v1.ReasonRolloutInProgress,
			"%s has pods of an earlier template, or no ready pod: let its rollout finish, and resume it if it is paused", r)
	}
	return model.Refusal{}
}

func checkSpec(set *v1.StackSet) error {
	plan := ptr.Deref(set.Spec.Release, v1.Release{})
	const untouched = "%s would shrink the old revision, which spec.workloadRef leaves untouched: remove it"
	switch {
	case set.Spec.StackTemplate.Spec.Version != "":
		return errors.New("spec.stackTemplate and spec.workloadRef exclude each other: remove one")
	case set.Spec.Replicas != nil:
		return errors.New("spec.replicas has no effect beside spec.workloadRef: remove it, and scale the workload")
	case plan.MaxSurge != nil:
		return fmt.Errorf(untouched, "spec.release.maxSurge")
	case plan.Split != "":
		return fmt.Errorf(untouched, "spec.release.split")
	case model.Annotated(set, v1.AnnotationForward):
		return fmt.Errorf("metadata.annotations[%s] cannot forward a workload's revisions: remove it", v1.AnnotationForward)
	}
	return nil
}

func checkService(c *model.Container, named model.Object, podLabels map[string]string) error {
	service := c.Referent.Service
	_, hasSelector := named.(*corev1.Service)
	switch {
	case c.StackSet.Spec.WorkloadRef.Service == "" || hasSelector && service == nil:
		return nil
	case named == nil:
		return errors.New("there is no such Service: create it, or correct the name")
	case model.Borrower(named) != "" && model.NamedWorkload(named) != c.Referent.Key:
		return errors.New("it is pinned for another workload: give each workload a Service of its own")
	}
	var selector map[string]string
	if service != nil {
		selector = maps.Clone(service.Spec.Selector)
	}
	if loan.PinnedTo(service) != "" {
		delete(selector, model.LabelRevision)
	}
	if len(selector) == 0 {
		return fmt.Errorf("it has no selector, and so does not select the pods of %s: give it one", c.Referent)
	}
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		if value, has := podLabels[key]; !has || value != selector[key] {
			return fmt.Errorf("it does not select the pods of %s, which lack the label %s=%s: "+
				"correct its selector or their labels", c.Referent, key, selector[key])
		}
	}
	return nil
}

// checkAppliers names the first field that a release would borrow, and that a deploy tool would put back.
func checkAppliers(c *model.Container) string {
	r, set := c.Referent, c.StackSet
	terms := referable(r).Terms()
	for _, name := range terms.InRelease {
		if applied := loan.Applied(builtin.Kinds(), r.Workload, name); applied != "" {
			return applied
		}
	}
	applied := loan.Unborrowable(builtin.Kinds(), r.Workload, terms.Hold)
	if r.Service != nil && loan.PinsService(set) {
		applied = cmp.Or(applied, loan.Applied(builtin.Kinds(), r.Service, loan.Pin))
	}
	if holdsAutoscalers(r, set.Spec.Release) {
		for _, obj := range r.Objects {
			applied = cmp.Or(applied, loan.Unborrowable(builtin.Kinds(), obj, loan.Stillness(obj)))
		}
	}
	return applied
}
