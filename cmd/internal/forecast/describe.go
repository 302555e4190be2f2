package forecast

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/dryrun"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// serverField matches the lines of a diff that tell of the server's bookkeeping, or of what the plan had to make up.
var serverField = regexp.MustCompile(
	`^[-+] (status|apiVersion|kind|metadata\.(uid|generation|resourceVersion|creationTimestamp|ownerReferences\[\d+\]\.uid))[.:\[]|^[-+] metadata\.(annotations|labels): \{\}$`)

// changeOf compares two states of an object, either of which may be nil.
func changeOf(key model.Key, before, after model.Object) Change {
	c := Change{Ref: refOf(key), Action: Update}
	switch {
	case before == nil && after == nil:
		return Change{Ref: c.Ref, Action: Keep}
	case after == nil:
		return Change{Ref: c.Ref, Action: Delete}
	case before == nil:
		c.Action = Create
	case before.GetUID() != after.GetUID():
		// The cluster's copy of a pod is shrunk, so a comparison would mislead.
		c.Action, before = Replace, nil
	}
	if unreadable, is := before.(*model.Unreadable); is {
		before = unreadable.Object
	}
	for line := range strings.Lines(dryrun.Diff(before, after)) {
		if line = strings.TrimSuffix(line, "\n"); !serverField.MatchString(line) {
			c.Diff = append(c.Diff, line)
		}
	}
	if c.Diff == nil {
		c.Action = Keep
	}
	return c
}

// netChanges folds all writes to an object into one change, at the place of the first that is more than a status.
func netChanges(done *course) (changes []Change) {
	var order []model.Key
	before, after := map[model.Key]model.Object{}, map[model.Key]model.Object{}
	for i, w := range done.writes {
		key := w.Key()
		if _, seen := before[key]; !seen && w.Verb != change.UpdateStatus {
			order, before[key] = append(order, key), w.Live
		}
		after[key] = done.stored[i]
	}
	for _, key := range order {
		if c := changeOf(key, before[key], after[key]); c.Action != Keep {
			changes = append(changes, c)
		}
	}
	return changes
}

// conditionsOf returns the conditions at the end, and the warnings that come and go on the way.
func conditionsOf(start *model.Container, done *course) (all []Condition) {
	had := map[model.Key][]metav1.Condition{}
	start.Each(func(obj model.Object) { had[model.KeyOf(obj)] = model.Conditions(obj) })
	for _, state := range slices.Backward(done.states) {
		state.Each(func(obj model.Object) {
			if slices.Contains(state.Others, obj) {
				return
			}
			key := model.KeyOf(obj)
			for _, c := range model.Conditions(obj) {
				if c.Status != metav1.ConditionTrue || c.Type == v1.ConditionReady || state != done.end() && c.Type != v1.ConditionWarning {
					continue
				}
				old := meta.FindStatusCondition(had[key], c.Type)
				all = appendNew(all, Condition{refOf(key), plain(c.Type), plain(c.Reason), plain(c.Message), old == nil || old.Reason != c.Reason})
			}
		})
	}
	return all
}

func shifts(before, after *v1.StackSet) (moved []Shift) {
	weights := map[string][2]v1.Weight{}
	for side, set := range []*v1.StackSet{before, after} {
		for _, entry := range set.Status.Traffic {
			pair := weights[entry.StackName]
			pair[side] = entry.Weight
			weights[entry.StackName] = pair
		}
	}
	for _, stack := range slices.Sorted(maps.Keys(weights)) {
		if pair := weights[stack]; pair[0] != pair[1] {
			moved = append(moved, Shift{plain(stack), pair[0], pair[1]})
		}
	}
	return moved
}

func releaseOf(before, after *v1.StackSet) *Release {
	status := after.Status.Release
	if status == nil || status.Plan == nil || after.Spec.Release == nil {
		return nil
	}
	release := &Release{
		Starts: before.Status.Release == nil || before.Status.Release.Attempt != status.Attempt,
		Stable: plain(status.Stable), Candidate: plain(status.Candidate), Phase: status.Phase, Step: status.Step,
	}
	for _, step := range view.New(after, nil).Summary().Release.Steps {
		release.Steps = append(release.Steps, step.Description)
	}
	for _, ref := range status.Plan.Analysis {
		release.Analysis = append(release.Analysis, plain(ref.Template))
	}
	return release
}
