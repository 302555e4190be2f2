package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Occasion is something that happens to a StackSet, and that a receiver may be told of.
//
// Only the spec checks its values. A status that a CRD refused for a newer one would hold up the release.
type Occasion string

const (
	// OccasionStarted is the start of a release or of a retry.
	OccasionStarted Occasion = "Started"
	// OccasionWaiting is the start of a pause that only a person can end.
	OccasionWaiting Occasion = "Waiting"
	// OccasionUnhealthy is a candidate's or an arm's loss of its health.
	OccasionUnhealthy Occasion = "Unhealthy"
	// OccasionPromoted is a candidate's becoming stable, which is after any watch.
	OccasionPromoted Occasion = "Promoted"
	// OccasionAborted is the failure of an attempt, or its giving way to another.
	OccasionAborted Occasion = "Aborted"
	// OccasionRolledBack is the return from a Stack that had all traffic to an earlier one.
	OccasionRolledBack Occasion = "RolledBack"
	// OccasionStalled is the start of any other trouble that needs a person.
	OccasionStalled Occasion = "Stalled"
)

// Subscription names a receiver of a StackSet's notifications.
type Subscription struct {
	// Receiver is a name from the controller's file of receivers.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Receiver string `json:"receiver"`
	// Occasions are those that it is told of. The default is the receiver's own list, or else all.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:Enum=Started;Waiting;Unhealthy;Promoted;Aborted;RolledBack;Stalled
	Occasions []Occasion `json:"occasions,omitempty"`
}

// NotificationStatus is the record of what a StackSet's receivers have yet to be told.
type NotificationStatus struct {
	// UID is the StackSet's. A record with another one came from a backup, and is discarded.
	UID types.UID `json:"uid"`
	// Sequence is the number of the latest notification.
	// +optional
	Sequence int64 `json:"sequence,omitempty"`
	// Pending holds the notifications that some receiver has yet to get, oldest first.
	// +optional
	Pending []Notification `json:"pending,omitempty"`
	// Receivers has an entry for each receiver that has a thread, is failing, or has missed something.
	// +optional
	Receivers []ReceiverStatus `json:"receivers,omitempty"`
	// Stall keeps a stall that comes and goes from being announced each time.
	// +optional
	Stall StallNotice `json:"stall,omitzero"`
}

// Notification tells of one occasion. Only To changes once it is stored.
type Notification struct {
	// Sequence counts the StackSet's notifications from 1.
	Sequence int64 `json:"sequence"`
	// Occasion is what has happened.
	Occasion Occasion `json:"occasion"`
	// Time is when it was recorded.
	Time metav1.Time `json:"time"`
	// Stack is the one that it is about. For RolledBack, that is the Stack that is left.
	// +optional
	Stack string `json:"stack,omitempty"`
	// Version is that Stack's.
	// +optional
	Version string `json:"version,omitempty"`
	// Stable is the Stack that is stable after the occasion.
	// +optional
	Stable string `json:"stable,omitempty"`
	// Attempt is that of the release. It is 0 for an occasion that belongs to none.
	// +optional
	Attempt int32 `json:"attempt,omitempty"`
	// Step is the one that the attempt was at.
	// +optional
	Step int32 `json:"step,omitempty"`
	// Reason is the machine-readable cause. Started has none.
	// +optional
	Reason Reason `json:"reason,omitempty"`
	// Message says what has happened and why, in one line.
	Message string `json:"message"`
	// Command is the kubectl command that helps.
	// +optional
	Command string `json:"command,omitempty"`
	// To names the receivers that have yet to get it.
	// +optional
	To []string `json:"to,omitempty"`
}

// ReceiverStatus is what a StackSet remembers of its deliveries to one receiver.
type ReceiverStatus struct {
	// Name is the receiver's.
	Name string `json:"name"`
	// Dropped counts the notifications that it has missed because the record was full.
	// +optional
	Dropped int64 `json:"dropped,omitempty"`
	// Refused counts those that it has turned down for good.
	// +optional
	Refused int64 `json:"refused,omitempty"`
	// Failure says why it keeps failing, or has refused the latest one. The next delivery clears it.
	// +optional
	Failure string `json:"failure,omitempty"`
	// Thread is the receiver's own id of the first message of an attempt.
	// +optional
	Thread string `json:"thread,omitempty"`
	// ThreadAttempt is that attempt.
	// +optional
	ThreadAttempt int32 `json:"threadAttempt,omitempty"`
}

// StallNotice is what has been announced of a StackSet's stalls.
type StallNotice struct {
	// Reason is that of the stall that stands, if any.
	// +optional
	Reason Reason `json:"reason,omitempty"`
	// Owed means that this stall is held back, and is announced only if it lasts.
	// +optional
	Owed bool `json:"owed,omitempty"`
	// AnnouncedAt is when a stall was last announced.
	// +optional
	AnnouncedAt *metav1.Time `json:"announcedAt,omitempty"`
}

// Reasons of the Warning condition that are about notifications.
const (
	ReasonUnknownReceiver Reason = "UnknownReceiver"
	ReasonReceiverFailing Reason = "ReceiverFailing"
)
