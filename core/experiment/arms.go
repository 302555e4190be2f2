package experiment

import (
	"fmt"
	"slices"

	"github.com/stackshift-io/stackshift/core/desired"
	"github.com/stackshift-io/stackshift/core/gate"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// FindArm returns the position of the lasting Stack that runs one arm of an experiment, or model.NoStack.
func FindArm(c *model.Container, e *model.Experiment, arm *v1.ArmStatus) int {
	if at, exists := c.StackIndex(arm.Stack); exists && c.Stacks[at].IsArm() {
		if s := &c.Stacks[at]; s.ArmOf == e.UID && !s.Leaving() {
			return at
		}
	}
	return model.NoStack
}

func (v *view) find(arm *v1.ArmStatus) int { return FindArm(v.o.Container, v.Experiment, arm) }

// unready says why the arms cannot be judged yet. It is empty if they can.
func (v *view) unready() string {
	if twice := v.claimedTwice(); twice != "" {
		return twice
	}
	routes := v.o.Routes
	for i := range v.status.Arms {
		arm := &v.status.Arms[i]
		at := v.find(arm)
		if at == model.NoStack {
			return "arm " + arm.Name + " has no Stack yet"
		}
		if why := shortfall(v.o, at); why != "" {
			return "arm " + arm.Name + " is not ready: " + why
		}
		if weight := v.role.Weights[arm.Name]; weight > 0 && (routes.Shares[at].Weight != weight || routes.InTransit()) {
			return "the routes do not carry the weight of arm " + arm.Name + " yet"
		}
	}
	return ""
}

// shortfall is the gate's, and also waits for minReadySeconds, so that no arm is measured while it warms up.
func shortfall(o *observed.State, stack int) string {
	if found := gate.CheckAt(o, stack, desired.Size{}, 0); !found.None() {
		return found.Message
	}
	if s := &o.Stacks[stack]; s.Spec.MinReadySeconds > 0 && s.Live.Available < s.Live.UpdatedReady {
		return fmt.Sprintf("its pods have not been ready for %d seconds", s.Spec.MinReadySeconds)
	}
	return ""
}

// claimedTwice reports a Stack that says it is an arm for which the status names another.
func (v *view) claimedTwice() string {
	for _, arm := range v.status.Arms {
		for i := range v.o.Stacks {
			s := &v.o.Stacks[i]
			if s.ArmOf == v.UID && s.Annotations[v1.AnnotationArm] == arm.Name && s.Name != arm.Stack && !s.Leaving() {
				return fmt.Sprintf("Stacks %s and %s both claim to be arm %s: delete %s", arm.Stack, s.Name, arm.Name, s.Name)
			}
		}
	}
	return ""
}

// CopiedByArm reports whether an arm borrows a Stack's configuration, or is about to.
func CopiedByArm(c *model.Container, s *model.Stack) bool {
	copies := func(arm v1.ExperimentArm) bool { return arm.StackName == s.Name }
	return slices.ContainsFunc(c.Experiments, func(e model.Experiment) bool {
		return e.Active() && slices.ContainsFunc(e.Spec.Arms, copies)
	})
}

// WithArms returns what is desired of the Stacks, with the arms of each
// active experiment kept up, and all other arms let go as soon as they have drained.
func WithArms(o *observed.State, stacks []desired.Stack) []desired.Stack {
	if len(o.Experiments) == 0 {
		return stacks
	}
	stacks = slices.Clone(stacks)
	for i := range stacks {
		want, e := &stacks[i], o.ExperimentOf(o.Stacks[i].Stack)
		switch {
		case e == nil:
		case e.Active():
			want.Reserved, want.TTL = true, nil
		default:
			retired := desired.Retired()
			want.Reserved, want.TTL = false, retired.TTL
			if want.Size.Mode == desired.FromSpec {
				want.Size = retired.Size
			}
		}
	}
	return stacks
}

// WithoutArms returns the weights with those of all arms given back. It is for when no release says what they have.
func WithoutArms(o *observed.State, weights traffic.Weights) traffic.Weights {
	if len(o.Experiments) == 0 {
		return weights
	}
	rest := ReturnArmWeights(weights, func(stack int) (lender int, isArm bool) {
		e := o.ExperimentOf(o.Stacks[stack].Stack)
		if e == nil {
			return model.NoStack, false
		}
		return o.FindVersion(e.Spec.Stable), true
	})
	if rest.Sum() == 0 && weights.Sum() > 0 {
		return gate.Fallback(o)
	}
	return rest
}

// ReturnArmWeights gives the weight of each arm back to the stable Stack that lent it or, if that is gone,
// to the Stack that has most. The result is all zero if nothing but such arms has weight.
func ReturnArmWeights(weights traffic.Weights, lenderOf func(stack int) (lender int, isArm bool)) traffic.Weights {
	rest := slices.Clone(weights)
	for i, weight := range weights {
		lender, isArm := lenderOf(i)
		if !isArm {
			continue
		}
		rest[i] = 0
		if lender != model.NoStack {
			rest[lender] += weight
		}
	}
	if rest.Sum() > 0 {
		rest[slices.Index(rest, slices.Max(rest))] += weights.Sum() - rest.Sum()
	}
	return rest
}
