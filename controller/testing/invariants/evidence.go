package invariants

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// releaseWrite is one change of a StackSet's status.release.
type releaseWrite struct {
	*write
	// was is empty but for its history if the write starts an attempt.
	was, is *v1.ReleaseStatus
	// succeeded reports whether an experiment's stored phase is Successful.
	succeeded func(types.UID) bool
	// approvals is how many approve commands the write records that no run has used up.
	approvals int
}

// checkRelease wants evidence for each pass that w records, and for each judged step that it leaves.
func (c *Checker) checkRelease(w *write) {
	old, _ := w.old.(*v1.StackSet)
	next, _ := w.new.(*v1.StackSet)
	if old == nil || next == nil || next.Status.Release == nil {
		return
	}
	f := c.family(next.UID)
	r := &releaseWrite{write: w, was: old.Status.Release, is: next.Status.Release, succeeded: func(uid types.UID) bool {
		return c.experiments[uid].phase() == v1.VerdictSuccessful || slices.Contains(f.removedPasses, uid)
	}}
	if r.was == nil {
		r.was = &v1.ReleaseStatus{Step: 1, Plan: r.is.Plan}
	} else if r.was.Attempt != r.is.Attempt {
		r.was = &v1.ReleaseStatus{Step: 1, Plan: r.is.Plan, History: r.was.History}
	}
	r.approvals = r.commands("approve")
	r.checkRun(r.was.StepRun, r.is.StepRun)
	r.checkRun(r.was.BackgroundRun, r.is.BackgroundRun)
	if restores(old, next) {
		f.checkRestoredStep(w, old.Status.Release, next)
		return
	}
	if atZero(old) {
		r.checkStillAtZero()
	}
	r.checkSteps()
	r.checkWatch()
	f.removedPasses = slices.DeleteFunc(f.removedPasses, func(uid types.UID) bool { return !refers(next, uid) })
}

// refers reports whether the release of set has an experiment as one of its runs.
func refers(set *v1.StackSet, uid types.UID) bool {
	if set == nil || set.Status.Release == nil {
		return false
	}
	status := set.Status.Release
	return slices.ContainsFunc([]*v1.Run{status.StepRun, status.BackgroundRun}, func(run *v1.Run) bool {
		return run != nil && run.UID == uid
	})
}

// commands counts those of one verb, given for this attempt, that the write records as carried out.
func (r *releaseWrite) commands(verb string) (count int) {
	for _, record := range r.is.History {
		words := strings.Fields(record.Command)
		known := slices.ContainsFunc(r.was.History, func(old v1.ReleaseRecord) bool {
			return old.UID == record.UID && old.Command == record.Command
		})
		if !known && record.CommandRefusal == "" && slices.Contains(words, fmt.Sprint("attempt=", r.is.Attempt)) &&
			words[0] == verb {
			count++
		}
	}
	return count
}

// checkRun judges what enters a run's record, so that later writes may rely on the record.
func (r *releaseWrite) checkRun(was, is *v1.Run) {
	if is == nil {
		return
	}
	if was == nil || was.Experiment != is.Experiment {
		was = &v1.Run{}
	}
	if is.Phase == v1.VerdictSuccessful && was.Phase != is.Phase && !r.succeeded(is.UID) {
		r.violatef(Evidence, "records experiment %s as Successful, which it is not", is.Experiment)
	}
	if is.Overridden && !was.Overridden && !r.overrides(was) {
		r.violatef(Evidence, "overrides experiment %s, but records no approval of an undecided run", is.Experiment)
	}
}

// overrides uses up an approval, if there is one and run waits for a person.
func (r *releaseWrite) overrides(run *v1.Run) bool {
	if r.approvals == 0 || (run.Phase != v1.VerdictInconclusive && run.Phase != v1.VerdictCancelled) {
		return false
	}
	r.approvals--
	return true
}

func (r *releaseWrite) passed(run *v1.Run) bool {
	return run != nil && (run.Phase == v1.VerdictSuccessful || run.Overridden || r.succeeded(run.UID) || r.overrides(run))
}

func (r *releaseWrite) checkSteps() {
	plan := r.was.Plan
	if plan == nil || r.commands("promote") > 0 || r.replacesNeverReady() {
		return
	}
	for i := range plan.Steps {
		step, number := &plan.Steps[i], int32(i+1)
		if number < r.was.Step || number >= r.is.Step {
			continue
		}
		judged := len(step.Analysis) > 0 || step.Experiment != nil
		if judged && (number != r.was.Step || !r.passed(r.was.StepRun)) {
			r.violatef(Evidence, "leaves step %d, whose experiment has not passed", number)
		}
		if i == len(plan.Steps)-1 && len(plan.Analysis) > 0 && !r.passed(r.was.BackgroundRun) {
			r.violatef(Evidence, "starts the promotion, but the background analysis has not passed")
		}
	}
}

