package status

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/notify"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// saveStackSet returns the task that saves a new version, if there is one,
// and the event of a switch unless the status write is to carry that. A status
// that may be held is written all the same if it moves traffic, or is the first: one without looks restored.
func (r *reporter) saveStackSet(stacks []stackReport, held bool) (change.Task, []change.Event) {
	set := r.Container.StackSet
	status := set.Status
	var switched []change.Event
	if r.planned != nil {
		status = r.stackSetStatus(stacks)
		switched = r.switchEvent()
	}
	status.Notifications = r.notifications()
	atRest := v1.ReasonReady
	if model.Parked(set) {
		atRest = v1.ReasonScaledDown
	}
	status.Observation = r.observation(set, &set.Status.Observation, atRest)

	if r.sameStackSetStatus(&status) || held && switched == nil && set.Status.Stacks > 0 {
		return change.Task{}, switched
	}
	want := *set
	want.Status = status
	saved := r.Add(change.StatusWrite(set, &want, switched...), change.Task{})
	if status.ObservedStackVersion == set.Status.ObservedStackVersion {
		return change.Task{}, nil
	}
	return saved, nil
}

// notifications takes in the receipts and any new stall, and adds its warnings. It must follow all other findings.
func (r *reporter) notifications() *v1.NotificationStatus {
	set := r.Container.StackSet
	if len(r.Container.Receivers) == 0 && len(set.Spec.Notify) == 0 {
		return nil
	}
	record := notify.Open(r.Scope)
	// A CRD that drops the conditions drops the record too, and a stall would be news on every pass.
	if !r.pruned(set) || set.Status.Conditions != nil {
		record.FollowStall(r.Findings, r.restoring)
	}
	record.Warn(&r.Builder)
	return record.Status()
}

func (r *reporter) sameStackSetStatus(want *v1.StackSetStatus) bool {
	set := r.Container.StackSet
	if r.pruned(set) {
		want = new(*want)
		want.Observation = unlessPruned(want.Observation, set.Status.Observation)
	}
	return change.Equal(want, &set.Status)
}

// stackSetStatus leaves the status of the release as the plan has recorded it.
func (r *reporter) stackSetStatus(stacks []stackReport) v1.StackSetStatus {
	c := r.Container
	status := c.StackSet.Status
	if entries := r.now.Routes.StatusEntries(r.actual); !slices.Equal(entries, status.Traffic) {
		status.Traffic = entries
	}
	status.Shares = r.now.Routes.PodShares()
	status.Replicas, status.LabelSelector = r.scale()
	status.Stacks, status.ReadyStacks, status.StacksWithTraffic = int32(len(stacks)), 0, 0
	for i := range stacks {
		report := &stacks[i]
		current := report.stack.Name == c.CurrentStack
		hasTraffic := report.status.DesiredTrafficWeight > 0 || report.status.ActualTrafficWeight > 0
		if report.ready {
			status.ReadyStacks++
		}
		if hasTraffic {
			status.StacksWithTraffic++
		}
		// A Stack gets its first status only once its version is saved, so one without is new. Under a release,
		// going back counts too, or a version that was left and then removed could never be shipped again.
		if current && (report.isNew() || c.StackSet.Spec.Release != nil) {
			status.ObservedStackVersion = c.CurrentVersion()
		}
		if hasTraffic || current {
			r.passOn(report)
		}
	}
	r.reportSwitching(stacks)
	return status
}

// passOn makes the StackSet share the trouble of a Stack that matters to it.
func (r *reporter) passOn(report *stackReport) {
	set := r.Container.StackSet
	for _, condition := range report.status.Conditions {
		switch condition.Type {
		case v1.ConditionStalled:
			r.Stall(set, v1.ReasonStackStalled, "", "Stack %s: %s", report.stack.Name, condition.Message)
		case v1.ConditionReconciling:
			r.Wait(set, v1.ReasonStackNotReady, "", "%s", report.diagnosis.Explain("Stack "+report.stack.Name+" is not ready"))
		}
	}
}

// reportSwitching tells of a switch that is under way, unless the gate has said what it waits for.
func (r *reporter) reportSwitching(stacks []stackReport) {
	switching := r.now.Routes.InTransit()
	for i := range stacks {
		switching = switching || stacks[i].status.DesiredTrafficWeight != stacks[i].status.ActualTrafficWeight
	}
	gated := slices.ContainsFunc(r.Findings, func(f change.Finding) bool { return f.Reason == v1.ReasonTrafficWaiting })
	if switching && !gated {
		r.Wait(r.Container.StackSet, v1.ReasonTrafficSwitching, "", "the routes do not carry the desired weights yet")
	}
}

// switchEvent tells how the actual weights differ from those that status.traffic had before the plan, if they do.
func (r *reporter) switchEvent() []change.Event {
	before := r.planned.Observed
	var moves []string
	for i, was := range before.Routes.Reported() {
		name := before.Stacks[i].Name
		at, exists := r.now.StackIndex(name)
		if !exists || r.actual[at] == was {
			continue
		}
		is := r.actual[at]
		decimals := max(1, int(traffic.Precision(0).Fitting(was, is)))
		moves = append(moves, fmt.Sprintf("%s: %.*f%% to %.*f%%", name, decimals, was.AsPercent(), decimals, is.AsPercent()))
	}
	if moves == nil {
		return nil
	}
	message := change.Plain(strings.Join(moves, ", "))
	return []change.Event{{Subject: r.Container.StackSet, Reason: change.EventTrafficSwitched, Message: message}}
}
