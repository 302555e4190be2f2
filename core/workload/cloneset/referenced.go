package cloneset

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A referenced CloneSet is held by a partition of 100%. In a release its replicas count the pods of all revisions, and
// its partition those that are not updated. It is paused too, so that Kruise adds and removes pods and replaces none.

const (
	fieldPartition model.FieldName = "spec.updateStrategy.partition"
	fieldPaused    model.FieldName = "spec.updateStrategy.paused"
	fieldReplicas  model.FieldName = "spec.replicas"

	// holdAll is the partition at rest. Unlike a number, it follows the replicas.
	holdAll = `"100%"`
)

// ReferenceFeature implements workload.Referable.
func (Workload) ReferenceFeature() model.Feature {
	return model.Feature{Lendable: []model.Lendable{{
		Kind: KindCloneSet, Follows: model.OptedIn,
		Fields: []model.Field{strategyField(fieldPartition, "partition"), strategyField(fieldPaused, "paused"), *replicas()},
	}}}
}

// strategyField has the JSON of one field of the update strategy as its value.
func strategyField(name model.FieldName, key string) model.Field {
	return model.Field{
		Name: name,
		Get:  model.Getter(func(live *CloneSet) string { return string(decodeStrategy(live.Spec.UpdateStrategy)[key]) }),
		Set: model.Setter(func(want *CloneSet, value string) {
			fields := decodeStrategy(want.Spec.UpdateStrategy)
			if fields[key] = json.RawMessage(value); !json.Valid(fields[key]) {
				delete(fields, key)
			}
			want.Spec.UpdateStrategy = fields.encode()
		}),
	}
}

func replicas() *model.Field {
	return &model.Field{
		Name: fieldReplicas,
		Get:  model.Getter(func(live *CloneSet) string { return model.CountText(ptr.Deref(live.Spec.Replicas, 1)) }),
		Set:  model.Setter(func(want *CloneSet, count string) { want.Spec.Replicas = new(model.CountOf(count)) }),
	}
}

// Terms implements workload.Referable.
func (Workload) Terms() workload.Terms {
	return workload.Terms{
		Hold: loan.Settings{fieldPartition: holdAll}, SharesReplicas: true,
		InRelease: []model.FieldName{fieldReplicas, fieldPartition, fieldPaused},
	}
}

func referenced(c *model.Container) *CloneSet {
	live, _ := c.Referent.Workload.(*CloneSet)
	return live
}

// versions returns the two revisions of which Kruise can make pods. They are one and the same after an update.
func (c *CloneSet) versions() (current, update string) {
	hash := func(revision string) string { return revision[strings.LastIndexByte(revision, '-')+1:] }
	return hash(c.Status.CurrentRevision), hash(c.Status.UpdateRevision)
}

// sizesContested reports whether the replicas or the partition are not the controller's to set any more.
func sizesContested(live *CloneSet, record *model.Loan) bool {
	return contested(live, record, strategyField(fieldPartition, "partition")) || contested(live, record, *replicas())
}

func contested(live *CloneSet, record *model.Loan, field model.Field) bool {
	return loan.StateOf(record.Fields[field.Name], field.Get(live)) == loan.Contested
}

// Describe implements workload.Referable.
func (Workload) Describe(c *model.Container) workload.Description {
	live := referenced(c)
	d := workload.Description{
		Application: v1.Application{
			Workload: v1.WorkloadCloneSet, PodTemplate: live.Spec.Template, MinReadySeconds: live.Spec.MinReadySeconds,
		},
		Selector: live.Spec.Selector, Replicas: model.CountOf(loan.UsersValue(live, replicas())),
	}
	if claims := live.Spec.VolumeClaimTemplates; claims != nil {
		d.Application.CloneSet = &v1.CloneSet{VolumeClaimTemplates: claims}
	}
	d.Revisions, d.Unfit = revisionsOf(live, c.Referent.Stable), unfit(live)
	current, update := live.versions()
	d.RolledOut = !d.Unobserved && current == update && live.Status.allUpdated() && live.Status.ReadyReplicas > 0
	return d
}

func (s *Status) allUpdated() bool { return s.UpdatedReplicas == s.Replicas }

func revisionsOf(live *CloneSet, stable string) (r model.Revisions) {
	status, record := &live.Status, model.LoanOf(live)
	current, update := live.versions()
	r.Latest, r.Digest, r.Stable = update, update, cmp.Or(stable, update)
	r.Runnable = []string{current, update}
	r.Unobserved = status.ObservedGeneration != live.Generation || update == ""
	unrunnable := func(version string) bool { return !slices.Contains(r.Runnable, version) }
	if unrunnable(r.Stable) {
		r.Successor = current
	}

	_, resized := record.Fields[fieldReplicas]
	r.ListsPods = r.Successor != "" || slices.ContainsFunc(record.Revisions, unrunnable) ||
		current == update && !status.allUpdated() || resized && (sizesContested(live, &record) || rescaled(live, &record))
	r.Settled = !resized && !r.ListsPods && r.Stable == current && (current == update || status.UpdatedReplicas == 0)
	return r
}

// rescaled reports whether somebody has changed the borrowed replicas, and Kruise has yet to see them repaired. Its
// status then counts pods that it has deleted, or has among the old ones those that it made from a passing template.
func rescaled(live *CloneSet, record *model.Loan) bool {
	borrowed := record.Fields[fieldReplicas]
	return loan.StateOf(borrowed, replicas().Get(live)) == loan.Changed ||
		borrowed.Disturbance != "" && live.Status.ObservedGeneration != live.Generation
}

func unfit(live *CloneSet) string {
	if string(decodeStrategy(live.Spec.UpdateStrategy)["type"]) != `"InPlaceOnly"` {
		return ""
	}
	return "its spec.updateStrategy.type is InPlaceOnly, which allows no pod beside the old ones: " +
		"use ReCreate or InPlaceIfPossible"
}

// ObserveRevision implements workload.Referable.
func (Workload) ObserveRevision(c *model.Container, version string) workload.Revision {
	live := referenced(c)
	pods := censusOf(c)
	count, staying := pods.of[version], pods.staying(live, version)
	ready := min(count.ready, staying)
	return workload.Revision{
		SizedBy: model.KeyOf(live), Refusal: refusalOf(live),
		State: workload.State{
			Observed: !c.Referent.Unobserved, Size: max(pods.asked(live, version), staying),
			Replicas: count.pods, Ready: ready, Available: ready,
		},
	}
}
