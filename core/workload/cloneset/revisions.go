package cloneset

import (
	"maps"
	"slices"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// PlanRevisions implements workload.Referable. Its write is conditional on a CloneSet whose status is of its
// spec, so the partition is never applied to another template than the one that it was worked out for.
func (w Workload) PlanRevisions(b *change.Builder, goal workload.RevisionGoal) {
	r, live, pods := b.Container.Referent, referenced(b.Container), censusOf(b.Container)
	terms := goal.Loan
	switch {
	case r.Unobserved:
		return
	case !r.Held && r.Latest != r.Stable && loan.Standing(live)[fieldPaused] != "":
		terms = pods.withoutPartition(live, r, goal)
	case !r.Held || pods.atRest(r.Stable, goal.Sizes):
		terms.Settings = w.Terms().Hold
	case pods.partial:
		terms.Settings, terms.Revisions = loan.Standing(live), model.LoanOf(live).Revisions
		reportUnlisted(b)
	case contested(live, new(model.LoanOf(live)), *replicas()):
		terms = pods.withoutReplicas(live, r, goal)
	default:
		sizes := pods.nextSizes(live, r.Stable, goal)
		terms.Settings, terms.Revisions = pods.settings(r.Stable, sizes), pods.revisions(sizes)
		terms.Also = deleting(live, pods.surplus(sizes))
	}
	loan.Borrow(b, live, terms)
}

// withoutPartition returns the terms for a CloneSet in mid-release whose partition is contested. It stays paused, or
// Kruise would roll the template out. Once the updated pods have drained they are named, as it would else take the old.
func (n *census) withoutPartition(live *CloneSet, r *model.Referent, goal workload.RevisionGoal) loan.Terms {
	terms := goal.Loan
	terms.Settings = loan.Standing(live)
	if n.partial || goal.Sizes[n.update] > 0 {
		terms.Revisions = model.LoanOf(live).Revisions
		return terms
	}
	delete(terms.Settings, fieldReplicas)
	var names []string
	for _, pod := range n.listed {
		if pod.Labels[model.LabelRevision] != r.Stable && len(n.listed)-len(names) > int(r.Replicas) {
			names = append(names, pod.Name)
		}
	}
	terms.Also = deleting(live, names)
	return terms
}

// withoutReplicas returns the terms for a CloneSet whose replicas are contested. The pods of other revisions then take
// the places of stable ones. Once they have drained they are named, and the partition has Kruise make stable ones.
func (n *census) withoutReplicas(live *CloneSet, r *model.Referent, goal workload.RevisionGoal) loan.Terms {
	terms, partition := goal.Loan, r.Replicas
	if terms.Stable == n.update {
		partition = 0
	}
	terms.Settings, terms.Revisions = loan.Standing(live), n.revisions(goal.Sizes)
	terms.Settings[fieldPartition] = model.CountText(partition)
	var names []string
	for _, pod := range n.listed {
		if goal.Sizes[pod.Labels[model.LabelRevision]] == 0 {
			names = append(names, pod.Name)
		}
	}
	terms.Also = deleting(live, names)
	return terms
}

// atRest reports whether the stable revision is the one that Kruise scales, and no other has or is to have pods.
func (n *census) atRest(stable string, sizes map[string]int32) bool {
	for version, size := range sizes {
		if version != stable && size > 0 {
			return false
		}
	}
	return !n.partial && stable == n.current && n.beside(stable) == 0
}

// nextSizes returns the sizes to ask for now. Kruise acts only on a total that is too small or
// too large, so revisions shrink and grow in turn. Shrinking comes first, as it makes room.
func (n *census) nextSizes(live *CloneSet, stable string, goal workload.RevisionGoal) map[string]int32 {
	sizes, shrinks := map[string]int32{}, false
	for version, count := range n.of {
		shrinks = shrinks || goal.Sizes[version] < count.pods && (n.canMake(version) || goal.Sizes[version] == 0)
		sizes[version] = 0
	}
	maps.Copy(sizes, goal.Sizes)
	// If only updated pods were left, Kruise would take their revision for the current one.
	growsFirst := shrinks && n.of[n.current].pods == 0 && sizes[n.current] > 0

	for version, size := range sizes {
		present := n.of[version].pods
		switch {
		case !n.canMake(version) && size > 0, growsFirst && version != n.current:
			size = present
		case shrinks && !growsFirst:
			size = min(size, n.made(live, version))
		case !goal.MayGrow && version != stable:
			size = min(size, max(present, n.asked(live, version)))
		}
		sizes[version] = size
	}
	return sizes
}

// made returns the pods that Kruise may have of a revision. Its status lacks those that it has just made.
func (n *census) made(live *CloneSet, version string) int32 {
	if refusalOf(live).Why != "" {
		return n.of[version].pods
	}
	return max(n.of[version].pods, n.asked(live, version))
}

func (n *census) canMake(version string) bool { return version == n.current || version == n.update }

// settings returns the fields that ask for some sizes.
func (n *census) settings(stable string, sizes map[string]int32) loan.Settings {
	var total int32
	othersStay := true
	for version, size := range sizes {
		total += size
		othersStay = othersStay && (version == n.update || size == n.of[version].pods)
	}
	partition := total - sizes[n.update]
	if stable == n.update && othersStay && sizes[stable] >= n.of[stable].pods {
		// Should anybody lower the replicas now, the others go, and not the pods that have the traffic.
		partition = 0
	}
	return loan.Settings{
		fieldReplicas: model.CountText(total), fieldPartition: model.CountText(partition), fieldPaused: "true",
	}
}

// revisions lists those that may have pods under some sizes.
func (n *census) revisions(sizes map[string]int32) []string {
	var versions []string
	for version, size := range sizes {
		if size > 0 || n.of[version].pods > 0 {
			versions = append(versions, version)
		}
	}
	slices.Sort(versions)
	return versions
}

// deleting returns the edit that names some pods to Kruise, or nil if it has their names.
// The list is replaced, as Kruise's webhook refuses one that names a pod which is gone.
func deleting(live *CloneSet, pods []string) func(model.Object) {
	named := podsToDelete(live.Spec.ScaleStrategy)
	if !slices.ContainsFunc(pods, func(pod string) bool { return !slices.Contains(named, pod) }) {
		return nil
	}
	return func(obj model.Object) {
		if want, is := obj.(*CloneSet); is {
			want.Spec.ScaleStrategy = withPodsToDelete(want.Spec.ScaleStrategy, pods)
		}
	}
}

func reportUnlisted(b *change.Builder) {
	const message = "%s has pods of three revisions, which keep their numbers as %s"
	switch c := b.Container; {
	case c.Listed.Forbidden:
		b.Stall(c.StackSet, v1.ReasonFeatureOff, loan.Topic.Failure(), message, c.Referent,
			"the controller may not list pods: grant it that right")
	case c.Listed.Problem != "":
		b.Wait(c.StackSet, v1.ReasonObjectsPending, loan.Topic.Failure(), message, c.Referent, c.Listed.Problem)
	}
}
