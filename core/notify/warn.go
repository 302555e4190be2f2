package notify

import (
	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// EventFailed is the reason of every warning about notifications.
const EventFailed change.EventReason = "FailedNotify"

// Warn tells of the receivers that cannot be used, and of those that fail. Neither holds anything up.
func (r *Record) Warn(b *change.Builder) {
	for i, named := range r.set.Spec.Notify {
		// One text serves for a receiver of other namespaces too, whose name is not for this one to learn.
		if !r.audience.has(named.Receiver) {
			b.Warn(r.set, v1.ReasonUnknownReceiver, EventFailed,
				"spec.notify[%d].receiver: there is no receiver %q for the namespace %s: "+
					"correct the name, or have it added to the controller's --notification-receivers",
				i, named.Receiver, r.set.Namespace)
		}
	}
	for _, entry := range r.status.Receivers {
		if entry.Failure != "" {
			b.Warn(r.set, v1.ReasonReceiverFailing, EventFailed,
				"receiver %s needs the controller's operator, as %s", entry.Name, entry.Failure)
		}
	}
}

// Pruned returns a warning for each applied write whose notifications the server has dropped. It is an event
// and no finding, as only the write shows it, and a new process would take a condition back.
func Pruned(writes []change.Write, outcomes []change.Outcome) []change.Event {
	var events []change.Event
	for i := range writes {
		want, isSet := writes[i].Want.(*v1.StackSet)
		stored, applied := outcomes[i].Object.(*v1.StackSet)
		if isSet && applied && want.Status.Notifications != nil && stored.Status.Notifications == nil {
			events = append(events, change.Event{
				Subject: stored, Warning: true, Reason: EventFailed,
				Message: "a notification is lost, as the CRD of StackSets lacks status.notifications: update the CRDs",
			})
		}
	}
	return events
}
