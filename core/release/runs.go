package release

import (
	"fmt"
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

// Refers reports whether a release's status names an experiment.
func Refers(status *v1.ReleaseStatus, e *model.Experiment) bool {
	return status != nil && slices.ContainsFunc(runsOf(status), func(run *v1.Run) bool { return run.Experiment == e.Name })
}

func passed(run *v1.Run) bool {
	return run == nil || run.Phase == v1.VerdictSuccessful || run.Overridden
}

// undecided returns a run that has ended with no verdict on the candidate, and so waits for a person.
func undecided(status *v1.ReleaseStatus) *v1.Run {
	for _, run := range runsOf(status) {
		if !run.Overridden && (run.Phase == v1.VerdictInconclusive || run.Phase == v1.VerdictCancelled) {
			return run
		}
	}
	return nil
}

func (m *machine) newRun(background bool) *v1.Run {
	status, part := m.status, "bg"
	if !background {
		part = strconv.Itoa(int(status.Step))
	}
	suffix := fmt.Sprintf("-%d-%s", status.Attempt, part)
	if status.Reruns > 0 {
		suffix += fmt.Sprintf("-r%d", status.Reruns)
	}
	name := model.Fit(status.Candidate, validation.DNS1123LabelMaxLength-len(suffix)) + suffix
	return &v1.Run{Experiment: name, Phase: v1.VerdictPending, Since: *m.Stored()}
}

// openRuns begins the runs of a step that is routed.
func (m *machine) openRuns(st *stage) {
	status := m.status
	if status.BackgroundRun == nil && len(status.Plan.Analysis) > 0 && !st.last {
		status.BackgroundRun = m.newRun(true)
	}
	if status.StepRun == nil && judged(&st.Step) {
		status.StepRun = m.newRun(false)
	}
}

// followRuns records what the experiments have come to.
func (m *machine) followRuns() {
	status := m.status
	if !m.moving() {
		m.closeRuns() // Only a status that was edited by hand has any.
	}
	// The routes are a person's, so the step is judged afresh once they are the release's again.
	if status.Overridden && !passed(status.StepRun) {
		status.StepRun = nil
		status.Reruns++
	}
	for _, run := range runsOf(status) {
		if m.moving() && !run.Phase.Final() {
			m.followRun(run)
		}
	}
	m.heedVerdicts()
}

// heedVerdicts aborts on a verdict against the candidate. Under an override it is kept until the routes are the release's again.
func (m *machine) heedVerdicts() {
	status := m.status
	for _, run := range runsOf(status) {
		if m.moving() && !status.Overridden && (run.Phase == v1.VerdictFailed || run.Phase == v1.VerdictError) {
			reason := experiment.ReasonFor(run.Phase)
			if e := m.Container.Experiment(run.Experiment); e != nil && e.UID == run.UID {
				reason = e.Status.Reason
			}
			m.abort(reason, fmt.Sprintf("in experiment %s, %s", run.Experiment, run.Message))
		}
	}
}

func (m *machine) followRun(run *v1.Run) {
	c := m.Container
	switch e := c.Experiment(run.Experiment); {
	case run.UID == "":
		m.claim(run, e)
	case c.Off(model.KindExperiment) != "":
		// It cannot be seen, which is no verdict.
	case e == nil || e.UID != run.UID || e.DeletionTimestamp != nil && !e.Status.Phase.Final():
		run.Phase, run.Since, run.Message = v1.VerdictCancelled, *m.Stored(), "it was deleted"
	case e.Status.Phase != "" && e.Status.Phase != run.Phase:
		if run.Phase, run.Since = e.Status.Phase, *m.Stored(); run.Phase != v1.VerdictSuccessful {
			run.Message = e.Status.Message
		}
	}
}

// claim takes an object of the run's name for its own, or finds the run another name.
func (m *machine) claim(run *v1.Run, e *model.Experiment) {
	spec := m.specOf(run)
	switch deadline := deadlineOf(m.status.Plan, stageOf(m.status).Deadline); {
	// The hash stands for the spec, which a webhook may have added to.
	case e != nil && experiment.Lasting(e) && e.Generation <= 1 && e.Annotations[v1.AnnotationSpecHash] == model.Hash(spec):
		run.UID = e.UID
	case m.elapsed(&run.Since, deadline) && !m.status.Overridden:
		m.abort(v1.ReasonDeadlineExceeded, fmt.Sprintf("experiment %s could not be made within %s", run.Experiment, deadline))
	case e != nil || m.Container.Others.Get(model.KindExperiment, run.Experiment) != nil:
		m.status.Reruns++
		run.Experiment = m.newRun(run == m.status.BackgroundRun).Experiment
	}
}

// judgedWell reports whether the runs let the step be left. One in the background must at least be watching.
func (v *view) judgedWell() bool {
	background := v.status.BackgroundRun
	if !passed(background) {
		// The measurement that failed to be recorded may be the one that ends it.
		key := model.Key{Kind: model.KindExperiment, Namespace: v.set.Namespace, Name: background.Experiment}
		if background.Phase != v1.VerdictRunning || v.Container.Off(key.Kind) != "" || slices.Contains(v.Container.Tried, key) {
			return false
		}
	}
	return passed(v.status.StepRun)
}

// concludeBackground sets the planned end of the run in the background, and reports whether it has passed.
func (m *machine) concludeBackground() bool {
	if !passed(m.status.BackgroundRun) && m.status.BackgroundUntil == nil {
		m.status.BackgroundUntil = m.Stored()
	}
	return passed(m.status.BackgroundRun)
}

// rerun replaces each undecided run. One in the background that has outlived the steps gets as long as it had before.
func (m *machine) rerun() {
	status := m.status
	for run := undecided(status); run != nil; run = undecided(status) {
		status.Reruns++
		if e := m.Container.Experiment(run.Experiment); run == status.BackgroundRun && status.BackgroundUntil != nil && e != nil && e.Status.StartedAt != nil {
			status.BackgroundUntil = &metav1.Time{Time: m.Stored().Add(run.Since.Sub(e.CreationTimestamp.Time))}
		}
		*run = *m.newRun(run == status.BackgroundRun)
	}
}

// overrideRun approves an undecided run, but only one that the command's author can have seen.
func (m *machine) overrideRun() bool {
	run := undecided(m.status)
	if recorded := m.set.Status.Release; run == nil || recorded == nil || undecided(recorded) == nil || undecided(recorded).Experiment != run.Experiment {
		return false
	}
	run.Overridden, run.Since = true, *m.Stored()
	m.tell(EventApproved, "experiment %s ended %s, and is overridden by approval", run.Experiment, run.Phase)
	return true
}

func (m *machine) closeRuns() {
	m.status.StepRun, m.status.BackgroundRun, m.status.BackgroundUntil = nil, nil, nil
}
