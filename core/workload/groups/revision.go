package groups

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/quantity"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// revision is the data of a ControllerRevision: all that a group is rendered from.
// It is stored, so its form may only grow.
type revision struct {
	// Labels are the Stack's. They are outside the hash, so that relabelling a Stack restarts nothing.
	Labels      map[string]string      `json:"labels,omitempty"`
	PodTemplate corev1.PodTemplateSpec `json:"podTemplate"`
	Group       v1.Group               `json:"group"`
	// RestartedAt is the time of the last restart that was asked for.
	RestartedAt string `json:"restartedAt,omitempty"`
}

func revisionOf(application *v1.Application) *revision {
	r := &revision{PodTemplate: application.PodTemplate, Group: settings(application)}
	r.Group.StartupPolicy, r.Group.RollingUpdate = "", nil
	return r
}

// Revision returns the hash that identifies an application's groups after
// a restart, whose time may be empty. Another release must give the same one.
func Revision(application *v1.Application, restartedAt string) string {
	r := revisionOf(application)
	r.RestartedAt = restartedAt
	return model.Hash(r)
}

func (in *inputs) storedRevision(hash string) *appsv1.ControllerRevision {
	live := model.Find[*appsv1.ControllerRevision](in.stack.Owned, in.stack.Name+"-"+hash)
	if live != nil && live.DeletionTimestamp == nil {
		return live
	}
	return nil
}

// revision returns nil for one that is missing or unreadable. Groups at rest never need one.
func (in *inputs) revision(hash string) *revision {
	if known, read := in.revisions[hash]; read {
		return known
	}
	var r *revision
	if live := in.storedRevision(hash); live != nil {
		r = decodeRevision(live.Data.Raw)
	}
	in.revisions[hash] = r
	return r
}

// decodeRevision trusts nothing, as no schema checks a ControllerRevision's data, and a tenant may write it.
func decodeRevision(raw []byte) *revision {
	r := &revision{}
	if quantity.Check(raw, reflect.TypeFor[revision]()) != nil || json.Unmarshal(raw, r) != nil {
		return nil
	}
	if r.Group.Size == nil || !r.valid() {
		return nil
	}
	return r
}

func (r *revision) valid() bool {
	return Validate("a", &v1.Application{Replicas: new(int32), PodTemplate: r.PodTemplate, Group: &r.Group}) == nil
}

// specRecord returns what the status is to say of the Stack's present spec, given what it has said so far.
// The time of a restart stays when the Stack's annotation goes, as dropping it would restart the groups again.
func specRecord(s *model.Stack, previous v1.SpecRecord) v1.SpecRecord {
	_, lastRestart := splitRestart(&previous)
	restartedAt := cmp.Or(workload.RestartAsked(s.Stack), lastRestart)
	unchanged := previous.Generation == s.Generation && restartedAt == lastRestart
	if unchanged && previous.Hash != "" && previous.Revision != "" {
		return previous
	}
	record := v1.SpecRecord{
		Generation: s.Generation, Hash: joinRestart(hashUnscaled(s.Stack), restartedAt),
		Since: s.SpecGeneration, Revision: previous.Revision,
	}
	// Scaling alone keeps the revision, even if this release would give it another hash.
	if previous.Hash != record.Hash || record.Revision == "" {
		record.Revision = Revision(&s.Spec.Application, restartedAt)
	}
	return record
}

// storeRevision creates the ControllerRevision of the Stack's present spec, if it is missing.
func (w *writer) storeRevision(after change.Task) {
	s := w.stack
	hash := w.status.Spec.Revision
	name := s.Name + "-" + hash
	if s.Owned.Get(KindRevision, name) != nil {
		return
	}
	data := revisionOf(&s.Spec.Application)
	data.Labels = change.Untracked(s.Labels)
	_, data.RestartedAt = splitRestart(&w.status.Spec)
	want := &appsv1.ControllerRevision{
		ObjectMeta: w.metadata(name), Data: runtime.RawExtension{Raw: change.Encode(data)}, Revision: s.Generation,
	}
	want.Labels = change.Overlay(data.Labels, map[string]string{v1.LabelRevision: hash, labelRevision: hash})
	w.createObject(want, TopicRevision, after)
}

// removeRevisions deletes those that nothing runs or may come back on.
func (w *writer) removeRevisions() {
	status := w.status
	for _, obj := range w.stack.Owned {
		live, isRevision := obj.(*appsv1.ControllerRevision)
		if !isRevision {
			continue
		}
		hash := live.Labels[v1.LabelRevision]
		used := hash == status.Spec.Revision || hash == status.UpdateRevision || hash == status.CurrentRevision ||
			slices.ContainsFunc(status.Groups, func(record v1.GroupStatus) bool { return record.Revision == hash })
		if !used {
			w.removeObject(live, TopicRevision, w.recorded)
		}
	}
}