// replacesNeverReady reports whether the release's stable Stack was on record as never having been ready.
func (r *releaseWrite) replacesNeverReady() bool {
	return slices.ContainsFunc(slices.Concat(r.was.History, r.is.History), func(record v1.ReleaseRecord) bool {
		return record.NeverReady && record.Outcome == v1.OutcomeStable
	})
}

// checkWatch wants a watch to have lasted and its analysis to have passed before the candidate is stable.
func (r *releaseWrite) checkWatch() {
	was, is := r.was, r.is
	promoted := was.Plan != nil && was.Plan.Watch != nil && was.Stable != was.Candidate && is.Stable == was.Candidate
	if !promoted || r.excusesWatch() {
		return
	}
	watch, watching := was.Plan.Watch, int(was.Step) == len(was.Plan.Steps)+2 && was.StepRoutedAt != nil
	switch {
	case !watching || r.at.Before(was.StepRoutedAt.Add(watch.Duration.Duration)):
		r.violatef(Evidence, "makes %s stable before the end of its watch", is.Stable)
	case len(watch.Analysis) > 0 && !r.passed(was.BackgroundRun):
		r.violatef(Evidence, "makes %s stable, but the analysis of its watch has not passed", is.Stable)
	}
}

// excusesWatch finds a command, a new version, weights by hand, or the lack of a stable Stack to return to.
func (r *releaseWrite) excusesWatch() bool {
	byLoss := slices.ContainsFunc(r.is.History, func(record v1.ReleaseRecord) bool {
		return record.Stack == r.is.Stable && record.Reason == v1.ReasonServing
	})
	return r.commands("promote") > 0 || r.is.Target != r.was.Target || r.was.Overridden || byLoss || r.replacesNeverReady()
}

// checkVerdicts wants evidence for each metric, and for the experiment, that w makes Successful.
func checkVerdicts(w *write) {
	old, _ := w.old.(*v1.StackExperiment)
	next, _ := w.new.(*v1.StackExperiment)
	if old == nil || next == nil {
		return
	}
	succeeds := next.Status.Phase == v1.VerdictSuccessful && old.Status.Phase != v1.VerdictSuccessful
	metrics := metricsOf(next)
	for i, m := range metrics {
		var was v1.MetricStatus
		if i < len(old.Status.Metrics) {
			was = old.Status.Metrics[i]
		}
		m.check(w, &was)
		if succeeds && m.objects() {
			w.violatef(Evidence, "passes it, but the phase of metric %s is %q", m.spec.Name, m.Phase)
		}
	}
	switch started, duration := next.Status.StartedAt, next.Spec.Duration; {
	case !succeeds:
	case started == nil:
		w.violatef(Evidence, "passes it before it has started")
	case duration == nil && len(metrics) == 0:
		w.violatef(Evidence, "passes it with neither a metric nor a duration")
	case duration != nil && w.at.Before(started.Add(duration.Duration)):
		w.violatef(Evidence, "passes it after %v of its %v", w.at.Sub(started.Time), duration.Duration)
	}
}

// metric is a frozen metric with its status, which is empty if it has none.
type metric struct {
	v1.MetricStatus
	spec     *v1.AnalysisMetric
	required bool
}

func metricsOf(e *v1.StackExperiment) []metric {
	var all []metric
	for _, analysis := range e.Status.Analyses {
		for i := range analysis.Metrics {
			m := metric{
				spec:     &analysis.Metrics[i],
				required: analysis.RequiredForCompletion == nil || *analysis.RequiredForCompletion,
			}
			if len(all) < len(e.Status.Metrics) {
				m.MetricStatus = e.Status.Metrics[len(all)]
			}
			all = append(all, m)
		}
	}
	return all
}

// objects reports whether m forbids its experiment to pass. One that is not required may be cut short.
func (m *metric) objects() bool {
	return !m.spec.DryRun && m.Phase != v1.VerdictSuccessful && (m.required || m.Phase != v1.VerdictCancelled)
}

func (m *metric) check(w *write, was *v1.MetricStatus) {
	var good int32
	for i, measurement := range m.Measurements {
		if fresh := len(m.Measurements)-i <= int(m.Taken-was.Taken); fresh && measurement.Verdict == v1.VerdictSuccessful {
			good++
		}
	}
	switch {
	case m.Successful > was.Successful+good:
		w.violatef(Evidence, "counts a success of metric %s with no good measurement", m.spec.Name)
	case m.Phase != v1.VerdictSuccessful || was.Phase == v1.VerdictSuccessful:
	case m.Successful == 0:
		w.violatef(Evidence, "passes metric %s with no good measurement", m.spec.Name)
	case m.Failed > m.spec.FailureLimit:
		w.violatef(Evidence, "passes metric %s with %d failures, of which %d are allowed",
			m.spec.Name, m.Failed, m.spec.FailureLimit)
	}
}
