package release

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackshift-io/stackshift/core/experiment"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// A run is the release's record of a StackExperiment. Its name is stored before the object is made, and the
// object's UID before it is let start, so no crash makes a second one, and no verdict is lost or taken from another's.

func runsOf(status *v1.ReleaseStatus) []*v1.Run {
	return slices.DeleteFunc([]*v1.Run{status.StepRun, status.BackgroundRun}, func(run *v1.Run) bool { return run == nil })
}

// Refers reports whether a release's status, which may be nil, names an experiment.
func Refers(status *v1.ReleaseStatus, e *model.Experiment) bool {
	return status != nil && slices.ContainsFunc(runsOf(status), func(run *v1.Run) bool { return run.Experiment == e.Name })
}

// passed is true for a run that is not there.
func passed(run *v1.Run) bool {
	return run == nil || run.Phase == v1.VerdictSuccessful || run.Overridden
}

// undecided returns a run that has ended with no verdict on the candidate, and so waits for a person, or nil.
func undecided(status *v1.ReleaseStatus) *v1.Run {
	for _, run := range runsOf(status) {
		if !run.Overridden && (run.Phase == v1.VerdictInconclusive || run.Phase == v1.VerdictCancelled) {
			return run
		}
	}
	return nil
}

// undecidedAndSeen returns an undecided run only if the recorded status shows it so, as a command's author has seen it.
func (v *view) undecidedAndSeen() *v1.Run {
	run, recorded := undecided(v.status), v.set.Status.Release
	if run == nil || recorded == nil {
		return nil
	}
	if seen := undecided(recorded); seen == nil || seen.Experiment != run.Experiment {
		return nil
	}
	return run
}

// judgedWell reports whether the runs let the step be left. One in the background must at least be watching.
func (v *view) judgedWell() bool {
	background := v.status.BackgroundRun
	if !passed(background) {
		// A measurement that has just failed to be recorded may be the one that ends it.
		key := model.Key{Kind: model.KindExperiment, Namespace: v.set.Namespace, Name: background.Experiment}
		if background.Phase != v1.VerdictRunning || v.o.Off(key.Kind) != "" || v.scope.HasFailed(key) {
			return false
		}
	}
	return passed(v.status.StepRun)
}

// runSuffix matches what newRun adds to the candidate's name: the attempt, the step, bg or watch, and any rerun.
var runSuffix = regexp.MustCompile(`-(\d+)-(\d+|bg|watch)(?:-r\d+)?$`)

// PlaceOfRun returns the attempt that an experiment was made for, or 0, and whether it ran in the background.
// It goes by the name, as a release forgets a run when it leaves the step.
func PlaceOfRun(experiment string) (attempt int32, background bool) {
	parts := runSuffix.FindStringSubmatch(experiment)
	if parts == nil {
		return 0, false
	}
	number, _ := strconv.ParseInt(parts[1], 10, 32) // One that is too large is no release's.
	return int32(number), parts[2] == "bg" || parts[2] == "watch"
}

func (m *machine) newRun(background bool) *v1.Run {
	status := m.status
	suffix := fmt.Sprintf("-%d-%d", status.Attempt, status.Step)
	if m.state == Watching {
		suffix = fmt.Sprintf("-%d-watch", status.Attempt)
	} else if background {
		suffix = fmt.Sprintf("-%d-bg", status.Attempt)
	}
	if status.Reruns > 0 {
		suffix += fmt.Sprintf("-r%d", status.Reruns)
	}
	name := model.Fit(status.Candidate, validation.DNS1123LabelMaxLength-len(suffix)) + suffix
	return &v1.Run{Experiment: name, Phase: v1.VerdictPending, Since: *m.now()}
}

// openRuns begins the runs of a step that is routed.
func (m *machine) openRuns() {
	status := m.status
	if m.restored() {
		return
	}
	if status.BackgroundRun == nil && len(m.backgroundAnalysis()) > 0 {
		status.BackgroundRun = m.newRun(true)
	}
	if step := m.step(); status.StepRun == nil && hasExperiment(&step.Step) {
		status.StepRun = m.newRun(false)
	}
}

