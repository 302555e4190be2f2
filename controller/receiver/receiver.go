// Package receiver sends one notification to a service that the operator has named, in that service's format.
//
// It follows no redirect, reads a bounded reply, and fails with words that tell nothing of the reply, the address or
// a credential. When to send, and when to try again, is for the package notify.
package receiver

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/controller/outbound"
	"github.com/stackshift-io/stackshift/core/model"
)

// timeLimit bounds all requests of one try.
const timeLimit = 15 * time.Second

// format is how a type of receiver is told.
type format struct {
	send func(context.Context, *try) Result
	// perMinute is the pace that keeps to the vendor's limit, or 0 if there is none.
	perMinute int
}

var formats = map[Type]format{
	CloudEvents: {send: sendCloudEvent},
	Slack:       {send: sendToSlack, perMinute: 60},
	// A workflow takes about 25 posts in five minutes.
	Teams: {send: sendToTeams, perMinute: 4},
	// A key takes about 120 events a minute, and a message is up to three.
	PagerDuty: {send: sendToPagerDuty, perMinute: 30},
}

// Receiver is a service that notifications may be sent to.
type Receiver struct {
	config    Config
	transport *outbound.Transport
}

// New checks a config, and the files that it names. Relative paths count from the folder.
func New(config Config, folder string) (*Receiver, []outbound.FieldError) {
	if found := config.validate(); found != nil {
		return nil, found
	}
	config = config.inFolder(folder)
	r := &Receiver{config: config, transport: outbound.NewTransport(config.TLS)}
	_, found := config.readSecrets()
	if found == nil {
		found.Note(r.transport.Check())
	}
	if found != nil {
		return nil, found
	}
	return r, nil
}

// Known returns what the planner may know of the receiver.
func (r *Receiver) Known() model.Receiver {
	return model.Receiver{Namespaces: r.config.Namespaces, Default: r.config.Default, Occasions: r.config.Occasions}
}

// Pace returns the time that the receiver wants between messages, on average.
func (r *Receiver) Pace() time.Duration {
	perMinute := ptr.Deref(r.config.MessagesPerMinute, formats[r.config.Type].perMinute)
	if perMinute == 0 {
		return 0
	}
	return time.Minute / time.Duration(perMinute)
}

// Result is what came of one try.
type Result struct {
	// Problem is empty if the receiver has accepted the message. Its words are our own, and may go into a status.
	Problem string
	// Detail adds what only the operator may learn, such as the path of a file.
	Detail string
	// Final means that the message itself is at fault, so no later try can succeed. A wrong
	// address or credential is never final, as the operator can mend it while the message waits.
	Final bool
	// RetryAfter is for how long the receiver has asked to be left alone, or 0.
	RetryAfter time.Duration
	// Thread is the receiver's id of the message, if later ones can answer it.
	Thread string
}

// Accepted reports whether the receiver has taken the message.
func (r Result) Accepted() bool { return r.Problem == "" }

// Send tries once to deliver a notification of the StackSet with that UID.
func (r *Receiver) Send(ctx context.Context, uid types.UID, delivery model.Delivery) Result {
	secrets, found := r.config.readSecrets()
	if found != nil {
		return unanswered(ctx, &found[0])
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	message := message{Delivery: delivery, uid: uid, cluster: r.config.Cluster}
	return formats[r.config.Type].send(ctx, &try{Receiver: r, secrets: secrets, message: message})
}

// Set holds receivers by name.
type Set map[string]*Receiver

// Known returns what the planner may know of the receivers.
func (s Set) Known() model.Receivers {
	known := model.Receivers{}
	for name, r := range s {
		known[name] = r.Known()
	}
	return known
}
