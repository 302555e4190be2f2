package sharedservice

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// borrowed is what a Service was like when it was taken over. It is stored in the same write, and restored in the last.
type borrowed struct {
	// Controller is as in a model.Loan, for a Service that is given back without its StackSet.
	Controller  string               `json:"controller,omitempty"`
	Selector    map[string]string    `json:"selector,omitempty"`
	Type        corev1.ServiceType   `json:"type,omitempty"`
	Ports       []corev1.ServicePort `json:"ports,omitempty"`
	Labels      map[string]string    `json:"labels,omitempty"`
	Annotations map[string]string    `json:"annotations,omitempty"`
}

// takenOver reports whether a Service, which may be nil, was somebody else's first.
func takenOver(service *corev1.Service) bool {
	return service != nil && model.Annotated(service, v1.AnnotationBorrowed)
}

// withheld says why a StackSet may not take a Service over, with the remedy. It is empty if the owner has agreed.
func withheld(other model.Object, set *v1.StackSet) string {
	switch live, whole := other.(*corev1.Service); {
	case len(other.GetOwnerReferences()) > 0:
		return "exists and has another owner: set spec.service.name to another name"
	case !whole || live.Annotations[v1.AnnotationAdoptBy] != set.Name:
		return fmt.Sprintf("exists and does not belong to this StackSet: annotate it with %s=%s to have it taken over, "+
			"or set spec.service.name to another name", v1.AnnotationAdoptBy, set.Name)
	case live.Spec.Type == corev1.ServiceTypeExternalName:
		return "has the type ExternalName, and so no address to keep: delete it"
	}
	return ""
}

// planTakeover makes an offered Service the StackSet's. One write changes the
// selector, and only to a Stack that is ready, so the Service has endpoints throughout.
func (r *routes) planTakeover(b *change.Builder, live *corev1.Service, a aim, goal router.Goal) change.Task {
	set, failure := r.in.StackSet, change.TopicService.Failure()
	if model.Borrower(live) != "" {
		return change.Blocked() // It is pinned, and gets its own selector back first.
	}
	taken := *live
	change.Annotate(&taken, r.recordOf(live))
	// The new owner's view of the Service decides which ports count.
	owned := *r
	owned.lead = &taken
	ports, misfit := owned.portsFor(&taken, a)
	if misfit != "" {
		return b.Stall(set, v1.ReasonInvalidSpec, failure, "Service %s cannot be taken over, as %s", live.Name, misfit)
	}
	if a.stack != model.NoStack && goal.Changeover != nil && !goal.Changeover.Admits(model.NoStack, a.stack) {
		b.Wait(set, v1.ReasonTrafficWaiting, "", "Service %s is taken over once %s is ready",
			live.Name, r.in.Stacks[a.stack].Name)
		return change.Blocked()
	}
	intent := change.Intent{
		Owner: set, Topic: change.TopicService, After: goal.After, Stamp: stamp(b.Clock, v1.AnnotationUpdated),
	}
	return change.Edit(b, live, intent, func(want *corev1.Service) {
		want.Annotations = taken.Annotations
		want.Labels = change.Overlay(live.Labels, map[string]string{v1.LabelStackSet: set.Name})
		want.OwnerReferences = []metav1.OwnerReference{model.Reference(set)}
		want.Spec.Ports = ports
		r.pointAt(want, a)
		r.tieToWorkload(want)
	})
}

// tieToWorkload lets the Service of a referenced workload outlast the StackSet, as the workload does.
func (r *routes) tieToWorkload(want *corev1.Service) {
	if referent := r.in.Referent; referent != nil {
		loan.Mark(want, r.in.Container)
		want.OwnerReferences = append(want.OwnerReferences, metav1.OwnerReference{
			APIVersion: r.in.Options.Kinds.Info(referent.Key.Kind).Version.String(), Kind: string(referent.Key.Kind),
			Name: referent.Key.Name, UID: referent.Workload.GetUID(),
		})
	}
}

// recordOf keeps the Service's labels, and those of its annotations that spec.service would replace.
func (r *routes) recordOf(live *corev1.Service) change.Annotation {
	record := borrowed{
		Selector: live.Spec.Selector, Type: live.Spec.Type, Ports: live.Spec.Ports,
		Labels: live.Labels, Annotations: map[string]string{}, Controller: r.in.Options.ControllerID,
	}
	for key := range r.spec.Metadata.Annotations {
		if value, has := live.Annotations[key]; has {
			record.Annotations[key] = value
		}
	}
	return change.Annotation{Key: v1.AnnotationBorrowed, Value: string(change.Encode(record))}
}

// letGo deletes a Service that the controller has made, and gives back one that it has taken over.
func (r *routes) letGo(b *change.Builder, live *corev1.Service, after change.Task) change.Task {
	intent := change.Intent{Owner: r.in.StackSet, Topic: change.TopicService, After: after}
	if !takenOver(live) {
		return b.Remove(live, intent.Owner, intent.Topic, after)
	}
	return giveBack(b, live, intent)
}

// GiveBack implements router.Returner.
func (Router) GiveBack(b *change.Builder, obj model.Object) {
	if live, is := obj.(*corev1.Service); is && takenOver(live) {
		giveBack(b, live, change.Intent{Owner: live, Topic: change.TopicService})
	}
}

func giveBack(b *change.Builder, live *corev1.Service, intent change.Intent) change.Task {
	var record borrowed
	if json.Unmarshal([]byte(live.Annotations[v1.AnnotationBorrowed]), &record) != nil || record.Type == "" {
		record = borrowed{Selector: live.Spec.Selector, Type: live.Spec.Type, Ports: live.Spec.Ports}
	}
	return change.Edit(b, live, intent, func(want *corev1.Service) {
		want.Spec.Selector, want.Spec.Type, want.Spec.Ports = record.Selector, record.Type, record.Ports
		want.OwnerReferences = slices.DeleteFunc(slices.Clone(live.OwnerReferences), func(owner metav1.OwnerReference) bool {
			key := model.Key{Kind: model.Kind(owner.Kind), Namespace: live.Namespace, Name: owner.Name}
			return key == model.KeyOf(b.Container.StackSet) || key == model.NamedWorkload(live)
		})
		labels, annotations := change.RecordedKeys(live)
		want.Labels = restored(live.Labels, append(labels, v1.LabelStackSet), record.Labels)
		want.Annotations = restored(live.Annotations, append(annotations,
			v1.AnnotationBorrowed, v1.AnnotationSharedService, v1.AnnotationWeights, v1.AnnotationPodsLabelled,
			v1.AnnotationUpdated, v1.AnnotationManagedKeys, v1.AnnotationFence), record.Annotations)
		loan.Unmark(want)
	})
}

// restored gives each of the controller's keys its earlier value, and drops those that had none.
func restored(live map[string]string, ours []string, earlier map[string]string) map[string]string {
	kept := change.Overlay(live)
	for _, key := range ours {
		delete(kept, key)
		if value, had := earlier[key]; had {
			kept[key] = value
		}
	}
	return kept
}
