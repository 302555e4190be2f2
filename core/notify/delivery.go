package notify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Deliveries returns the oldest notification that each receiver is owed. The StackSet must be as the server has
// stored it. A receiver thus gets its next only once the last receipt is stored, and a crash repeats at most one.
func Deliveries(set *v1.StackSet, receivers model.Receivers) []model.Delivery {
	stored := storedIn(set)
	// The status of a StackSet that is being deleted is not written, so no receipt could be stored.
	if stored == nil || len(stored.Pending) == 0 || set.DeletionTimestamp != nil {
		return nil
	}
	var deliveries []model.Delivery
	for _, name := range slices.Sorted(maps.Keys(audienceOf(set, receivers))) {
		n := firstFor(stored, name)
		if n == nil {
			continue
		}
		delivery := model.Delivery{
			ID: idOf(set, n), Receiver: name, Namespace: set.Namespace, StackSet: set.Name, Notification: *n,
		}
		delivery.Notification.To = nil
		if entry := entryOf(stored, name); entry != nil && inThread(n, entry) {
			delivery.Thread = entry.Thread
		}
		deliveries = append(deliveries, delivery)
	}
	return deliveries
}

// inThread is never true for a start, as attempts count from 1 again once spec.release has been removed.
func inThread(n *v1.Notification, entry *v1.ReceiverStatus) bool {
	return n.Attempt == entry.ThreadAttempt && n.Occasion != v1.OccasionStarted
}

// idOf has the time in it, as the sequence starts again when all receivers go, and goes back with a snapshot of etcd.
func idOf(set *v1.StackSet, n *v1.Notification) model.NotificationID {
	return model.NotificationID(fmt.Sprintf("%s-%d-%d", set.UID, n.Time.Unix(), n.Sequence))
}

// settle takes a receipt into the record. One that is stored already, or whose notification was dropped, is ignored.
func (r *Record) settle(receipt *model.Receipt) {
	n := firstFor(&r.status, receipt.Receiver)
	if n == nil || idOf(r.set, n) != receipt.ID {
		return
	}
	entry, problem := r.receiver(receipt.Receiver), cmp.Or(receipt.Problem, "no reason is known")
	switch receipt.Outcome {
	case model.Delivered:
		strike(n, receipt.Receiver)
		entry.Failure = ""
		opens := n.Attempt != 0 && !inThread(n, entry)
		if opens && receipt.Thread != "" && len(receipt.Thread) <= model.MaxThread {
			entry.Thread, entry.ThreadAttempt = receipt.Thread, n.Attempt
		}
	case model.DeliveryRefused:
		strike(n, receipt.Receiver)
		entry.Refused++
		entry.Failure = change.Plain("it has refused a notification: " + problem)
	case model.DeliveryFailing:
		entry.Failure = change.Plain("it keeps failing: " + problem)
	}
}

// Dropped returns how many more notifications each receiver has lost to a full record in the later state of a StackSet.
func Dropped(before, after *v1.StackSet) map[string]int64 {
	was, is := storedIn(before), storedIn(after)
	if is == nil || is == was {
		return nil
	}
	dropped := map[string]int64{}
	for _, entry := range is.Receivers {
		count := entry.Dropped
		if was != nil && entryOf(was, entry.Name) != nil {
			count -= entryOf(was, entry.Name).Dropped
		}
		if count > 0 {
			dropped[entry.Name] = count
		}
	}
	return dropped
}
