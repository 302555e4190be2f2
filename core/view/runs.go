package view

import (
	"cmp"
	"slices"

	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Experiments is the outcome of reading the StackExperiments of a StackSet. The zero value means that nobody tried.
type Experiments struct {
	Items []*v1.StackExperiment
	// Problem says why they could not be read, if so.
	Problem string
}

// RunSummary is one StackExperiment of a release.
type RunSummary struct {
	Experiment string `json:"experiment"`
	// Background means that it is that of spec.release.analysis.
	Background bool       `json:"background,omitempty"`
	Phase      v1.Verdict `json:"phase"`
	Message    string     `json:"message,omitempty"`
	Overridden bool       `json:"overridden,omitempty"`
	// Unread says why the arms and metrics are missing, if the StackExperiment could not be read.
	Unread  string          `json:"unread,omitempty"`
	Arms    []RunArm        `json:"arms,omitempty"`
	Metrics []MetricSummary `json:"metrics,omitempty"`
}

// RunArm names the Stack that an arm has or had.
type RunArm struct {
	Name  string `json:"name"`
	Stack string `json:"stack"`
}

// MetricSummary is what one metric has measured.
type MetricSummary struct {
	Template string     `json:"template"`
	Name     string     `json:"name"`
	Phase    v1.Verdict `json:"phase"`
	Message  string     `json:"message,omitempty"`
	DryRun   bool       `json:"dryRun,omitempty"`
	// SuccessCondition and FailureCondition are the template's, and Args what they may refer to.
	SuccessCondition string            `json:"-"`
	FailureCondition string            `json:"-"`
	Args             map[string]string `json:"-"`
	// Measurements is the most recent ones, oldest first.
	Measurements []v1.Measurement `json:"measurements,omitempty"`
}

// MayHaveRuns reports whether there is an attempt to read StackExperiments for.
func (a *App) MayHaveRuns() bool {
	status := a.Release()
	return status != nil && (status.Candidate != "" || len(namedRuns(status)) > 0)
}

func namedRuns(status *v1.ReleaseStatus) []*v1.Run {
	runs := []*v1.Run{status.BackgroundRun, status.StepRun}
	return slices.DeleteFunc(runs, func(run *v1.Run) bool { return run == nil })
}

// runs returns those of the attempt under way or just aborted, oldest first. The release's
// status names only the latest, and is all that there is without the StackExperiments.
func (a *App) runs(status *v1.ReleaseStatus) []RunSummary {
	var runs []RunSummary
	unseen := namedRuns(status)
	for _, e := range a.ownExperiments() {
		at := slices.IndexFunc(unseen, func(run *v1.Run) bool {
			return run.Experiment == e.Name && cmp.Or(run.UID, e.UID) == e.UID
		})
		attempt, background := release.PlaceOfRun(e.Name)
		switch {
		case at >= 0:
			runs = append(runs, summariseExperiment(e).recordedAs(unseen[at], status))
			unseen = slices.Delete(unseen, at, at+1)
		case attempt == status.Attempt && e.Spec.Candidate == status.Candidate:
			run := summariseExperiment(e)
			run.Background = background
			runs = append(runs, run)
		}
	}
	for _, run := range unseen {
		unread := RunSummary{
			Experiment: plain(run.Experiment),
			Phase:      plain(run.Phase),
			Unread:     plain(a.Experiments.Problem),
		}
		runs = append(runs, unread.recordedAs(run, status))
	}
	return runs
}

func (a *App) ownExperiments() []*v1.StackExperiment {
	own := slices.DeleteFunc(slices.Clone(a.Experiments.Items), func(e *v1.StackExperiment) bool {
		return !owns(a.Set, e)
	})
	slices.SortFunc(own, func(x, y *v1.StackExperiment) int {
		return cmp.Or(x.CreationTimestamp.Compare(y.CreationTimestamp.Time), cmp.Compare(x.Name, y.Name))
	})
	return own
}

// recordedAs adds what only the release knows. Its verdict is the one that counts.
func (r RunSummary) recordedAs(run *v1.Run, status *v1.ReleaseStatus) RunSummary {
	r.Background, r.Overridden = run == status.BackgroundRun, run.Overridden
	if run.Phase.Final() {
		r.Phase = plain(run.Phase)
	}
	r.Message = cmp.Or(r.Message, plain(run.Message))
	return r
}

func summariseExperiment(e *v1.StackExperiment) RunSummary {
	run := RunSummary{
		Experiment: plain(e.Name),
		Phase:      plain(cmp.Or(e.Status.Phase, v1.VerdictPending)),
		Message:    plain(e.Status.Message),
	}
	health, _ := reported(e, &e.Status.Observation)
	if run.Message == "" && (run.Phase == v1.VerdictPending || health.State == Stalled) {
		run.Message = plain(health.Message)
	}
	for _, arm := range e.Status.Arms {
		run.Arms = append(run.Arms, RunArm{Name: plain(arm.Name), Stack: plain(arm.Stack)})
	}
	for i := range e.Status.Metrics {
		run.Metrics = append(run.Metrics, summariseMetric(&e.Status.Metrics[i]))
	}
	run.addConditions(e.Status.Analyses)
	return run
}

// addConditions goes by position, as a template may be used twice: the status has the metrics of all in their order.
func (r *RunSummary) addConditions(analyses []v1.FrozenAnalysis) {
	rest := r.Metrics
	for _, analysis := range analyses {
		for i := range min(len(analysis.Metrics), len(rest)) {
			spec := &analysis.Metrics[i]
			rest[0].SuccessCondition, rest[0].FailureCondition = plain(spec.SuccessCondition), plain(spec.FailureCondition)
			rest[0].Args = analysis.Args
			rest = rest[1:]
		}
	}
}

func summariseMetric(status *v1.MetricStatus) MetricSummary {
	metric := MetricSummary{
		Template: plain(status.Template),
		Name:     plain(status.Name),
		Phase:    plain(status.Phase),
		Message:  plain(status.Message),
		DryRun:   status.DryRun,
	}
	for _, m := range status.Measurements {
		metric.Measurements = append(metric.Measurements, v1.Measurement{
			At: m.At, Verdict: plain(m.Verdict), Value: plain(m.Value), Message: plain(m.Message),
		})
	}
	return metric
}

// awaitedRun completes "waiting for" while the reason is Analysing.
func awaitedRun(status *v1.ReleaseStatus) string {
	for _, run := range slices.Backward(namedRuns(status)) {
		if !run.Phase.Final() {
			return "the verdict of " + run.Experiment
		}
	}
	return "the analysis to start"
}

// UndecidedRun returns the run whose verdict has paused the release, or nil.
func UndecidedRun(status *v1.ReleaseStatus) *v1.Run {
	byRun := status.Reason == v1.ReasonAnalysisInconclusive || status.Reason == v1.ReasonExperimentCancelled
	if status.Phase != v1.PhasePaused || !byRun {
		return nil
	}
	for _, run := range slices.Backward(namedRuns(status)) {
		if !run.Overridden && (run.Phase == v1.VerdictInconclusive || run.Phase == v1.VerdictCancelled) {
			return run
		}
	}
	return nil
}
