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
var serverField = regexp.MustCompile(`^[-+] (` +
	`(status|apiVersion|kind)[.:\[]|` +
	`metadata\.(uid|generation|resourceVersion|creationTimestamp|ownerReferences\[\d+\]\.uid)[.:\[]|` +
	`metadata\.(annotations|labels): \{\}$)`)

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
		c.Action = Replace
		before = nil
	}
	if unreadable, ok := before.(*model.Unreadable); ok {
		before = unreadable.Object
	}
	for line := range strings.Lines(dryrun.Diff(before, after)) {
		line = strings.TrimSuffix(line, "\n")
		// The record of releases repeats the status, which is told in words.
		if !serverField.MatchString(line) && !strings.Contains(line, v1.AnnotationReleaseRecord) {
			c.Diff = append(c.Diff, line)
		}
	}
	if c.Diff == nil {
		c.Action = Keep
	}
	return c
}

// netChanges folds all writes to an object into one change, at the place of the first that is more than a status.
func netChanges(done *history) []Change {
	var order []model.Key
	before, after := map[model.Key]model.Object{}, map[model.Key]model.Object{}
	for i, w := range done.writes {
		key := w.Key()
		_, seen := before[key]
		if !seen && w.Verb != change.UpdateStatus {
			order = append(order, key)
			before[key] = w.Live
		}
		after[key] = done.stored[i]
	}
	var changes []Change
	for _, key := range order {
		c := changeOf(key, before[key], after[key])
		if c.Action != Keep {
			changes = append(changes, c)
		}
	}
	return changes
}

// conditionsOf returns the conditions at the end, and the warnings that come and go on the way.
func conditionsOf(start *model.Container, done *history) []Condition {
	atStart := map[model.Key][]metav1.Condition{}
	start.Each(func(obj model.Object) { atStart[model.KeyOf(obj)] = model.Conditions(obj) })

	var all []Condition
	for _, p := range slices.Backward(done.passes) {
		p.after.Each(func(obj model.Object) {
			if slices.Contains(p.after.Others, obj) {
				return
			}
			key := model.KeyOf(obj)
			for _, c := range model.Conditions(obj) {
				if !isShown(&c, p.after == done.end()) {
					continue
				}
				old := meta.FindStatusCondition(atStart[key], c.Type)
				all = appendNew(all, Condition{
					Ref:     refOf(key),
					Type:    plain(c.Type),
					Reason:  plain(c.Reason),
					Message: plain(c.Message),
					New:     old == nil || old.Reason != c.Reason,
				})
			}
		})
	}
	return all
}

// isShown reports whether a condition belongs in the report. Before the last pass, only a warning does.
func isShown(c *metav1.Condition, atEnd bool) bool {
	if c.Status != metav1.ConditionTrue || c.Type == v1.ConditionReady {
		return false
	}
	return atEnd || c.Type == v1.ConditionWarning
}

// shiftsOf returns the Stacks whose actual weight changes, sorted by name.
func shiftsOf(before, after *v1.StackSet) []Shift {
	from, to := weightsOf(before), weightsOf(after)
	stacks := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(stacks)
	var shifts []Shift
	for _, stack := range slices.Compact(stacks) {
		if from[stack] != to[stack] {
			shifts = append(shifts, Shift{Stack: plain(stack), From: from[stack], To: to[stack]})
		}
	}
	return shifts
}

func weightsOf(set *v1.StackSet) map[string]v1.Weight {
	weights := map[string]v1.Weight{}
	for _, entry := range set.Status.Traffic {
		weights[entry.StackName] = entry.Weight
	}
	return weights
}

// releaseOf describes the attempt that is under way after the passes. It returns nil if there is none.
func releaseOf(before, after *v1.StackSet) *Release {
	status := after.Status.Release
	if status == nil || status.Plan == nil || after.Spec.Release == nil {
		return nil
	}
	release := &Release{
		Starts:    before.Status.Release == nil || before.Status.Release.Attempt != status.Attempt,
		Stable:    plain(status.Stable),
		Candidate: plain(status.Candidate),
		Phase:     status.Phase,
		Step:      status.Step,
		Health:    healthOf(after),
	}
	for _, step := range view.New(after, nil).Summary().Release.Steps {
		release.Steps = append(release.Steps, step.Description)
	}
	for _, ref := range status.Plan.Analysis {
		release.Analysis = append(release.Analysis, plain(ref.Template))
	}
	return release
}
