package invariants

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// checkHealth judges a write of the controller before it is recorded.
func (c *Checker) checkHealth(w *write) {
	if w.old == nil || w.new == nil {
		return
	}
	switch next := w.new.(type) {
	case *v1.StackSet:
		if f := c.families[next.UID]; f != nil && f.set != nil {
			f.checkLosses(w, next.Status.Release)
			f.checkReady(w, next)
		}
	case *appsv1.Deployment:
		old, _ := w.old.(*appsv1.Deployment)
		c.checkGrowth(w, int(ptr.Deref(old.Spec.Replicas, 1)), int(ptr.Deref(next.Spec.Replicas, 1)))
	case *v1.Stack:
		old, _ := w.old.(*v1.Stack)
		from := groupsWanted(old)
		if s := c.stacks[old.UID]; s != nil && old.Status.Group == nil {
			from = len(s.groups) // Its status was lost, and its pods were not.
		}
		c.checkGrowth(w, from, groupsWanted(next))
	}
}

func (c *Checker) checkGrowth(w *write, from, to int) {
	p := c.locate(w.old)
	if p.family != nil && p.stack != nil && to > max(from, 0) && p.family.failed(p.stack) &&
		!p.family.release().Overridden && !w.late {
		w.violatef(FailedStaysSmall, "takes %s, which has failed, from %d to %d", p.stack.name, from, to)
	}
}

// checkReady judges a write that makes a StackSet Ready. One that leaves it so may not be about that.
func (f *family) checkReady(w *write, next *v1.StackSet) {
	if isReady(f.set) || !isReady(next) || w.late {
		return
	}
	for _, s := range f.stacks {
		if f.failsRequests(s) && !s.mayHaveSeen(w, unitCount.alive) {
			w.violatef(ReadyMeansServing, "calls it Ready, but %s has traffic and no ready unit", s.name)
		}
	}
}

func isReady(set *v1.StackSet) bool {
	return apimeta.IsStatusConditionTrue(set.Status.Conditions, v1.ConditionReady)
}

func (f *family) failsRequests(s *stack) bool {
	if onlyWorks(f.set) && atZero(f.set) {
		return false
	}
	return s.alive() && !s.forwards() && !f.unrouted.now && f.largestShare(s) > 0 && s.readyUnits() == 0
}

// checkLosses judges what a write does to the record of the Stacks that have lost their health.
func (f *family) checkLosses(w *write, next *v1.ReleaseStatus) {
	was := f.release()
	if next == nil {
		return
	}
	if next.Attempt != was.Attempt {
		f.beginAttempt(was, next)
		return
	}
	percent := f.healthPercent()
	for _, loss := range lossesOf(next) {
		s := f.named(loss.Stack)
		if lossOf(was, loss.Stack) != nil {
			checkStandsStill(w, was, next)
		} else if s != nil && !s.mayHaveSeen(w, func(c unitCount) bool { return c.ready*100 < max(c.size, 1)*percent }) {
			w.violatef(NoFlap, "withdraws %s, which has %d of %d units ready", s.name, s.readyUnits(), s.size())
		}
	}
	if next.Health != nil && next.Plan != nil && !next.Overridden {
		f.checkRecoveries(w, was, next)
	}
}

func (f *family) beginAttempt(was, next *v1.ReleaseStatus) {
	f.recoveries = 0
	if s := f.named(next.Candidate); s != nil && (s.name != was.Candidate || was.Health == nil || !s.serving) {
		s.gated = 0
	}
}

func (f *family) checkRecoveries(w *write, was, next *v1.ReleaseStatus) {
	for _, loss := range lossesOf(was) {
		if lossOf(next, loss.Stack) == nil && loss.Cause == v1.LossByFailure {
			f.recoveries++
			if limit := ptr.Deref(ptr.Deref(next.Plan.Health, v1.Health{}).LossLimit, 2); f.recoveries > limit {
				w.violatef(NoFlap, "lets %s come back from failure %d, of which %d are allowed", loss.Stack, f.recoveries, limit)
			}
		}
	}
}

