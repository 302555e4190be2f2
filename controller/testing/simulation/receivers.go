package simulation

import (
	"slices"
	"strconv"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Reply is what a receiver does with one try of a delivery.
type Reply int

const (
	// Accepts takes the message, and gives its sequence number as the id of a thread.
	Accepts Reply = iota
	// Fails takes nothing, and is tried again in the next round.
	Fails
	// TimesOut takes the message, but the daemon does not learn of that.
	TimesOut
	// IsDown takes nothing, and has done so for long enough to be warned of. The cluster may rest meanwhile.
	IsDown
	// Rejects turns the message down for good.
	Rejects
)

// Notifying adds a receiver to spec.notify.
func Notifying(receiver string, occasions ...v1.Occasion) Option {
	return func(set *v1.StackSet) {
		set.Spec.Notify = append(set.Spec.Notify, v1.Subscription{Receiver: receiver, Occasions: occasions})
	}
}

// outbox stands in for the daemon's pool of deliveries, for one owner. It dies with the process.
type outbox struct {
	wanted   []model.Delivery
	receipts []model.Receipt
}

func answers(receipt *model.Receipt, delivery *model.Delivery) bool {
	return receipt.ID == delivery.ID && receipt.Receiver == delivery.Receiver
}

// want replaces the deliveries, and drops the receipts of all others. It reports whether some has no receipt yet.
func (o *outbox) want(deliveries []model.Delivery) bool {
	o.wanted = deliveries
	o.receipts = slices.DeleteFunc(o.receipts, func(receipt model.Receipt) bool {
		return !slices.ContainsFunc(deliveries, func(d model.Delivery) bool { return answers(&receipt, &d) })
	})
	return len(o.receipts) < len(deliveries)
}

// deliver tries each delivery that has not ended, and returns the receipts.
func (s *Simulation) deliver(o *outbox) []model.Receipt {
	o.receipts = slices.DeleteFunc(o.receipts, func(r model.Receipt) bool { return r.Outcome == model.DeliveryFailing })
	for _, delivery := range o.wanted {
		_, exists := s.Receivers[delivery.Receiver]
		if !exists || slices.ContainsFunc(o.receipts, func(r model.Receipt) bool { return answers(&r, &delivery) }) {
			continue
		}
		reply := Accepts
		if s.Replies != nil {
			reply = s.Replies(delivery)
		}
		if reply == Accepts || reply == TimesOut {
			s.Received = append(s.Received, delivery)
		}
		receipt := model.Receipt{ID: delivery.ID, Receiver: delivery.Receiver}
		switch reply {
		case Accepts:
			receipt.Outcome, receipt.Thread = model.Delivered, strconv.FormatInt(delivery.Notification.Sequence, 10)
		case IsDown:
			receipt.Outcome, receipt.Problem = model.DeliveryFailing, "status 503"
		case Rejects:
			receipt.Outcome, receipt.Problem = model.DeliveryRefused, "status 400"
		case Fails, TimesOut:
			continue
		}
		o.receipts = append(o.receipts, receipt)
	}
	return slices.Clone(o.receipts)
}
