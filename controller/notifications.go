package controller

import (
	"github.com/stackshift-io/stackshift/controller/metrics"
	"github.com/stackshift-io/stackshift/controller/notify"
	"github.com/stackshift-io/stackshift/controller/receiver"
	"github.com/stackshift-io/stackshift/core/model"
)

// SetReceivers replaces the receivers, and has every StackSet planned again. It is for one goroutine at a time.
func (c *Controller) SetReceivers(receivers receiver.Set) {
	c.useReceivers(receivers)
	c.tickEarly()
}

// useReceivers gives them to the pool first, so that no pass asks it for a receiver that it does not have yet.
func (c *Controller) useReceivers(receivers receiver.Set) {
	senders := make(map[string]notify.Receiver, len(receivers))
	for name, r := range receivers {
		senders[name] = r
	}
	c.deliveries.SetReceivers(senders)
	c.receivers.Store(new(receivers.Known()))
}

// wantDeliveries hands the pool what a pass wants sent, and counts what the pass has dropped.
func (c *Controller) wantDeliveries(owner model.Owner, result *Result) {
	c.deliveries.Want(owner, result.Deliveries)
	for name, count := range result.Dropped {
		c.Metrics.Notifications.Count(name, metrics.NotificationDropped, count)
	}
}