func checkStandsStill(w *write, was, next *v1.ReleaseStatus) {
	if next.Step != was.Step || next.StepApproved && !was.StepApproved {
		w.violatef(NoTrafficToDead, "moves the release on while a Stack has lost its health")
	}
}

// checkGainers judges the Stacks whose shares a write makes grow, whether or not the gate applies.
func (f *family) checkGainers(w *write, previous, next *route) {
	if next == nil || f.set == nil || f.set.Spec.Release == nil || next.kind == statusTraffic && !f.external.now {
		return
	}
	for _, sh := range next.shares {
		s := f.receiver(next, sh)
		if s != nil && sh.width() > max(f.largestShare(s), previous.shareOf(sh.stack).width()) {
			f.checkGainer(w, s, sh.width())
		}
	}
}

func (f *family) checkGainer(w *write, s *stack, share units) {
	switch first := !f.served && f.status.idle() && !hasRecord(f.set); {
	case first && !s.ready.now && s.ready.ceased == nil:
		w.violatef(CapacityGate, "routes the first Stack %s, but %s", s.name, s.pods())
	case lossOf(f.release(), s.name) != nil && !f.repairing && !w.late:
		w.violatef(NoTrafficToDead, "gives %v to %s, which has lost its health", share, s.name)
	case s.ready.now:
		s.gated = s.size()
	default:
		s.gated = 0
	}
}

// Neglect returns the requests that fail although the controller could help it, or without its saying so.
// Ask once the cluster is at rest.
func (c *Checker) Neglect() []Violation {
	var found []Violation
	for _, f := range c.families {
		if f.set == nil || f.set.DeletionTimestamp != nil || f.set.Status.ObservedGeneration != f.set.Generation {
			continue
		}
		found = append(found, c.strayEndpoints(f)...)
		for _, s := range f.stacks {
			if isReady(f.set) && f.failsRequests(s) {
				message := fmt.Sprintf("%s is Ready, but %s has traffic and no ready unit", f.set.Name, s.name)
				found = append(found, Violation{ReadyMeansServing, message})
			}
			if f.keepsBrowsers(s) {
				found = append(found, Violation{NoTrafficToDead, s.name + " keeps pinned browsers, and is to have none"})
			}
			if f.keepsRequestsUnwell(s) {
				message := fmt.Sprintf("%s has %d of %d units ready, and keeps requests that the stable Stack could take",
					s.name, s.readyUnits(), s.size())
				found = append(found, Violation{NoTrafficToDead, message})
			}
		}
	}
	slices.SortFunc(found, func(a, b Violation) int { return strings.Compare(a.Message, b.Message) })
	return found
}

// keepsRequestsUnwell goes by the checker's own count of the size that s was gated on.
func (f *family) keepsRequestsUnwell(s *stack) bool {
	status := f.release()
	stable := f.named(status.Stable)
	if stable == nil || s == stable || !s.alive() || s.forwards() || status.Overridden || !f.onTrialOrFailed(s) {
		return false
	}
	if s.readyUnits()*100 >= max(s.gated, 1)*f.healthPercent() {
		return false
	}
	if len(s.trials) > 0 || f.triesInMesh(s) || slices.Contains(f.triedByCentral(), s.serviceName()) {
		return true
	}
	// Weights move in whole percents.
	count := unitCount{size: stable.size(), ready: stable.readyUnits()}
	hasRoom := int(f.largestShare(stable)+whole/100)*f.fullSize(count) <= count.ready*int(whole)
	return f.largestShare(s) > 0 && count.alive() && (hasRoom || s.readyUnits() == 0)
}

func (f *family) onTrialOrFailed(s *stack) bool {
	status := f.release()
	return f.failed(s) || status.Health != nil && (s.name == status.Candidate || s.armOf != nil)
}
