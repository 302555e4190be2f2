package core

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// stackReport is the new status of one lasting Stack.
type stackReport struct {
	stack  *model.Stack
	status v1.StackStatus
	ready  bool
}

func (r *reporter) reportStacks() ([]stackReport, []StackSummary) {
	reports, summaries := make([]stackReport, 0, len(r.d.stacks)), make([]StackSummary, 0, len(r.d.stacks))
	for planned := range r.d.stacks {
		plan := &r.d.stacks[planned]
		i, exists := r.c.StackIndex(plan.name)
		if !exists || r.c.Stacks[i].Leaving() {
			continue
		}
		report := r.reportStack(i, plan)
		reports = append(reports, report)
		summaries = append(summaries, StackSummary{
			Name: plan.name, Application: report.stack.Labels[v1.LabelApplication],
			Desired: plan.desired, Actual: r.actual[i],
			Ready: report.ready, Prescaling: plan.prescaling.Active, PrescaledReplicas: plan.prescaling.Replicas,
		})
	}
	return reports, summaries
}

func (r *reporter) reportStack(i int, plan *stackPlan) stackReport {
	s := &r.c.Stacks[i]
	live := workload.For(s).Observe(s)
	status := v1.StackStatus{
		ActualTrafficWeight:  r.actual[i].AsPercent(),
		DesiredTrafficWeight: plan.desired.AsPercent(),
		Replicas:             live.Replicas,
		ReadyReplicas:        live.Ready,
		UpdatedReplicas:      live.Updated,
		DesiredReplicas:      live.Size,
		Prescaling:           plan.prescaling,
		LabelSelector:        selectorText(live.Selector, s.Status.LabelSelector),
		Group:                s.Status.Group,
	}
	if router.Routed(&r.set.Spec.Routing) && plan.desired == 0 && !plan.idle.Exempt && r.actual[i] == 0 && !r.table.Shares[i].Serving {
		if status.NoTrafficSince = s.Status.NoTrafficSince; status.NoTrafficSince == nil {
			status.NoTrafficSince = r.Stored()
		}
	}

	if record := release.RecordOf(r.set.Status.Release, s); record != nil && record.Outcome != "" {
		status.Release = &record.ReleaseResult
	}

	reason, lacking := shortfall(r.c, r.table, i, plan, &live, plan.size)
	atRest := v1.ReasonReady
	if !live.Podless && live.Exists && live.Size == 0 && plan.size.Replicas == 0 {
		atRest = v1.ReasonScaledDown
	} else if reason != "" {
		r.Wait(s.Stack, reason, "", "%s", lacking)
	}
	status.Observation = r.observation(s.Stack, &s.Status.Observation, atRest, workload.For(s).Conditions(s)...)
	return stackReport{stack: s, status: status, ready: reason == ""}
}

// selectorText spares the sorting and joining when the text is what it was.
func selectorText(selector map[string]string, previous string) string {
	version, set := selector[v1.LabelStackVersion], selector[v1.LabelStackSet]
	if len(selector) == 2 && previous == v1.LabelStackVersion+"="+version+","+v1.LabelStackSet+"="+set {
		return previous
	}
	return labels.Set(selector).String()
}

func (r *reporter) stackSetStatus(stacks []stackReport) v1.StackSetStatus {
	status := v1.StackSetStatus{ObservedStackVersion: r.set.Status.ObservedStackVersion, Traffic: router.Record(r.c, r.actual), Release: r.set.Status.Release}
	current := r.c.CurrentStack
	switching := r.table.InTransit()
	for i := range stacks {
		report := &stacks[i]
		hasTraffic := report.status.DesiredTrafficWeight > 0 || report.status.ActualTrafficWeight > 0
		switching = switching || report.status.DesiredTrafficWeight != report.status.ActualTrafficWeight
		status.Stacks++
		if report.ready {
			status.ReadyStacks++
		}
		if hasTraffic {
			status.StacksWithTraffic++
		}
		// A Stack gets its first status only once its version is saved, so one without is new. Under a
		// release, going back counts too, or a version that was left and then removed could never be shipped again.
		if report.stack.Name == current && (report.stack.Status.LabelSelector == "" || r.set.Spec.Release != nil) {
			status.ObservedStackVersion = r.c.CurrentVersion()
		}
		if hasTraffic || report.stack.Name == current {
			r.passOn(report)
		}
	}
	if switching && !slices.ContainsFunc(r.Findings, func(f change.Finding) bool { return f.Reason == v1.ReasonTrafficWaiting }) {
		r.Wait(r.set, v1.ReasonTrafficSwitching, "", "the routes do not carry the desired weights yet")
	}
	return status
}

// passOn makes the StackSet share the trouble of a Stack that matters to it.
func (r *reporter) passOn(report *stackReport) {
	for _, condition := range report.status.Conditions {
		switch condition.Type {
		case v1.ConditionStalled:
			r.Stall(r.set, v1.ReasonStackStalled, "", "Stack %s: %s", report.stack.Name, condition.Message)
		case v1.ConditionReconciling:
			r.Wait(r.set, v1.ReasonStackNotReady, "", "Stack %s is not ready", report.stack.Name)
		}
	}
}

func (r *reporter) saveStackSet(status v1.StackSetStatus, events []change.Event) change.Step {
	live := &r.set.Status
	if status.Stacks == live.Stacks && status.ReadyStacks == live.ReadyStacks && status.StacksWithTraffic == live.StacksWithTraffic &&
		status.ObservedStackVersion == live.ObservedStackVersion && slices.Equal(status.Traffic, live.Traffic) &&
		r.sameObservation(r.set, &status.Observation, &live.Observation) {
		return change.Step{}
	}
	want := *r.set
	want.Status = status
	return r.Add(change.Write{
		Verb: change.UpdateStatus, Live: r.set, Want: &want,
		Subject: r.set, Topic: change.TopicStackSetStatus, Events: events,
	}, change.Step{})
}

func (r *reporter) saveStack(report *stackReport, versionSaved change.Step) {
	s, status := report.stack, &report.status
	live := &s.Status
	if status.ActualTrafficWeight == live.ActualTrafficWeight && status.DesiredTrafficWeight == live.DesiredTrafficWeight &&
		status.Replicas == live.Replicas && status.ReadyReplicas == live.ReadyReplicas && status.UpdatedReplicas == live.UpdatedReplicas &&
		status.DesiredReplicas == live.DesiredReplicas && status.LabelSelector == live.LabelSelector &&
		status.NoTrafficSince.Equal(live.NoTrafficSince) && samePrescaling(&status.Prescaling, &live.Prescaling) &&
		(reflect.DeepEqual(status.Release, live.Release) || live.Release == nil && change.Pruned(r.c.Memo, s.Stack)) &&
		r.sameObservation(s.Stack, &status.Observation, &live.Observation) {
		return
	}
	var after change.Step
	if live.LabelSelector == "" {
		after = versionSaved
	}
	want := *s.Stack
	want.Status = *status
	r.Add(change.Write{Verb: change.UpdateStatus, Live: s.Stack, Want: &want, Subject: s.Stack, Topic: change.TopicStackStatus}, after)
}

func samePrescaling(a, b *v1.PrescalingStatus) bool {
	return a.Active == b.Active && a.Replicas == b.Replicas && a.DesiredTrafficWeight == b.DesiredTrafficWeight &&
		a.LastTrafficIncrease.Equal(b.LastTrafficIncrease)
}
