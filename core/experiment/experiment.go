// Package experiment takes a StackExperiment from its arms to its verdict.
//
// Advance works out the next status from the recorded one and from what is live. Plan plans the arms and the
// measurements that the recorded status asks for. Nothing is acted on before it is recorded, so any write may be
// a process's last. An arm is planned as any other Stack is, and so shares the gate, the routers and the teardown.
package experiment

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// The reasons of an experiment's events.
const (
	EventStarted   change.EventReason = "ExperimentStarted"
	EventSucceeded change.EventReason = "ExperimentSucceeded"
	EventEnded     change.EventReason = "ExperimentEnded"
	EventStalled   change.EventReason = "ExperimentStalled"
)

const defaultProgressDeadline = 10 * time.Minute

// Role is what a release asks of one of its experiments. The zero value is that of a free-standing one.
type Role struct {
	// Step means that a release waits for the experiment, and Background that it runs beside all steps.
	Step, Background bool
	// Dismissed means that the release has no more use for it.
	Dismissed bool
	// Suspended means that nothing is to be measured for now, as what is judged has lost its traffic.
	Suspended bool
	// Until is a time before which the experiment does not end well. One in the background lasts until it is known.
	Until *metav1.Time
	// NoTraffic means that no request reaches the candidate or an arm.
	NoTraffic bool
	// Weights holds those of the arms that have one, by the arm's name.
	Weights map[string]traffic.Weight
}

// view is one experiment in its container, with a status that may be the recorded one or one in the making.
type view struct {
	*model.Experiment
	o      *observed.State
	role   Role
	status *v1.ExperimentStatus
}

func (v *view) deadline() time.Duration {
	if own := v.Spec.ProgressDeadline; own != nil {
		return own.Duration
	}
	return defaultProgressDeadline
}

func (v *view) lifetime() analysis.Lifetime {
	return analysis.Lifetime{Duration: v.Spec.Duration, Background: v.role.Background}
}

func (v *view) run(scope *change.Scope) *analysis.Run {
	return &analysis.Run{
		Scope: scope, Providers: builtin.Providers(), Experiment: v.Experiment, Status: v.status,
		Lifetime: v.lifetime(), Until: v.role.Until, NoTraffic: v.role.NoTraffic, NoTrafficTimeout: v.deadline(),
	}
}

// RecordBy returns by when a change of status has to be stored. It is zero for one that cannot wait.
func RecordBy(was, next *v1.ExperimentStatus) time.Time { return analysis.RecordBy(was, next) }

// ReasonFor returns the usual reason for a verdict.
func ReasonFor(verdict v1.Verdict) v1.Reason {
	switch verdict {
	case v1.VerdictSuccessful:
		return v1.ReasonCompleted
	case v1.VerdictFailed:
		return v1.ReasonAnalysisFailed
	case v1.VerdictError:
		return v1.ReasonAnalysisError
	case v1.VerdictInconclusive:
		return v1.ReasonAnalysisInconclusive
	default:
		return v1.ReasonExperimentCancelled
	}
}

// WithController adds to some annotations the one that says which controller manages an owner, if it has that.
func WithController(owner metav1.Object, annotations map[string]string) map[string]string {
	if id, has := owner.GetAnnotations()[v1.AnnotationController]; has {
		annotations[v1.AnnotationController] = id
	}
	return annotations
}
