package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// NotificationResult is what has become of a notification, or of one try of it.
type NotificationResult string

// The results. After a failure the notification is tried again. The others end it.
const (
	NotificationDelivered NotificationResult = "delivered"
	NotificationFailed    NotificationResult = "failed"
	NotificationRefused   NotificationResult = "refused"
	NotificationDropped   NotificationResult = "dropped"
)

// Notifications describes the deliveries to each receiver.
type Notifications struct {
	total   *prometheus.CounterVec
	failing *prometheus.GaugeVec
}

func newNotifications(factory promauto.Factory) Notifications {
	return Notifications{
		total: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "stackset_notifications_total",
			Help: "Notifications by receiver and result: delivered, refused for good, dropped from a full record, " +
				"or failed, which counts each try that will be repeated.",
		}, []string{"receiver", "result"}),
		failing: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "stackset_receiver_failing",
			Help: "1 while a notification for the receiver has been failing for a minute or more.",
		}, []string{"receiver"}),
	}
}

// Expect starts a receiver's series at 0, as increase() misses the first count of a new one.
func (n Notifications) Expect(receiver string) {
	for _, result := range []NotificationResult{
		NotificationDelivered, NotificationFailed, NotificationRefused, NotificationDropped,
	} {
		n.Count(receiver, result, 0)
	}
	n.failing.WithLabelValues(receiver)
}

// Forget drops a receiver's series.
func (n Notifications) Forget(receiver string) {
	n.total.DeletePartialMatch(prometheus.Labels{"receiver": receiver})
	n.failing.DeleteLabelValues(receiver)
}

// Count adds to the notifications with a result.
func (n Notifications) Count(receiver string, result NotificationResult, count int64) {
	n.total.WithLabelValues(receiver, string(result)).Add(float64(count))
}

// SetFailing records whether a receiver keeps failing.
func (n Notifications) SetFailing(receiver string, failing bool) {
	n.failing.WithLabelValues(receiver).Set(oneIf(failing))
}
