package observed

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Diagnosed returns the state with a diagnosis of each Stack that needs one, and the queries for the pods that the
// container lacks. While all units are ready, that is the state itself.
func (o *State) Diagnosed(clock *model.Clock) (*State, []model.PodQuery) {
	diagnosed := o
	var queries []model.PodQuery
	for i := range o.Stacks {
		s := &o.Stacks[i]
		// A loss may be over before it is judged, and the report that was made for it still counts then.
		lost := history.Lost(o.StackSet.Status.Release, s.Name)
		if s.Leaving() || !s.Live.Short() && !lost || o.Unseen(i) {
			continue
		}
		if diagnosed == o {
			diagnosed = new(*o)
			diagnosed.Stacks = slices.Clone(o.Stacks)
		}
		evidence := o.evidenceOf(s, clock)
		// An empty selector would ask for every pod of the namespace.
		asks := !evidence.Whole && s.Live.Short() && len(s.Live.Selector) > 0
		if asks {
			queries = append(queries, model.PodQuery{
				Stack: s.UID, Selector: labels.Set(s.Live.Selector).String(),
				Ready: s.Live.Ready, Replicas: s.Live.Replicas, Urgent: lost,
			})
		}
		diagnosed.Stacks[i].Live.Diagnosis = o.diagnose(s, evidence, asks && o.Pods.Expected)
	}
	return diagnosed, queries
}

// diagnose joins what a workload knows with the report on its pods. awaited means that a further report is to come.
func (o *State) diagnose(s *Stack, evidence workload.Evidence, awaited bool) workload.Diagnosis {
	if evidence.Whole {
		return workload.Diagnosis{Cause: causeOf(evidence.Trouble), PodSummary: evidence.PodSummary}
	}
	report, reported := o.Pods.Of(s.UID)
	found := report.PodSummary
	if awaited && (!reported || report.Unread) {
		// Neither a new process nor a failed list takes back what was said, only to say it again.
		found = lastSaid(s.Stack)
	}
	diagnosis := workload.Diagnosis{PodSummary: found.Or(evidence.PodSummary)}
	switch {
	case report.SinceLoss && report.Trouble != model.NoTrouble:
		diagnosis.Cause = causeOf(report.Trouble)
	case s.Live.LacksOnlyRemoved():
		// Unlike Failed, this verdict can be revised. The counts may soon show nothing of it any more.
		diagnosis.Cause = workload.Evicted
	case awaited && !report.SinceLoss:
		diagnosis.Cause = workload.Pending
	}
	return diagnosis
}

// causeOf takes the absence of a failure for an eviction, since an evicted pod may be long gone. What it leaves
// behind is a replacement that has never been ready. Pods that are all ready again say nothing of what it was.
func causeOf(trouble model.Trouble) workload.Cause {
	switch trouble {
	case model.NoTrouble:
		return workload.Unknown
	case model.PodFailed:
		return workload.Failed
	default:
		return workload.Evicted
	}
}

// lastSaid reads back the summary that a Stack's status has.
func lastSaid(s *model.Stack) model.PodSummary {
	if said := meta.FindStatusCondition(s.Status.Conditions, v1.ConditionPodTrouble); said != nil {
		for trouble := model.PodRemoved; trouble <= model.PodFailed; trouble++ {
			if string(trouble.Reason()) == said.Reason {
				return model.PodSummary{Trouble: trouble, Why: said.Message}
			}
		}
	}
	return model.PodSummary{}
}
