package kruise

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// clone is a pod that is neither terminating nor ended.
type clone struct {
	name string
	// updated means that it has the template's revision. Kruise does not tell the others apart.
	updated bool
	// marked means that it is to be deleted, by its label or by podsToDelete.
	marked                               bool
	scheduled, running, ready, available bool
	cost                                 int
	created                              time.Time
}

// step is what one pass does. It creates, deletes or marks pods, and never does two of those.
type step struct {
	createCurrent, createUpdated int
	remove, mark                 []string
}

// decide returns the first step that changes something. All but the update are also taken while paused.
func decide(s *spec, pods []clone) step {
	p := newPass(s, pods)
	if len(pods) < p.target {
		return p.scaleUp()
	}
	doomed := p.marked
	if len(doomed) == 0 {
		doomed = p.excess()
	}
	if names := p.withinBudget(doomed); len(names) > 0 {
		return step{remove: names}
	}
	if s.UpdateStrategy.Paused {
		return step{}
	}
	return step{mark: p.toUpdate()}
}

// pass holds the figures that a step follows from.
type pass struct {
	spec *spec
	// old, updated and marked are in the order of deletion.
	old, updated, marked []clone
	partition            int
	// outstanding counts the pods left to update.
	outstanding int
	// unavailable leaves out the marked pods.
	unavailable int
	// tolerance is how many pods may be unavailable, which each pod beyond the replicas raises.
	tolerance int
	// target is the replicas and the surge in use. oldTarget is the part of it that need not be updated.
	target, oldTarget int
}

func newPass(s *spec, pods []clone) *pass {
	pods = slices.SortedFunc(slices.Values(pods), deletionOrder)
	p := &pass{
		spec: s, partition: s.partition(),
		old:         those(pods, func(pod clone) bool { return !pod.updated }),
		updated:     those(pods, func(pod clone) bool { return pod.updated }),
		marked:      those(pods, func(pod clone) bool { return pod.marked }),
		unavailable: count(pods, func(pod clone) bool { return !pod.marked && !pod.available }),
	}
	maxSurge := s.scaled(s.UpdateStrategy.MaxSurge, true)
	if s.UpdateStrategy.Paused {
		maxSurge = 0
	}
	maxUnavailable := s.scaled(s.UpdateStrategy.MaxUnavailable, maxSurge == 0)
	p.tolerance = maxUnavailable + len(pods) - s.Replicas
	p.outstanding = max(min(len(p.old)-p.partition, s.Replicas-p.partition-len(p.updated)), 0)

	// Marked pods that may not go yet are replaced ahead, the updated ones first.
	ahead := min(max(p.unavailable+len(p.marked)-maxUnavailable, 0), len(p.marked))
	surge := min(maxSurge, max(p.outstanding, ahead))
	p.target, p.oldTarget = s.Replicas+surge, p.partition
	if ahead >= p.outstanding {
		p.oldTarget += min(surge, max(ahead-count(p.marked, func(pod clone) bool { return pod.updated }), 0))
	}
	return p
}

func (p *pass) scaleUp() step {
	missing := p.target - len(p.old) - len(p.updated)
	if limit := p.spec.ScaleStrategy.MaxUnavailable; limit != nil {
		missing = min(missing, max(p.spec.scaled(*limit, true)-p.unavailable, 0))
	}
	current := min(max(p.oldTarget-len(p.old), 0), missing)
	return step{createCurrent: current, createUpdated: missing - current}
}

// excess returns the pods above the target: old ones down to the partition, and then updated ones.
func (p *pass) excess() []clone {
	total := len(p.old) + len(p.updated) - p.target
	old := min(max(len(p.old)-p.oldTarget, 0), total)
	return slices.Concat(p.old[:old], p.updated[:total-old])
}

// withinBudget names those of some pods that may be deleted now. An unready one always may.
func (p *pass) withinBudget(pods []clone) (names []string) {
	budget := p.tolerance - p.unavailable
	for _, pod := range pods {
		if pod.ready {
			if budget <= 0 {
				continue
			}
			budget--
		}
		names = append(names, pod.name)
	}
	return names
}

// toUpdate names the old pods to mark. One that is marked already takes its turn like any other.
func (p *pass) toUpdate() (names []string) {
	isDown := func(pod clone) bool { return !pod.available }
	updatedDown := count(p.updated, isDown)
	down := updatedDown + count(p.old, isDown)
	for chosen, pod := range p.old[:p.outstanding] {
		if updatedDown+chosen >= p.tolerance || pod.available && down >= p.tolerance {
			break
		}
		if pod.available {
			down++
		}
		if !pod.marked {
			names = append(names, pod.name)
		}
	}
	return names
}

// deletionOrder puts unscheduled, pending, unready, cheaper and younger pods first.
func deletionOrder(a, b clone) int {
	return cmp.Or(
		falseFirst(a.scheduled, b.scheduled), falseFirst(a.running, b.running), falseFirst(a.ready, b.ready),
		cmp.Compare(a.cost, b.cost), b.created.Compare(a.created), cmp.Compare(a.name, b.name))
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// partition returns the number of old pods to keep. A percentage below 100% leaves one of several pods to update.
func (s *spec) partition() int {
	given := s.UpdateStrategy.Partition
	kept := s.scaled(given, true)
	if given.Type == intstr.String && given.StrVal != "100%" && s.Replicas > 1 && kept == s.Replicas {
		kept--
	}
	return min(kept, s.Replicas)
}

// scaled returns a number, or a percentage of the replicas.
func (s *spec) scaled(value intstr.IntOrString, roundUp bool) int {
	pods, _ := intstr.GetScaledValueFromIntOrPercent(&value, s.Replicas, roundUp) // The schema refuses other text.
	return pods
}

func those(pods []clone, match func(clone) bool) []clone {
	return slices.DeleteFunc(slices.Clone(pods), func(pod clone) bool { return !match(pod) })
}

func count(pods []clone, match func(clone) bool) int { return len(those(pods, match)) }
