package status

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/gate"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// stackReport is the new status of one lasting Stack.
type stackReport struct {
	stack  *model.Stack
	status v1.StackStatus
	ready  bool
	// diagnosis explains its units that are not ready.
	diagnosis workload.Diagnosis
}

// isNew reports whether the Stack has yet to get its first status.
func (report *stackReport) isNew() bool { return report.stack.Status.LabelSelector == "" }

func (r *reporter) reportStacks() ([]stackReport, []Summary) {
	planned := r.planned.Observed.Stacks
	reports := make([]stackReport, 0, len(planned))
	summaries := make([]Summary, 0, len(planned))
	for was := range planned {
		i, exists := r.now.StackIndex(planned[was].Name)
		if !exists || r.now.Stacks[i].Leaving() {
			continue
		}
		report := r.reportStack(i, was)
		reports = append(reports, report)
		summaries = append(summaries, Summary{
			Name:              report.stack.Name,
			Application:       report.stack.Labels[v1.LabelApplication],
			Desired:           r.planned.Desired[was].Weight,
			Actual:            r.actual[i],
			Ready:             report.ready,
			Prescaling:        report.status.Prescaling.Active,
			PrescaledReplicas: report.status.Prescaling.Replicas,
		})
	}
	return reports, summaries
}

// reportStack takes a Stack's position now, and the one that it had in the plan.
func (r *reporter) reportStack(i, was int) stackReport {
	s, want, size := &r.now.Stacks[i], &r.planned.Desired[was], r.planned.Sizes[was].Size
	// The fields that are not set here are the workload's own, and were recorded by the plan.
	status := s.Status
	status.ActualTrafficWeight = r.actual[i].AsPercent()
	status.DesiredTrafficWeight = want.Weight.AsPercent()
	status.Replicas = s.Live.Replicas
	status.ReadyReplicas = s.Live.Ready
	status.UpdatedReplicas = s.Live.Updated
	status.DesiredReplicas = s.Live.Size
	status.Prescaling = r.planned.Floors.Status(was)
	status.LabelSelector = labels.Set(s.Live.Selector).String()
	status.NoTrafficSince = r.noTrafficSince(i, want)
	status.Stopped = r.stopped(s, want, size)
	status.Release = nil
	if record := history.Of(r.now.StackSet.Status.Release, s); record != nil && record.Outcome != "" {
		status.Release = &record.ReleaseResult
	}

	shortfall := gate.Check(r.now, i, size)
	atRest := v1.ReasonReady
	if !s.Live.Podless && s.Live.Exists && s.Live.Size == 0 && size.Replicas == 0 {
		atRest = v1.ReasonScaledDown
	} else if !shortfall.None() {
		r.Wait(s.Stack.Stack, shortfall.Reason, "", "%s", shortfall.Message)
	}
	r.reportPods(s)
	further := append(s.Workload.Conditions(s.Stack), s.Live.RestartConditions()...)
	status.Observation = r.observation(s.Stack.Stack, &s.Status.Observation, atRest, further...)
	return stackReport{stack: s.Stack, status: status, ready: shortfall.None(), diagnosis: s.Live.Diagnosis}
}

// noTrafficSince returns since when a Stack has neither had nor been meant to have a request, or nil.
func (r *reporter) noTrafficSince(stack int, want *desired.Stack) *metav1.Time {
	if !r.now.Routed || want.Weight > 0 || want.Reserved || r.actual[stack] > 0 || r.now.Routes.Shares[stack].Serving {
		return nil
	}
	if since := r.now.Stacks[stack].Status.NoTrafficSince; since != nil {
		return since
	}
	return r.Clock.Stored()
}

// saveStack holds a Stack's first status back until its version is saved. So a Stack without a status is a new one.
func (r *reporter) saveStack(report *stackReport, versionSaved change.Task) {
	s := report.stack
	if r.sameStackStatus(s, &report.status) {
		return
	}
	var after change.Task
	if report.isNew() {
		after = versionSaved
	}
	want := *s.Stack
	want.Status = report.status
	r.Add(change.StatusWrite(s.Stack, &want), after)
}

func (r *reporter) sameStackStatus(s *model.Stack, want *v1.StackStatus) bool {
	if r.pruned(s.Stack) {
		want = new(*want)
		want.Observation = unlessPruned(want.Observation, s.Status.Observation)
		if s.Status.Release == nil {
			want.Release = nil
		}
	}
	return change.Equal(want, &s.Status)
}
