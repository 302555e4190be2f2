package invariants

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

type releaseEdit = func(*v1.ReleaseStatus)

func (a actor) release(edits ...releaseEdit) {
	edit(a, theSet(), func(set *v1.StackSet) {
		for _, change := range edits {
			change(set.Status.Release)
		}
	})
}

func (a actor) end(phase v1.Verdict) {
	edit(a, theExperiment(), func(e *v1.StackExperiment) { e.Status.Phase = phase })
}

func toStep(step int32) releaseEdit {
	return func(status *v1.ReleaseStatus) { status.Step, status.StepRun, status.BackgroundRun = step, nil, nil }
}

func commanded(command, refusal string) releaseEdit {
	return func(status *v1.ReleaseStatus) {
		status.History = []v1.ReleaseRecord{{Stack: "b", UID: "b", Command: command, CommandRefusal: refusal}}
	}
}

// judging puts attempt 1 of a plan at its first step, with the experiment as its run in the given phase.
func (c *cluster) judging(plan *v1.Release, phase v1.Verdict) {
	set, run := theSet(), &v1.Run{Experiment: "trial", UID: ofExperiment.UID, Phase: phase}
	if set.Status.Release = (&v1.ReleaseStatus{Attempt: 1, Step: 1, Plan: plan, StepRun: run}); len(plan.Analysis) > 0 {
		set.Status.Release.StepRun, set.Status.Release.BackgroundRun = nil, run
	}
	c.they.put(set, theExperiment(ofSet))
	c.they.end(phase)
}

func TestAReleaseNeedsEvidence(t *testing.T) {
	analysis := []v1.AnalysisRef{{Template: "errors"}}
	approve, promote := commanded("approve attempt=1 step=1", ""), commanded("promote attempt=1 step=1", "")
	for name, test := range map[string]struct {
		plan *v1.Release
		want string
	}{
		"step analysis": {&v1.Release{Steps: []v1.Step{{Analysis: analysis}}}, "Evidence: leaves step 1"},
		"experiment":    {&v1.Release{Steps: []v1.Step{{Experiment: &v1.StepExperiment{}}}}, "Evidence: leaves step 1"},
		"background":    {&v1.Release{Steps: []v1.Step{{}}, Analysis: analysis}, "Evidence: starts the promotion"},
	} {
		leave := func(phase v1.Verdict, edits ...releaseEdit) func(*cluster) {
			return func(c *cluster) {
				c.judging(test.plan, phase)
				c.we.release(append(edits, toStep(2))...)
			}
		}
		run(t, map[string]scenario{
			name + " running":             {play: leave(v1.VerdictRunning), want: test.want},
			name + " inconclusive":        {play: leave(v1.VerdictInconclusive), want: test.want},
			name + " successful":          {play: leave(v1.VerdictSuccessful)},
			name + " overridden":          {play: leave(v1.VerdictInconclusive, approve)},
			name + " approved too early":  {play: leave(v1.VerdictRunning, approve), want: test.want},
			name + " failed and approved": {play: leave(v1.VerdictFailed, approve), want: test.want},
			name + " promoted":            {play: leave(v1.VerdictRunning, promote)},
			name + " promotion refused": {
				play: leave(v1.VerdictRunning, commanded("promote attempt=1 step=1", "no")),
				want: test.want,
			},
			name + " an earlier attempt's": {
				play: leave(v1.VerdictRunning, commanded("promote attempt=0 step=1", "")),
				want: test.want,
			},
			name + " a spent command": {want: test.want, play: func(c *cluster) {
				c.judging(test.plan, v1.VerdictRunning)
				c.they.release(promote)
				c.we.release(toStep(2))
			}},
			name + " passed and deleted": {play: func(c *cluster) {
				c.judging(test.plan, v1.VerdictRunning)
				c.they.end(v1.VerdictSuccessful)
				c.they.delete(theExperiment())
				c.we.release(toStep(2))
			}},
			name + " passed in the attempt before": {
				want: test.want,
				play: leave(v1.VerdictSuccessful, func(s *v1.ReleaseStatus) { s.Attempt++ }),
			},
		})
	}

	twice := &v1.Release{Steps: []v1.Step{{Analysis: analysis}, {}, {Analysis: analysis}}}
	record := func(phase v1.Verdict, edits ...releaseEdit) func(*cluster) {
		return func(c *cluster) {
			c.judging(twice, phase)
			c.we.release(edits...)
		}
	}
	override := func(s *v1.ReleaseStatus) { s.StepRun.Overridden = true }
	run(t, map[string]scenario{
		"past a step that is not judged": {play: record(v1.VerdictSuccessful, toStep(3))},
		"one pass for two steps":         {play: record(v1.VerdictSuccessful, toStep(4)), want: "Evidence: leaves step 3"},
		"an override on record":          {play: record(v1.VerdictInconclusive, override, approve)},
		"an override that nobody gave": {
			play: record(v1.VerdictInconclusive, override),
			want: "Evidence: overrides experiment trial",
		},
		"a pass on record only": {want: "Evidence: records experiment trial as Successful",
			play: record(v1.VerdictRunning, func(s *v1.ReleaseStatus) { s.StepRun.Phase = v1.VerdictSuccessful })},
	})
}

