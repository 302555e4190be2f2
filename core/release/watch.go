package release

import (
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A watch is one more step, after the promotion. The candidate stays the candidate and the previous
// Stack stays stable, so health, analyses and the way back work just as they do in any other step.

// watches reports whether the promotion that has just been routed is to be watched.
// A first Stack that was never ready is nothing to return to.
func (v *view) watches() bool { return v.status.Plan.Watch != nil && !v.stableNeverReady() }

func (m *machine) enterWatch() {
	status := m.status
	m.resetStep(watchStep(status.Plan))
	status.StepRoutedAt, status.StepMet = m.now(), true
	m.tell(EventWatching, "%s has all traffic, and is rolled back to %s if it fails within %s",
		status.Candidate, status.Stable, status.Plan.Watch.Duration.Duration)
}

// endWatch makes the candidate stable.
func (m *machine) endWatch(trigger Trigger) {
	m.makeStable(m.candidate(), v1.ReasonPromoted)
	m.fire(trigger)
}

// cutWatchShort lets a new version start from a healthy candidate. Rolling that back for being superseded
// would put the older version in front of all users. Naming the stable Stack again does ask for just that.
func (m *machine) cutWatchShort(target string) {
	status := m.status
	if m.state != Watching || target == status.Stable || target == status.Candidate {
		return
	}
	if candidate := m.candidate(); m.servesWell(candidate) && m.o.Referent.CanRun(m.o.Stacks[candidate].Version()) {
		m.endWatch(WatchEnded)
		m.record(candidate).Message = "its watch was cut short by " + target
	}
}

// servesWell reports whether nothing speaks against a watched candidate: it has all traffic and is
// healthy, and its analysis has not failed, even if the release has yet to record or to heed that.
func (v *view) servesWell(candidate int) bool {
	if run := v.status.BackgroundRun; run != nil {
		verdict := run.Phase
		if e := v.o.Experiment(run.Experiment); e != nil && !verdict.Final() {
			verdict = e.Status.Phase
		}
		if verdict == v1.VerdictFailed || verdict == v1.VerdictError {
			return false
		}
	}
	return v.weights[candidate] == traffic.Total && v.recovering() == nil &&
		v.unhealthy(candidate, v.gatedSize(candidate)) == ""
}

// backgroundAnalysis returns the analyses that run beside the steps or, during the watch, beside that.
func (v *view) backgroundAnalysis() []v1.AnalysisRef {
	switch v.state {
	case Stepping:
		return v.status.Plan.Analysis
	case Watching:
		return v.status.Plan.Watch.Analysis
	default:
		return nil
	}
}
