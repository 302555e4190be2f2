package controller

import (
	"slices"
	"time"

	"github.com/stackshift-io/stackshift/controller/queue"
	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core"
	"github.com/stackshift-io/stackshift/core/model"
)

// postponeReadings leaves a container's readings to a background turn, if they can wait. Analyses that start
// together are measured together ever after, and recording them all at once would slow every switch for some seconds.
func (c *Controller) postponeReadings(container *model.Container, turn *queue.Turn) {
	// Only the watched source keeps the deadline by which a postponed reading has to be recorded.
	if len(container.Readings) == 0 || turn.Urgency == snapshot.Background || !c.watching() {
		return
	}
	now := time.Now()
	if by := core.Plan(container, now).PostponableUntil; by.After(now) {
		container.Readings = nil
		turn.Postponed = true
		c.queueAt(turn.Owner, by)
	}
}

// wantMeasurements hands the pool what a pass over a view wants. A plan stops wanting a reading as it records it, but
// after a failed pass that record may be lost. So then the pool also keeps all that the view did not show as recorded.
func (c *Controller) wantMeasurements(
	owner model.Owner, view *model.Container, requests []model.MeasurementRequest, failed bool,
) {
	var keep func(model.MeasurementID) bool
	if failed {
		keep = func(id model.MeasurementID) bool { return unrecorded(view, id) }
	}
	c.pool.Want(owner, requests, keep)
}

// unrecorded reports whether a view shows a running experiment whose status does not count a measurement yet.
func unrecorded(view *model.Container, id model.MeasurementID) bool {
	return slices.ContainsFunc(view.Experiments, func(e model.Experiment) bool {
		if e.UID != id.Experiment || e.Status.Phase.Final() {
			return false
		}
		metrics := e.Status.Metrics
		return int(id.Metric) >= len(metrics) || metrics[id.Metric].Taken <= id.Taken
	})
}