func (m *machine) closeRuns() {
	m.status.StepRun, m.status.BackgroundRun = nil, nil
	m.status.BackgroundUntil = nil
}

// followRuns records what the experiments have come to.
func (m *machine) followRuns() {
	status := m.status
	if !m.state.Advancing() {
		m.closeRuns() // Only a status that was edited by hand has any.
	}
	// The routes are a person's, so the step is judged afresh once they are the release's again.
	if status.Overridden && !passed(status.StepRun) {
		status.StepRun = nil
		status.Reruns++
	}
	for _, run := range runsOf(status) {
		if m.state.Advancing() && !run.Phase.Final() {
			m.followRun(run)
		}
	}
	m.heedVerdicts()
}

func (m *machine) followRun(run *v1.Run) {
	e := m.o.Experiment(run.Experiment)
	switch {
	case run.UID == "":
		m.claim(run, e)
	case m.o.Off(model.KindExperiment) != "":
		// It cannot be seen, which is no verdict.
	case e == nil || e.UID != run.UID || e.DeletionTimestamp != nil && !e.Status.Phase.Final():
		run.Phase, run.Message = v1.VerdictCancelled, "it was deleted"
		run.Since = *m.now()
	case e.Status.Phase != "" && e.Status.Phase != run.Phase:
		run.Phase = e.Status.Phase
		run.Since = *m.now()
		if run.Phase != v1.VerdictSuccessful {
			run.Message = e.Status.Message
		}
	}
}

// claim takes the experiment that has a run's name, which may be nil, for the run's own, or finds the run another name.
func (m *machine) claim(run *v1.Run, e *model.Experiment) {
	deadline := deadlineOf(m.status.Plan, m.step().Deadline)
	// The hash stands for the spec, which a webhook may have added to.
	ours := e != nil && e.Active() && e.Generation <= 1 &&
		e.Annotations[v1.AnnotationSpecHash] == model.Hash(m.specOf(run))
	switch {
	case ours:
		run.UID = e.UID
	case m.elapsed(&run.Since, deadline) && !m.status.Overridden:
		message := fmt.Sprintf("experiment %s could not be made within %s", run.Experiment, deadline)
		m.abort(Failure, v1.ReasonDeadlineExceeded, message)
	case e != nil || m.o.Others.Get(model.KindExperiment, run.Experiment) != nil:
		m.status.Reruns++
		run.Experiment = m.newRun(run == m.status.BackgroundRun).Experiment
	}
}

// heedVerdicts aborts on a verdict against the candidate.
// Under an override the verdict is kept until the routes are the release's again.
func (m *machine) heedVerdicts() {
	if m.status.Overridden {
		return
	}
	for _, run := range runsOf(m.status) {
		if run.Phase != v1.VerdictFailed && run.Phase != v1.VerdictError {
			continue
		}
		reason := experiment.ReasonFor(run.Phase)
		if e := m.o.Experiment(run.Experiment); e != nil && e.UID == run.UID {
			reason = e.Status.Reason
		}
		m.abort(Failure, reason, fmt.Sprintf("in experiment %s, %s", run.Experiment, run.Message))
	}
}

// rerun replaces each undecided run. One in the background that has outlived the steps gets as long as it had before.
func (m *machine) rerun() {
	status := m.status
	for run := undecided(status); run != nil; run = undecided(status) {
		status.Reruns++
		background, e := run == status.BackgroundRun, m.o.Experiment(run.Experiment)
		if background && status.BackgroundUntil != nil && e != nil && e.Status.StartedAt != nil {
			lasted := run.Since.Sub(e.CreationTimestamp.Time)
			status.BackgroundUntil = &metav1.Time{Time: m.now().Add(lasted)}
		}
		*run = *m.newRun(background)
	}
}
