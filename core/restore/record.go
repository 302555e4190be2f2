package restore

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/release/history"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// These limits keep the record under 4 KiB, as a Stack's name has at most 63 characters.
const (
	maxFailed   = 24
	maxReplaced = 8
	// maxRecord bounds what is decoded.
	maxRecord = 16 << 10
)

// record is the value of v1.AnnotationReleaseRecord. It is stored, so its form may only grow. It has
// nothing that changes with a step, so an attempt costs one write as it begins and one as it ends.
type record struct {
	// UID is the StackSet's. Another one shows that the StackSet has been made anew.
	UID       types.UID `json:"uid"`
	Stable    string    `json:"stable,omitempty"`
	Candidate string    `json:"candidate,omitempty"`
	// Failed and Replaced are oldest first.
	Failed   []failure `json:"failed,omitempty"`
	Replaced []string  `json:"replaced,omitempty"`
	Attempt  int32     `json:"attempt,omitempty"`
	Rollback bool      `json:"rollback,omitempty"`
	// Plan identifies the attempt's plan. Base is set only where neither a Stack nor the spec has that size.
	Plan string `json:"plan,omitempty"`
	Base int32  `json:"base,omitempty"`
	// Traffic identifies the spec.traffic that the release has seen, and Overridden says whether that is followed.
	Traffic    string `json:"traffic,omitempty"`
	Overridden bool   `json:"overridden,omitempty"`
	// Weights is set only if no route holds them, so that they would be lost with the status.
	Weights map[string]v1.Weight `json:"weights,omitempty"`
}

// failure is a Stack whose release has failed.
type failure struct {
	Stack  string    `json:"stack"`
	Reason v1.Reason `json:"reason"`
	// RolledBack means that the Stack had all traffic before it failed.
	RolledBack bool `json:"rolledBack,omitempty"`
	WasStable  bool `json:"wasStable,omitempty"`
}

// readRecord returns nil if there is no record, or none that is about this StackSet's releases.
func readRecord(set *v1.StackSet) *record {
	text := set.Annotations[v1.AnnotationReleaseRecord]
	if text == "" || len(text) > maxRecord || set.Spec.Release == nil {
		return nil
	}
	r := &record{}
	if json.Unmarshal([]byte(text), r) != nil {
		return nil
	}
	// A manifest may have been copied under another name.
	foreign := func(stack string) bool { return stack != "" && !strings.HasPrefix(stack, set.Name+"-") }
	if foreign(r.Stable) || foreign(r.Candidate) {
		return nil
	}
	return r
}

// names reports whether the record, which may be nil, knows a Stack.
func (r *record) names(stack string) bool {
	return r != nil && history.ByName(r.asStatus(), stack) != nil
}

// asStatus returns the record as the status of a release, short of all that package release works out anew.
func (r *record) asStatus() *v1.ReleaseStatus {
	status := &v1.ReleaseStatus{
		Stable: r.Stable, Candidate: r.Candidate, Attempt: r.Attempt, Rollback: r.Rollback,
		PlanHash: r.Plan, BaseReplicas: r.Base, TrafficHash: r.Traffic, Overridden: r.Overridden,
	}
	add := func(stack string, result v1.ReleaseResult, wasStable bool) {
		if stack != "" && history.ByName(status, stack) == nil {
			status.History = append(status.History, v1.ReleaseRecord{Stack: stack, ReleaseResult: result, WasStable: wasStable})
		}
	}
	for _, stack := range r.Replaced {
		add(stack, v1.ReleaseResult{Outcome: v1.OutcomeReplaced}, true)
	}
	add(r.Stable, v1.ReleaseResult{Outcome: v1.OutcomeStable, Reason: v1.ReasonServing}, true)
	for _, failed := range r.Failed {
		add(failed.Stack, failed.asResult(), failed.WasStable)
	}
	add(r.Candidate, v1.ReleaseResult{Outcome: v1.OutcomeProgressing, Attempt: r.Attempt}, r.Rollback)
	return status
}

// reasonForm is what a condition's reason must look like, or the API server would refuse the whole status.
var reasonForm = regexp.MustCompile(`^[A-Za-z]{1,64}$`)

func (f *failure) asResult() v1.ReleaseResult {
	result := v1.ReleaseResult{Outcome: v1.OutcomeAborted, Reason: f.Reason, Message: "it had failed before a restore"}
	if f.RolledBack {
		result.Outcome = v1.OutcomeRolledBack
	}
	if !reasonForm.MatchString(string(f.Reason)) {
		result.Reason = v1.ReasonRestored
	}
	return result
}

// recordOf returns the record of a StackSet's stored status. It is nil while there is nothing to protect.
func recordOf(o *observed.State) *record {
	set := o.StackSet
	status := set.Status.Release
	if stable := history.ByName(status, status.Stable); len(status.History) == 0 || stable != nil && stable.NeverReady {
		return nil
	}
	r := &record{
		UID: set.UID, Stable: status.Stable, Attempt: status.Attempt,
		Traffic: status.TrafficHash, Overridden: status.Overridden,
	}
	if release.StateOf(status).Advancing() {
		r.Candidate, r.Rollback, r.Plan = status.Candidate, status.Rollback, model.Hash(status.Plan)
		if set.Spec.Replicas == nil && (status.Plan.MaxSurge != nil || model.Divided(set)) {
			r.Base = status.BaseReplicas
		}
	}
	r.addHistory(status)
	r.Weights = map[string]v1.Weight{}
	for _, entry := range set.Status.Traffic {
		if i := o.FindVersion(entry.StackName); entry.Weight > 0 && i != model.NoStack && o.Routes.ByStatus(i) {
			r.Weights[entry.StackName] = entry.Weight
		}
	}
	return r
}

func (r *record) addHistory(status *v1.ReleaseStatus) {
	for i := range status.History {
		past := &status.History[i]
		switch {
		case history.ByName(status, past.Stack) != past: // A later Stack has had its name.
		case history.Failed(past):
			r.Failed = append(r.Failed, failure{past.Stack, past.Reason, past.Outcome == v1.OutcomeRolledBack, past.WasStable})
		case past.Outcome == v1.OutcomeReplaced:
			r.Replaced = append(r.Replaced, past.Stack)
		}
	}
	// The version that the spec names is the one that would return, so it is never the one that makes room.
	slices.SortStableFunc(r.Failed, func(a, b failure) int {
		return model.TrueFirst(a.Stack != status.Target, b.Stack != status.Target)
	})
	r.Failed = r.Failed[max(len(r.Failed)-maxFailed, 0):]
	r.Replaced = r.Replaced[max(len(r.Replaced)-maxReplaced, 0):]
}

// PlanRecord keeps the record in step with the stored status. It must be a plan's last stage, so that no route
// waits for it.
func PlanRecord(scope *change.Scope, o *observed.State) change.Set {
	set := o.StackSet
	if set.Spec.Release != nil && set.Status.Release == nil {
		return change.Set{}
	}
	want := change.Annotation{Key: v1.AnnotationReleaseRecord, Absent: true}
	if set.Spec.Release != nil {
		if r := recordOf(o); r != nil {
			want.Value, want.Absent = string(change.Encode(r)), false
		}
	}
	if want.Value == set.Annotations[v1.AnnotationReleaseRecord] {
		return change.Set{}
	}
	b := scope.Builder()
	intent := change.Intent{Owner: set, Topic: change.TopicStackSet, Handling: change.Handling{Quiet: true}}
	change.Edit(b, set, intent, func(edited *v1.StackSet) { change.Annotate(edited, want) })
	return b.Set
}
