package controller

import (
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/sirupsen/logrus"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
)

// publish turns the result of a pass into metrics, log lines and events.
func (c *Controller) publish(result *Result, queuedAt time.Time) {
	if result.Stacks != nil && !result.Container.Standalone() {
		c.Metrics.Record(result.Container.StackSet, result.Stacks, result.Warnings...)
	}
	if !result.SwitchedAt.IsZero() {
		c.Metrics.SwitchTime.Observe(result.SwitchedAt.Sub(queuedAt).Seconds())
	}
	for _, event := range result.Events {
		level := logrus.InfoLevel
		if event.Warning {
			level = logrus.WarnLevel
		}
		c.Log.WithFields(logFields(event.Subject)).WithField("reason", event.Reason).Log(level, event.Message)
		c.SendEvent(event)
		if strings.HasPrefix(string(event.Reason), release.EventPrefix) {
			c.Metrics.ReleaseEvents.WithLabelValues(string(event.Reason)).Inc()
		}
	}
}

// observeWrite counts a write that was sent, and logs it at the debug level.
func (c *Controller) observeWrite(w *change.Write, outcome *change.Outcome) {
	c.Metrics.Writes.WithLabelValues(string(w.Key().Kind), string(w.Verb), string(outcome.Result)).Inc()
	if c.Log.IsLevelEnabled(logrus.DebugLevel) {
		fields := logrus.Fields{"verb": w.Verb, "result": outcome.Result, "error": outcome.Error}
		c.Log.WithFields(logFields(w.Object())).WithFields(fields).Debug(c.DescribeWrite(w))
	}
}

// reportPanic counts and logs a panic of a pass. If the pass had its container, the owner also gets an event.
func (c *Controller) reportPanic(cause any, container *model.Container) {
	c.Metrics.Panics.Inc()
	log := c.Log.WithField("stack", string(debug.Stack()))
	message := change.Plain(fmt.Sprintf("recovered from a panic: %v", cause))
	if container != nil {
		log = log.WithFields(logFields(container.Owner))
		c.SendEvent(change.Event{
			Subject: container.Owner,
			Warning: true,
			Reason:  change.EventFailedManageStackSet,
			Message: message,
		})
	}
	log.Error(message)
}

func logFields(obj model.Object) logrus.Fields {
	return logrus.Fields{"kind": model.KindOf(obj), "namespace": obj.GetNamespace(), "name": obj.GetName()}
}
