package groups

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// handling is that of all writes to the objects of groups. They are too many for each
// to be an event, and foreign ones are not cached, so their names cannot be looked up.
func (w *writer) handling(topic change.Topic) change.Handling {
	handling := change.Handling{Quiet: true, OnlyMetadataChanges: topic != TopicHeadless, NameTakenRemedy: "delete it"}
	if topic == TopicClaim {
		handling.NameTakenRemedy += fmt.Sprintf(", or lend it with the label %s=%s", v1.LabelClaimOf, w.stack.Name)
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

// metadata is that of a new object which the Stack owns.
func (in *inputs) metadata(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace:       in.stack.Namespace,
		Name:            name,
		OwnerReferences: []metav1.OwnerReference{model.Reference(in.stack.Stack)},
	}
}
