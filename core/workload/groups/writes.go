package groups

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// handling is that of all writes to the objects of groups. They are too many for each
// to be an event, and foreign ones are not cached, so their names cannot be looked up.
func (w *writer) handling(topic change.Topic) change.Handling {
	handling := change.Handling{Quiet: true, OnlyMetadataChanges: topic != TopicHeadless, NameTakenRemedy: "delete it"}
	switch topic {
	case TopicClaim:
		handling.NameTakenRemedy += fmt.Sprintf(", or lend it with the label %s=%s", v1.LabelClaimOf, w.stack.Name)
	case TopicPod:
		handling.NameTakenRemedy = "it may be serving, so choose another version unless you know that it can be deleted"
	default:
	}
	return handling
}

func (w *writer) intent(topic change.Topic, after change.Task) change.Intent {
	return change.Intent{Owner: w.stack.Stack, Topic: topic, After: after, Handling: w.handling(topic)}
}

func (w *writer) createObject(want model.Object, topic change.Topic, after change.Task) change.Task {
	write := change.Write{
		Verb:     change.Create,
		Want:     want,
		Subject:  w.stack.Stack,
		Topic:    topic,
		Handling: w.handling(topic),
	}
	return w.b.Add(write, after)
}

func (w *writer) removeObject(live model.Object, topic change.Topic, after change.Task) {
	if live.GetDeletionTimestamp() == nil {
		write := change.Write{
			Verb:     change.Delete,
			Live:     live,
			Subject:  w.stack.Stack,
			Topic:    topic,
			Handling: w.handling(topic),
		}
		w.b.Add(write, after)
	}
}

// podEdits plans the edits of pods that can wait. It leaves a pod to the
// next pass if this one writes it already, or has written too many.
type podEdits struct {
	*writer
	written map[string]bool
}

func (w *writer) podEdits() podEdits {
	edits := podEdits{writer: w, written: map[string]bool{}}
	for _, write := range w.b.Writes {
		if write.Topic == TopicPod && write.Subject == w.stack.Stack {
			edits.written[write.Object().GetName()] = true
		}
	}
	return edits
}

func (e podEdits) add(pod *corev1.Pod, after change.Task, edit func(*corev1.Pod)) {
	if leaving(pod) || e.written[pod.Name] || len(e.written) >= maxPodWrites {
		return
	}
	if task := change.Edit(e.b, pod, e.intent(TopicPod, after), edit); task.Writes != nil {
		e.written[pod.Name] = true
	}
}

// metadata is that of a new object which the Stack owns.
func (in *inputs) metadata(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:       in.stack.Namespace,
		Name:            name,
		OwnerReferences: []metav1.OwnerReference{model.Reference(in.stack.Stack)},
	}
}
