package experiment

import (
	"cmp"
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// kept is how many successful experiments a StackSet keeps, and how many others.
const kept = 5

// Prune deletes a StackSet's older experiments, and those of Stacks that are gone. One that has arms left, or is spared, stays.
func Prune(b *change.Builder, spared func(*model.Experiment) bool) {
	c := b.Container
	var ended []*model.Experiment
	for i := range c.Experiments {
		if e := &c.Experiments[i]; e.Status.Phase.Final() && e.DeletionTimestamp == nil {
			ended = append(ended, e)
		}
	}
	// Times are in seconds, so the names settle ties: a longer one has a larger attempt or step in it.
	slices.SortFunc(ended, func(a, b *model.Experiment) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(len(b.Name), len(a.Name)), cmp.Compare(b.Name, a.Name))
	})
	newer := map[bool]int{}
	for _, e := range ended {
		successful := e.Status.Phase == v1.VerdictSuccessful
		_, judgedExists := c.StackIndex(e.Spec.Candidate)
		if judgedExists {
			newer[successful]++
		}
		hasArms := slices.ContainsFunc(e.Owned, func(obj model.Object) bool { return model.KindOf(obj) == model.KindStack })
		if (!judgedExists || newer[successful] > kept) && !hasArms && !spared(e) {
			b.Remove(e.StackExperiment, c.StackSet, change.TopicExperiment, change.Step{})
		}
	}
}
