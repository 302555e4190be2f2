// Package experiment takes a StackExperiment from its arms to its verdict.
//
// Advance works out the next status from the recorded one and from what is live. Act plans
// the arms, Jobs and probes that the recorded status asks for, so any write may be a process's last.
package experiment

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Scene is what an experiment sees of its container. Stacks are known by their position in it.
type Scene struct {
	*change.Builder
	Table *router.Table
	// Unready says why an arm's pods are not ready. It is empty if they are.
	Unready func(stack int) string
}

// Charge is what a release asks of one of its experiments. The zero value is that of a free-standing one.
type Charge struct {
	// Step means that a release waits for the experiment, and Background that it runs beside all steps.
	Step, Background bool
	// Dismissed means that the release has no more use for it.
	Dismissed bool
	// Until is the planned end of one in the background, once that is known.
	Until *metav1.Time
	// Idle means that no request reaches the candidate or an arm.
	Idle bool
	// Weights holds the arms that have one.
	Weights map[string]traffic.Weight
}

// Lasting reports whether an experiment still needs its arms.
func Lasting(e *model.Experiment) bool {
	return !e.Status.Phase.Final() && e.DeletionTimestamp == nil
}

const defaultProgressDeadline = 10 * time.Minute

// view is one experiment in a scene, with a status that may be the recorded one or one in the making.
type view struct {
	*Scene
	*model.Experiment
	charge Charge
	status *v1.ExperimentStatus
}

func (v *view) deadline() time.Duration {
	if own := v.Spec.ProgressDeadline; own != nil {
		return own.Duration
	}
	return defaultProgressDeadline
}

func (v *view) shape() analysis.Shape {
	return analysis.Shape{Duration: v.Spec.Duration, Background: v.charge.Background}
}

func (v *view) run() *analysis.Run {
	return &analysis.Run{
		Builder: v.Builder, Experiment: v.Experiment, Status: v.status,
		Shape: v.shape(), Until: v.charge.Until, Traffic: !v.charge.Idle, Patience: v.deadline(),
	}
}
