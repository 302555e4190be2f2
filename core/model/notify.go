package model

import (
	"slices"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Occasions returns all that there are.
func Occasions() []v1.Occasion {
	return []v1.Occasion{
		v1.OccasionStarted, v1.OccasionWaiting, v1.OccasionUnhealthy, v1.OccasionPromoted,
		v1.OccasionAborted, v1.OccasionRolledBack, v1.OccasionStalled,
	}
}

// Receivers is what the planner knows of the receivers that the operator has named. Passes
// share it, so a new file makes a new map. What a StackSet owes to one that is not in it is discarded.
type Receivers map[string]Receiver

// Receiver says which StackSets tell a receiver of what.
type Receiver struct {
	// Namespaces is empty if all may use it.
	Namespaces []string
	// Default means that every StackSet of those namespaces tells it, without naming it.
	Default bool
	// Occasions holds those that it is told of unless a StackSet lists its own. It is empty for all.
	Occasions []v1.Occasion
}

// Allows reports whether a receiver exists, and may be used from a namespace.
func (r Receivers) Allows(name, namespace string) bool {
	receiver, exists := r[name]
	return exists && (len(receiver.Namespaces) == 0 || slices.Contains(receiver.Namespaces, namespace))
}

// NotificationID identifies a notification among those of all StackSets. It is the same for each try, each
// receiver and each process, and has only letters, digits and hyphens.
type NotificationID string

// Delivery asks for one notification to be sent to one receiver. It is
// asked for by every pass until its receipt is stored, and the next one only after that.
type Delivery struct {
	ID       NotificationID
	Receiver string
	// Namespace and StackSet name the sender.
	Namespace, StackSet string
	// Notification has no To. Its texts hold users' words, which a format must escape.
	Notification v1.Notification
	// Thread is what the receipt of the attempt's first message gave, if anything.
	Thread string
}

// Receipt says what has become of a Delivery. Handing it to several passes does no harm.
type Receipt struct {
	ID       NotificationID
	Receiver string
	Outcome  DeliveryOutcome
	// Thread is the receiver's id of a delivered message, if later ones can refer to it. It has at most MaxThread bytes.
	Thread string
	// Problem says why the outcome is another. Whoever may read the StackSet sees it, and each change of it is a write.
	Problem string
}

// MaxThread bounds the id of a thread. A longer one is ignored.
const MaxThread = 200

// DeliveryOutcome is what a receiver has made of a notification.
type DeliveryOutcome string

const (
	// Delivered means that the receiver has accepted it.
	Delivered DeliveryOutcome = "Delivered"
	// DeliveryRefused means that it never will. The notification is given up, and counted.
	DeliveryRefused DeliveryOutcome = "Refused"
	// DeliveryFailing means that the tries go on, but have failed for long enough to warn of it.
	DeliveryFailing DeliveryOutcome = "Failing"
)
