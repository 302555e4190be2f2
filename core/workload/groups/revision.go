package groups

import (
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// revision is the data of a ControllerRevision: all that a group is rendered from. It is stored, so its form may only grow.
type revision struct {
	// Labels are the Stack's. They are outside the hash, so that relabelling a Stack restarts nothing.
	Labels      map[string]string      `json:"labels,omitempty"`
	PodTemplate corev1.PodTemplateSpec `json:"podTemplate"`
	Group       v1.Group               `json:"group"`
}

func revisionOf(application *v1.Application) *revision {
	r := &revision{PodTemplate: application.PodTemplate, Group: settings(application)}
	r.Group.StartupPolicy, r.Group.RollingUpdate = "", nil
	return r
}

// Revision returns the hash that identifies an application's groups. Another release must give the same one.
func Revision(application *v1.Application) string { return model.Hash(revisionOf(application)) }

func (p *planner) storedRevision(hash string) *appsv1.ControllerRevision {
	if live := model.Find[*appsv1.ControllerRevision](p.s.Owned, p.s.Name+"-"+hash); live != nil && live.DeletionTimestamp == nil {
		return live
	}
	return nil
}

// revision returns nil for one that is missing or unreadable. Groups at rest never need one.
func (p *planner) revision(hash string) *revision {
	if known, read := p.revisions[hash]; read {
		return known
	}
	r := &revision{}
	if live := p.storedRevision(hash); live == nil || json.Unmarshal(live.Data.Raw, r) != nil || r.Group.Size == nil || !r.sound() {
		r = nil
	}
	p.revisions[hash] = r
	return r
}

func (r *revision) sound() bool {
	return Validate("a", &v1.Application{Replicas: new(int32), PodTemplate: r.PodTemplate, Group: &r.Group}) == nil
}

// followSpec makes the spec's revision the one that groups are brought to, once it is stored and all that its pods need is there.
func (p *planner) followSpec(template change.Task) {
	s, status := p.s, p.status
	if status.Spec.Generation != s.Generation || status.Spec.Hash == "" || status.Spec.Revision == "" {
		status.Spec = v1.SpecRecord{Generation: s.Generation, Hash: hashUnscaled(s.Stack), Since: s.SpecGeneration, Revision: status.Spec.Revision}
		// Scaling alone keeps the revision, even if this release would give it another hash.
		if recorded := s.Status.Group; recorded == nil || recorded.Spec.Hash != status.Spec.Hash || status.Spec.Revision == "" {
			status.Spec.Revision = Revision(&s.Spec.Application)
		}
	}
	hash := status.Spec.Revision
	if name := s.Name + "-" + hash; s.Owned.Get(KindRevision, name) == nil {
		data := revisionOf(&s.Spec.Application)
		data.Labels = s.Labels
		want := &appsv1.ControllerRevision{ObjectMeta: p.metadata(name), Data: runtime.RawExtension{Raw: change.Encode(data)}, Revision: s.Generation}
		want.Labels = change.Overlay(s.Labels, map[string]string{v1.LabelRevision: hash, labelRevision: hash})
		p.createObject(want, TopicRevision, template)
	} else if template.Done() && hash != status.UpdateRevision && p.revision(hash) != nil {
		status.UpdateRevision = hash
	}
}

func (p *planner) metadata(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: p.s.Namespace, Name: name, OwnerReferences: []metav1.OwnerReference{model.Reference(p.s.Stack)}}
}

// removeRevisions deletes those that nothing runs or may come back on.
func (p *planner) removeRevisions() {
	status := p.status
	for _, obj := range p.s.Owned {
		live, isRevision := obj.(*appsv1.ControllerRevision)
		if !isRevision {
			continue
		}
		hash := live.Labels[v1.LabelRevision]
		used := hash == status.Spec.Revision || hash == status.UpdateRevision || hash == status.CurrentRevision ||
			slices.ContainsFunc(status.Groups, func(record v1.GroupStatus) bool { return record.Revision == hash })
		if !used {
			p.removeObject(live, TopicRevision, p.recorded)
		}
	}
}
