package release

import (
	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/release/history"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// goal is where a status of the release wants the Stacks to end up.
type goal struct {
	// weights is nil if the release has no stable Stack.
	weights traffic.Weights
	// stacks has the sizes, and what becomes of the Stacks without traffic. Its weights are not set.
	stacks         []desired.Stack
	matchAndMirror router.MatchAndMirror

	// candidate is none unless the state has one.
	stable, candidate int
	// arms holds those of the step's experiment, while it is active.
	arms map[int]traffic.Weight
	// parts is each Stack's part of the size, if that is divided by the weights.
	parts []int32
	// surgeTargets is the sizes that the rounds under maxSurge are working towards. It is nil without maxSurge.
	surgeTargets []int32
	// overspent is a Stack that would make room, but whose unready units have used up the allowance. It may be none.
	overspent int
	// awaitsBackend means that the weights leave out a Stack for which the routes have no place yet.
	awaitsBackend bool
}

// awaitsRoom reports whether a Stack is still short of its size for lack of room under maxSurge.
func (g *goal) awaitsRoom(stack int) bool {
	return g.surgeTargets != nil && g.stacks[stack].Size.Replicas < g.surgeTargets[stack]
}

func (g *goal) isArm(stack int) bool {
	_, is := g.arms[stack]
	return is
}

// goal works the goal out. Under an override the weights are those given or, if there are none, the present ones.
func (v *view) goal(override traffic.Weights) *goal {
	g := &goal{stacks: make([]desired.Stack, len(v.weights)), stable: v.stable(), candidate: none, overspent: none}
	if v.state.Advancing() {
		g.candidate = v.candidate()
	}
	var step resolvedStep
	stepping := g.stable != none && g.candidate != none
	if stepping {
		step = v.step()
		g.arms = v.arms(&step.Step)
	}
	g.weights = v.finalWeights(g, step.weight, override)
	g.awaitsBackend = v.keepBackendLimit(g)
	if asked := v.matchAndMirror(&step.Step, g.candidate); stepping && !v.status.Overridden && !v.lost(g.candidate) {
		if v.o.Routes.CheckMatchAndMirror(asked) == nil {
			g.matchAndMirror = asked
		}
	}
	v.setSizes(g, step.size)
	for i := range g.stacks {
		g.stacks[i] = v.withIdleRule(g, i)
	}
	return g
}

func (v *view) setSizes(g *goal, stepSize int32) {
	inAttempt := v.state != Idle && g.stable != none
	for i := range g.stacks {
		switch {
		case i != g.stable && history.Failed(v.record(i)):
			g.stacks[i].Size = v.sizeOfFailed(g, i)
		case inAttempt:
			g.stacks[i].Size = v.sizeInAttempt(g, i, stepSize)
		}
	}
	if v.mustNotShrink() != nil {
		return
	}
	v.divide(g, stepSize)
	if inAttempt && v.status.Plan.MaxSurge != nil {
		v.applyMaxSurge(g)
	}
}

// sizeOfFailed never lets a failed Stack grow, unless a person gives it a weight that needs more.
func (v *view) sizeOfFailed(g *goal, stack int) desired.Size {
	if g.weights == nil || g.weights[stack] == 0 {
		return desired.Size{Mode: desired.Retire}
	}
	weight := g.weights[stack]
	switch {
	case v.state != Idle:
		asCandidate, _ := v.modes()
		return desired.Size{Mode: asCandidate, Replicas: sizeFor(v.status.BaseReplicas, weight), NoShrink: true}
	case weight == traffic.Total || v.o.Stacks[stack].Spec.Autoscaler != nil:
		return desired.Size{} // With no attempt under way, nothing would ever give an autoscaler its own bounds back.
	}
	return desired.Size{Mode: desired.Instead, Replicas: sizeFor(v.ownSize(stack), weight), NoShrink: true}
}

// finalWeights gives the candidate and the arms their weights, unless they have lost
// their health, and the stable Stack the rest.
func (v *view) finalWeights(g *goal, candidate traffic.Weight, override traffic.Weights) traffic.Weights {
	switch {
	case v.status.Overridden && override.Sum() > 0:
		return override
	case v.status.Overridden:
		return v.weights
	case g.stable == none:
		return nil
	}
	weights := make(traffic.Weights, len(v.weights))
	if v.parked() && v.awaitsFirst() {
		return weights // The first Stack is not waited for while it is to have no pods.
	}
	if g.candidate != none && !v.lost(g.candidate) {
		weights[g.candidate] = candidate
	}
	for arm, weight := range g.arms {
		if !v.lost(arm) {
			weights[arm] = weight
		}
	}
	weights[g.stable] = traffic.Total - weights.Sum()
	return weights
}

// modes returns how the two sides of an attempt treat their specs and autoscalers.
func (v *view) modes() (candidate, stable desired.Mode) {
	if v.status.Plan.Autoscaling == v1.AutoscalingHold {
		return desired.Hold, desired.Hold
	}
	return desired.Instead, desired.AtLeast
}

// sizeInAttempt returns a Stack's size while an attempt is under way, before maxSurge is applied.
func (v *view) sizeInAttempt(g *goal, stack int, stepSize int32) desired.Size {
	base, weight, present := v.status.BaseReplicas, g.weights[stack], v.weights[stack]
	asCandidate, asStable := v.modes()
	switch {
	case g.isArm(stack):
		return desired.Size{Mode: desired.Hold, Replicas: armSize(&v.o.Stacks[stack])}
	case stack == g.stable && v.state == Settling:
		return desired.Size{Mode: asCandidate, Replicas: base, NoShrink: true}
	case stack == g.stable:
		return desired.Size{Mode: asStable, Replicas: base}
	case stack == g.candidate:
		return v.sizeOfCandidate(g, stepSize)
	case weight > 0:
		return desired.Size{Mode: asStable, Replicas: sizeFor(base, weight), NoShrink: true}
	case present > 0:
		// A Stack that has yet to lose its traffic neither shrinks nor grows to its own size.
		replicas := max(min(sizeFor(base, present), v.live(stack).Size), 1)
		return desired.Size{Mode: asCandidate, Replicas: replicas, NoShrink: true}
	}
	return desired.Size{}
}

func (v *view) sizeOfCandidate(g *goal, stepSize int32) desired.Size {
	base, weight, present := v.status.BaseReplicas, g.weights[g.candidate], v.weights[g.candidate]
	asCandidate, asStable := v.modes()
	switch {
	case v.state == Watching:
		// It serves everything for a long time, so its own size and its autoscaler apply again.
		return desired.Size{Mode: desired.AtLeast, Replicas: base, NoShrink: true}
	case v.state == RollingBack:
		return desired.Size{Mode: asStable, Replicas: base, NoShrink: true}
	case v.status.Overridden:
		// A step may ask for fewer replicas than its weight would take. Weights by hand get all that they take.
		stepSize = max(stepSize, sizeFor(base, weight))
	}
	mayShrink := v.state == Stepping && !v.restored() && present <= weight && v.drained(g.candidate)
	return desired.Size{Mode: asCandidate, Replicas: stepSize, NoShrink: !mayShrink}
}

func armSize(s *observed.Stack) int32 { return min(max(s.Replicas(), 1), maxReplicas) }

// drained reports whether the routers have had time to follow a Stack's present weight.
func (v *view) drained(stack int) bool {
	if !sizing.Drained(v.scope.Clock, v.o, stack) {
		return false
	}
	// Not every router says when its weights changed, so rounds also count from the release's own record.
	return !v.timesWeights() ||
		v.status.WeightsHash == v.weightsHash() && v.elapsed(v.status.WeightsSince, v.o.Drain())
}

func (v *view) weightsHash() string {
	byName := map[string]traffic.Weight{}
	for i, weight := range v.weights {
		if weight > 0 {
			byName[v.name(i)] = weight
		}
	}
	return model.Hash(byName)
}

// withIdleRule returns what the goal has for a Stack, with what becomes of it if it has no traffic.
func (v *view) withIdleRule(g *goal, stack int) desired.Stack {
	want := g.stacks[stack]
	keepPrevious := v.set.Spec.Release.KeepPrevious
	switch {
	case stack == g.stable || stack == g.candidate || g.isArm(stack):
		want.Reserved = true
	case g.weights == nil || g.weights[stack] > 0 || v.weights[stack] > 0:
		// It has traffic, or is to have some.
	case v.isWayBack(stack):
		_, asStable := v.modes()
		want.Size = desired.Size{Mode: asStable, Replicas: v.status.BaseReplicas}
		want.Reserved = true
	case v.needsNoPods(g, stack):
		want = desired.Retired()
	case keepPrevious != nil && stack == v.previous():
		want.TTL = &keepPrevious.Duration
	}
	return want
}

// isWayBack reports whether a Stack is the one that a promotion has replaced, whose successor is not complete yet.
func (v *view) isWayBack(stack int) bool {
	promoted := v.state == Settling && !v.status.Rollback
	return promoted && !v.shrinksByWeight() && stack == v.previous() && v.live(stack).Size > 0
}

// needsNoPods reports whether a Stack without traffic has failed, would take
// room under maxSurge, would go on working, or has yet to start.
func (v *view) needsNoPods(g *goal, stack int) bool {
	record, name := v.record(stack), v.name(stack)
	if history.Failed(record) || v.set.Spec.Release.MaxSurge != nil || g.surgeTargets != nil || model.RunsWorkers(v.set) {
		return true
	}
	waitsToStart := name == v.o.CurrentStack && (v.status.Pending || v.status.Target != name)
	return waitsToStart && (record == nil || record.Outcome == "")
}
