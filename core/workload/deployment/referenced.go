package deployment

import (
	"cmp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/podstatus"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A referenced Deployment stays paused, so it makes no ReplicaSet for a new template and goes on scaling the one that
// it has. A candidate's pods are those of a ReplicaSet beside it, which is handed over once it is promoted.

const fieldPaused model.FieldName = "spec.paused"

// ReferenceFeature implements workload.Referable.
func (Workload) ReferenceFeature() model.Feature {
	paused := model.Field{
		Name: fieldPaused,
		Get:  model.Getter(func(live *appsv1.Deployment) string { return strconv.FormatBool(live.Spec.Paused) }),
		Set:  model.Setter(func(want *appsv1.Deployment, value string) { want.Spec.Paused = value == "true" }),
	}
	return model.Feature{
		Kinds: []model.KindInfo{replicaSetKind()},
		Lendable: []model.Lendable{
			{Kind: KindDeployment, Fields: []model.Field{paused}, Follows: model.OptedIn},
			{Kind: KindReplicaSet, Follows: deploymentOf},
		},
	}
}

// Terms implements workload.Referable.
func (Workload) Terms() workload.Terms {
	return workload.Terms{Hold: loan.Settings{fieldPaused: "true"}, Needs: KindReplicaSet}
}

func referenced(c *model.Container) *appsv1.Deployment {
	live, _ := c.Referent.Workload.(*appsv1.Deployment)
	return live
}

// Describe implements workload.Referable.
func (Workload) Describe(c *model.Container) workload.Description {
	live, sets := referenced(c), replicaSetsOf(c)
	d := workload.Description{
		Application: v1.Application{PodTemplate: live.Spec.Template, MinReadySeconds: live.Spec.MinReadySeconds},
		Selector:    live.Spec.Selector, Replicas: ptr.Deref(live.Spec.Replicas, 1),
	}
	d.Digest = digestOf(&live.Spec.Template)
	d.Latest = versionOf(c, sets, d.Digest)
	d.Stable = cmp.Or(c.Referent.Stable, d.Latest)
	d.Settled = sets.onlyHasPods(d.Stable)

	if running := sets.running(); running != nil && running.Digest == d.Digest {
		// A candidate may be left from before the Deployment was replaced, and goes only once that is held again.
		d.RolledOut = replicaSets{own: sets.own}.onlyHasPods(d.Latest) && running.Status.ReadyReplicas > 0
		// The Deployment has rolled out by itself, unless the stable revision is still to be handed over.
		stable, own := sets.of(d.Stable)
		if d.Latest != d.Stable && (stable == nil || own || !live.Spec.Paused) {
			d.Successor = d.Latest
		}
	}
	if selector, err := metav1.LabelSelectorAsSelector(live.Spec.Selector); err == nil &&
		selector.Matches(labels.Set(labelsBeside(c.StackSet.Name, d.Latest))) {
		d.Unfit = "its spec.selector would also select the ReplicaSet of a candidate: select by another label too"
	}
	return d
}

// versionOf returns the version of a template. That is the hash in its pods' label, which the
// Deployment controller has chosen if it has ever run the template, and which is else the digest.
func versionOf(c *model.Container, sets replicaSets, digest string) string {
	if running := sets.running(); running != nil && running.Digest == digest {
		return running.version()
	}
	var newest *model.Stack
	for i := range c.Stacks {
		s := &c.Stacks[i]
		if s.Annotations[v1.AnnotationRevisionDigest] == digest &&
			(newest == nil || newest.CreationTimestamp.Before(&s.CreationTimestamp)) {
			newest = s
		}
	}
	if newest != nil {
		return newest.Version()
	}
	for _, set := range slices.Concat(sets.beside, sets.own) {
		if set.Digest == digest {
			return set.version()
		}
	}
	return digest
}

// ObserveRevision implements workload.Referable.
func (Workload) ObserveRevision(c *model.Container, version string) workload.Revision {
	sets := replicaSetsOf(c)
	set, _ := sets.of(version)
	if set == nil {
		return workload.Revision{State: workload.State{Observed: true}}
	}
	status := &set.Status
	revision := workload.Revision{SizedBy: model.KeyOf(set), State: workload.State{
		Observed: status.ObservedGeneration == set.Generation,
		Size:     set.Spec.Replicas, Replicas: status.Replicas, Ready: status.ReadyReplicas,
		Available: status.AvailableReplicas, Terminating: ptr.Deref(status.TerminatingReplicas, 0),
	}}
	if sets.isBeingReplaced(set, c.Referent) {
		revision.Ready, revision.Available = 0, 0
	}
	for _, condition := range status.Conditions {
		if condition.Type == appsv1.ReplicaSetReplicaFailure && condition.Reason == "FailedCreate" {
			revision.Refusal = podstatus.Refusal(set.Name, condition.Message)
		}
	}
	return revision
}
