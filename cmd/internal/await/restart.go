package await

import (
	"fmt"

	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Restart waits until the Stacks of a restart run only new units, and all of those are ready.
func Restart(restart steer.Restart) Condition {
	return func(a *view.App) (string, error) {
		for _, name := range restart.Stacks {
			i := a.Index(name)
			if i < 0 || !a.Stacks[i].Live() {
				return superseded("Stack %s was deleted", name)
			}
			if pending, err := restarted(a, a.Stacks[i], restart.At); pending != "" || err != nil {
				return pending, err
			}
		}
		return "", nil
	}
}

// restarted counts on Ready, as the status that first has the restart still has the counts from before it.
func restarted(a *view.App, s view.Stack, at string) (string, error) {
	status := &s.Status
	given := view.Holding(&status.Observation, v1.ConditionRestarted)
	stall := view.Holding(&status.Observation, v1.ConditionStalled)
	renewed := min(status.UpdatedReplicas, status.ReadyReplicas-(status.Replicas-status.UpdatedReplicas))
	switch {
	case s.Annotations[v1.AnnotationRestartedAt] != at:
		return superseded("the restart of %s was replaced or removed", s.Name)
	case stall != nil:
		return stuck("Stack %s is stalled: %s", s.Name, stall.Message)
	case given == nil || given.Message != at:
		return "the controller has not begun to restart " + s.Name + " yet", nil
	case status.UpdatedReplicas < status.Replicas || status.ReadyReplicas < status.DesiredReplicas:
		return fmt.Sprintf("%d of the %d %s of %s are new and ready",
			max(renewed, 0), status.DesiredReplicas, a.Workload(s).Traits().Units, s.Name), nil
	case view.Holding(&status.Observation, v1.ConditionReady) == nil:
		return s.Name + " is not ready yet", nil
	}
	return "", nil
}
