package model

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// FlagWorkloadRef turns spec.workloadRef on.
const FlagWorkloadRef FlagName = "enable-workloadref-support"

// LabelRevision is the label by which the controller of a workload tells the pods of one template from the others.
// Its value is the version of that revision's Stack.
const LabelRevision = "pod-template-hash"

// Referent is the workload that spec.workloadRef names, and how it stands with the StackSet.
type Referent struct {
	Key Key
	// Objects holds the workload, its Service, and all else that goes with it, whoever has borrowed them.
	Objects Objects
	// Workload is nil unless it has opted in to this StackSet, or is still borrowed by it. Then only Refusal is set.
	Workload Object
	// Service is the one that is named, unless it is missing or spec.service has it.
	Service *corev1.Service
	// Selector selects the pods of all revisions.
	Selector map[string]string
	// Replicas is the size that the user or an autoscaler has asked for.
	Replicas int32

	Revisions

	// Held means that an edit of the template starts nothing by itself, or will once a disturbed hold is repaired.
	Held bool
	// Leaving means that the workload has lost its label.
	Leaving bool
	// Changed says that a borrowed field has been changed and is yet to be repaired, and Disturbed that one has
	// been at some time. Contested says that one has been reset again, and is left as it is. Each names the field.
	Changed, Disturbed, Contested string
	// Refusal keeps the workload from being borrowed or, once it is, a release from starting.
	Refusal Refusal
	// Obstacle is what else keeps a release from starting, and is told only if one is to.
	Obstacle string
}

// Revisions is what a referenced workload says of its pod templates. Each is known by its version.
type Revisions struct {
	// Stable is the one that was promoted last, and Latest that of the present template, which Digest identifies.
	Stable, Latest, Digest string
	// Successor is set if the workload can no longer run Stable, and is the one that it falls back on.
	Successor string
	// Runnable lists those of which new pods can be made. It is nil if that is so for all.
	Runnable []string
	// Unobserved means that the workload's own controller has yet to see its spec, so that Latest may be an earlier one.
	Unobserved bool
	// Settled means that only Stable has pods, and that those are the workload's own.
	Settled bool
	// ListsPods means that the workload's counts do not tell its revisions apart, so that Container.Listed must.
	ListsPods bool
}

// Refusal is bad input. The zero value is none.
type Refusal struct {
	Reason  v1.Reason
	Message string
}

func (r *Referent) String() string { return string(r.Key.Kind) + " " + r.Key.Name }

// CanRun reports whether new pods can be made of a revision. The receiver may be nil.
func (r *Referent) CanRun(version string) bool {
	return r == nil || r.Runnable == nil || slices.Contains(r.Runnable, version)
}

// SelectorOf selects the pods of one revision.
func (r *Referent) SelectorOf(version string) map[string]string {
	selector := map[string]string{LabelRevision: version}
	maps.Copy(selector, r.Selector)
	return selector
}

// IsRevision reports whether the Stack's pods are those of a referenced workload, so that it owns no workload.
// The annotation alone would not do: a Stack that lost it would run its template behind the user's Service.
func (s *Stack) IsRevision() bool { return s.OfReferent || Annotated(s.Stack, v1.AnnotationWorkload) }

// Version returns the version in the Stack's label. That of a revision selects its pods, so it is
// taken from the name, which nobody can edit. No pod-template-hash has a hyphen.
func (s *Stack) Version() string {
	if s.IsRevision() {
		return s.Name[strings.LastIndexByte(s.Name, '-')+1:]
	}
	return s.Labels[v1.LabelStackVersion]
}

// FindRevision returns the position of the Stack of a revision, or NoStack.
func (c *Container) FindRevision(version string) int {
	return c.FindVersion(StackName(c.StackSet.Name, version))
}

// PodLabels returns labels that the pods of all the StackSet's versions have.
func (c *Container) PodLabels() map[string]string {
	if c.Referent != nil {
		return c.Referent.Selector
	}
	return map[string]string{v1.LabelStackSet: c.StackSet.Name}
}

// AsStored returns an object as it may be written. For the StackSet that is without what its Referent has lent it.
func (c *Container) AsStored(obj Object) Object {
	set, isSet := obj.(*v1.StackSet)
	if !isSet || c == nil || c.Referent == nil {
		return obj
	}
	stored := *set
	if owner, readable := c.Owner.(*v1.StackSet); readable {
		stored.Spec = owner.Spec
	}
	return &stored
}

// Objection says why no candidate may have pods at all, if so. The receiver may be nil.
func (r *Referent) Objection() string {
	switch {
	case r == nil:
		return ""
	case r.Leaving:
		return r.String() + " has lost the label " + v1.LabelReleasedBy
	case r.Contested != "":
		return r.Contested + " keeps being reset, and is left as it is: " +
			"find what applies it, and then take the label " + v1.LabelReleasedBy + " off and put it on again"
	}
	return ""
}