type experimentEdit = func(*v1.StackExperiment)

// measuring starts a free-standing experiment with one metric.
func (c *cluster) measuring(spec v1.AnalysisMetric, edits ...experimentEdit) {
	e := theExperiment()
	e.Status = v1.ExperimentStatus{
		Phase:     v1.VerdictRunning,
		StartedAt: &metav1.MicroTime{Time: c.now},
		Analyses: []v1.FrozenAnalysis{
			{Metrics: []v1.AnalysisMetric{spec}},
		},
		Metrics: []v1.MetricStatus{{Phase: v1.VerdictRunning}},
	}
	for _, change := range edits {
		change(e)
	}
	c.they.put(e)
}

// measured adds a measurement, and sets the counts to one success and so many failures.
func measured(verdict v1.Verdict, failed int32) experimentEdit {
	return func(e *v1.StackExperiment) {
		m := &e.Status.Metrics[0]
		m.Taken++
		m.Successful = 1
		m.Failed = failed
		m.Measurements = append(m.Measurements, v1.Measurement{Verdict: verdict})
	}
}

func TestAVerdictNeedsEvidence(t *testing.T) {
	metricIs := func(phase v1.Verdict) experimentEdit {
		return func(e *v1.StackExperiment) { e.Status.Metrics[0].Phase = phase }
	}
	var (
		asIs     = func(*v1.StackExperiment) {}
		pass     = func(e *v1.StackExperiment) { e.Status.Phase = v1.VerdictSuccessful }
		dryRun   = func(e *v1.StackExperiment) { e.Status.Analyses[0].Metrics[0].DryRun = true }
		optional = func(e *v1.StackExperiment) { e.Status.Analyses[0].RequiredForCompletion = new(false) }
		bare     = func(e *v1.StackExperiment) { e.Status.Analyses, e.Status.Metrics = nil, nil }
		good     = measured(v1.VerdictSuccessful, 0)
		passes   = metricIs(v1.VerdictSuccessful)
	)
	lasting := func(d time.Duration) experimentEdit {
		return func(e *v1.StackExperiment) { e.Spec.Duration = &metav1.Duration{Duration: d} }
	}
	// Each write comes a minute after the start.
	writes := func(setUp experimentEdit, edits ...experimentEdit) func(*cluster) {
		return func(c *cluster) {
			c.measuring(v1.AnalysisMetric{Name: "errors"}, setUp)
			c.wait(time.Minute)
			for _, change := range edits {
				edit(c.we, theExperiment(), change)
			}
		}
	}
	run(t, map[string]scenario{
		"a good measurement": {play: writes(asIs, good, passes, pass)},
		"none": {
			play: writes(asIs, passes),
			want: "Evidence: passes metric errors with no good measurement",
		},
		"no data counted as good": {play: writes(asIs, measured(v1.VerdictNoData, 0)), want: "Evidence: counts a success"},
		"one counted twice": {want: "Evidence: counts a success",
			play: writes(asIs, good, func(e *v1.StackExperiment) { e.Status.Metrics[0].Successful++ })},
		"past the failure limit": {
			play: writes(asIs, good, measured(v1.VerdictFailed, 1), passes),
			want: "Evidence: with 1 failures",
		},
		"a metric that still runs": {play: writes(asIs, good, pass), want: `Evidence: metric errors is "Running"`},
		"a required one cut short": {
			play: writes(lasting(time.Minute), metricIs(v1.VerdictCancelled), pass),
			want: `Evidence: is "Cancelled"`,
		},
		"an optional one cut short": {play: writes(optional, metricIs(v1.VerdictCancelled), pass)},
		"an optional one that failed": {
			play: writes(optional, metricIs(v1.VerdictFailed), pass),
			want: `Evidence: is "Failed"`,
		},
		"a dry run that failed":   {play: writes(dryRun, metricIs(v1.VerdictFailed), pass)},
		"a duration that ran out": {play: writes(lasting(time.Minute), bare, pass)},
		"one that has not": {
			play: writes(lasting(time.Hour), good, passes, pass),
			want: "Evidence: after 1m0s of its 1h0m0s",
		},
		"nothing to go by": {play: writes(bare, pass), want: "Evidence: neither a metric nor a duration"},
		"never started": {want: "Evidence: before it has started",
			play: writes(func(e *v1.StackExperiment) { e.Status.StartedAt = nil }, bare, pass)},
	})
}
