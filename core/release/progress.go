package release

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// progress goes through as many steps as are complete.
func (m *machine) progress() {
	if m.active() && m.status.Plan.MaxSurge != nil {
		if hash := m.weightsHash(); hash != m.status.WeightsHash {
			m.status.WeightsHash, m.status.WeightsSince = hash, m.Stored()
		}
	}
	for m.moving() && m.stepComplete() {
		if int(m.status.Step) == len(m.status.Plan.Steps) && !m.concludeBackground() {
			break
		}
		if !stageOf(m.status).last {
			m.enter(m.status.Step + 1)
			continue
		}
		reason := v1.ReasonPromoted
		if m.status.Rollback {
			reason = v1.ReasonRolledBack
		}
		m.makeStable(m.known(m.status.Candidate), reason)
		m.settle()
	}
	if m.active() && !m.moving() && m.atEnd() {
		m.finish()
	}
}

// stepComplete also aborts a step that has missed its deadline.
func (m *machine) stepComplete() bool {
	status, st := m.status, stageOf(m.status)
	if status.StepRoutedAt == nil {
		lacking := m.lacking(&st)
		status.StepMet = status.StepMet || lacking == ""
		if status.Overridden {
			return false // The routes are a person's now, and so is the decision to give up.
		}
		if lacking != "" {
			if deadline := deadlineOf(status.Plan, st.Deadline); !status.StepMet && m.elapsed(status.StepStartedAt, deadline) {
				m.abort(v1.ReasonDeadlineExceeded, fmt.Sprintf("%s was not reached within %s: %s", m.stepName(), deadline, lacking))
			}
			return false
		}
		status.StepRoutedAt, status.WaitingSince = m.Stored(), nil
	}
	m.openRuns(&st)
	return status.Held == "" && m.judgedWell() && m.waited(&st) && (!st.Approve || status.StepApproved)
}

func (v *view) waited(st *stage) bool {
	return st.Wait == nil || v.elapsed(v.waitStart(), st.Wait.Duration)
}

// waitStart is when the step was both routed and judged.
func (v *view) waitStart() *metav1.Time {
	if run := v.status.StepRun; run != nil && v.status.StepRoutedAt.Before(&run.Since) {
		return &run.Since
	}
	return v.status.StepRoutedAt
}

// lacking says what keeps a step from being ready and routed.
func (v *view) lacking(st *stage) string {
	candidate, intent := v.known(v.status.Candidate), v.intend(nil)
	if why := v.Shortfall(candidate, intent.Sizes[candidate]); why != "" {
		return why
	}
	switch {
	case intent.growing(candidate):
		return "maxSurge has not left it room yet"
	case v.status.Overridden:
		return ""
	case v.Table.Unconfirmed() != "":
		return v.Table.Unconfirmed()
	case v.Weights[candidate] != st.weight || v.Table.InTransit():
		return "the routes do not carry its weight yet"
	}
	if err := v.Table.Supports(v.trial(st)); err != nil {
		return err.Error()
	}
	if !v.Table.Trying(v.Builder, v.trial(st)) {
		return "the routes for match and mirror are not in place yet"
	}
	return ""
}

// atEnd reports whether an abort or a promotion has no more need of the release's sizes.
func (v *view) atEnd() bool {
	stable := v.known(v.status.Stable)
	if v.status.Plan.MaxSurge != nil && (v.intend(nil).growing(stable) || v.occupiedBeside(stable) > 0) {
		return false
	}
	if v.status.Phase == v1.PhaseSettling {
		return v.Live[stable].Whole() && v.Shortfall(stable, v.intend(nil).Sizes[stable]) == ""
	}
	return v.Weights[stable] == traffic.Total && !v.Table.InTransit() && v.Table.Trying(v.Builder, router.Trial{})
}
