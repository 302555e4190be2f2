package status

import (
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// saveExperiments writes the conditions. The rest of an experiment's status was recorded before the plan.
func (r *reporter) saveExperiments() {
	for i := range r.Container.Experiments {
		e := &r.Container.Experiments[i]
		status := &e.Status
		switch {
		case e.DeletionTimestamp != nil || status.Phase == "":
			continue
		case !status.Phase.Final() && !r.hasFinding(e):
			continue // It was not planned, and must not pass for complete.
		case status.Phase.Final() && status.Phase != v1.VerdictSuccessful:
			r.Stall(e.StackExperiment, status.Reason, "", "%s", status.Message)
		}
		r.saveExperiment(e)
	}
}

func (r *reporter) saveExperiment(e *model.Experiment) {
	live := &e.Status.Observation
	observation := r.observation(e.StackExperiment, live, v1.ReasonCompleted)
	if change.Equal(&observation, live) || live.Conditions == nil && r.pruned(e.StackExperiment) {
		return
	}
	want := *e.StackExperiment
	want.Status.Observation = observation
	r.Add(change.StatusWrite(e.StackExperiment, &want), change.Task{})
}

func (r *reporter) hasFinding(e *model.Experiment) bool {
	return slices.ContainsFunc(r.Findings, func(f change.Finding) bool { return f.Subject.GetUID() == e.UID })
}
