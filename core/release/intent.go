package release

import (
	"time"

	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router"
	"github.com/stackshift-io/stackshift/core/traffic"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Intent is what the recorded status of a release asks for. Each list has an entry for every Stack.
type Intent struct {
	// Weights is where the traffic is to end up. It is nil if the release has no stable Stack.
	Weights traffic.Weights
	Sizes   []workload.Override
	Idle    []Idle
	Trial   router.Trial

	stable, candidate int
	// arms holds those of the step's experiment, while it lasts.
	arms map[int]traffic.Weight
	// wanted is the sizes that maxSurge is working towards, and nil without it.
	wanted []int32
}

// Idle says what becomes of a Stack that has no traffic.
type Idle struct {
	// Exempt means that it is not idle at all.
	Exempt bool
	// TTL, if set, replaces the scale-down TTL.
	TTL *time.Duration
}

// Intend reads the recorded status, makes its experiments, and reports it in findings. asked is spec.traffic, for when that overrides.
func Intend(scene *Scene, asked traffic.Weights) *Intent {
	set := scene.Container.StackSet
	v := &view{Scene: scene, set: set, status: set.Status.Release}
	if v.status == nil {
		v.status = &v1.ReleaseStatus{}
	}
	intent := v.intend(asked)
	v.createExperiments()
	v.describe(intent)
	return intent
}

// growing reports whether a Stack has to wait for room under maxSurge.
func (in *Intent) growing(stack int) bool {
	return in.wanted != nil && in.Sizes[stack].Replicas < in.wanted[stack]
}

func (v *view) intend(asked traffic.Weights) *Intent {
	n := len(v.Weights)
	in := &Intent{Sizes: make([]workload.Override, n), Idle: make([]Idle, n), stable: v.known(v.status.Stable), candidate: none}
	if v.moving() {
		in.candidate = v.known(v.status.Candidate)
	}
	var st stage
	if in.stable != none {
		in.Weights = make(traffic.Weights, n)
		if in.candidate != none {
			st = stageOf(v.status)
			in.Weights[in.candidate], in.arms = st.weight, v.arms(&st)
		}
		for arm, weight := range in.arms {
			in.Weights[arm] = weight
		}
		in.Weights[in.stable] = traffic.Total - in.Weights.Sum()
	}
	switch {
	case v.status.Overridden && asked.Sum() > 0:
		in.Weights = asked
	case v.status.Overridden:
		in.Weights = v.Weights
	case in.stable != none && in.candidate != none && v.Table.Supports(v.trial(&st)) == nil:
		in.Trial = v.trial(&st)
	}
	if v.active() && in.stable != none {
		v.size(in, &st)
	}
	for i := range n {
		v.idle(in, i)
	}
	return in
}

// modes is how the two sides of an attempt treat their specs and autoscalers.
type modes struct{ candidate, stable workload.Mode }

func (v *view) modes() modes {
	if v.status.Plan.Autoscaling == v1.AutoscalingHold {
		return modes{workload.Hold, workload.Hold}
	}
	return modes{workload.Instead, workload.AtLeast}
}

// size sets the sizes of an attempt that is under way.
func (v *view) size(in *Intent, st *stage) {
	plan, base := v.status.Plan, v.status.BaseReplicas
	own, kept := v.modes().candidate, v.modes().stable
	for i, weight := range in.Weights {
		_, isArm := in.arms[i]
		switch size := need(base, weight); {
		case isArm:
			in.Sizes[i] = workload.Override{Mode: workload.Hold, Replicas: armSize(&v.Container.Stacks[i])}
		case i == in.stable && v.status.Phase == v1.PhaseSettling:
			in.Sizes[i] = workload.Override{Mode: own, Replicas: base, Keep: true}
		case i == in.stable:
			in.Sizes[i] = workload.Override{Mode: kept, Replicas: base}
		case i == in.candidate && v.status.Rollback:
			in.Sizes[i] = workload.Override{Mode: kept, Replicas: base, Keep: true}
		case i == in.candidate:
			if !v.status.Overridden {
				size = 0 // A step may ask for fewer than its weight would take.
			}
			in.Sizes[i] = workload.Override{Mode: own, Replicas: max(st.size, size), Keep: st.last || v.Weights[i] > weight || !v.drained(i)}
		case weight > 0:
			in.Sizes[i] = workload.Override{Mode: kept, Replicas: size, Keep: true}
		case v.Weights[i] > 0:
			// An aborted candidate that still has traffic neither shrinks nor grows to its own size.
			in.Sizes[i] = workload.Override{Mode: own, Replicas: max(min(need(base, v.Weights[i]), v.Live[i].Size), 1), Keep: true}
		}
	}
	if plan.MaxSurge != nil {
		v.ration(in)
	}
}

func armSize(s *model.Stack) int32 { return min(max(ptr.Deref(s.Spec.Replicas, 1), 1), maxReplicas) }

// drained reports whether the routers have had time to see a Stack's present weight.
func (v *view) drained(stack int) bool {
	drain := model.Drain(v.set)
	if v.Table.InTransit() || !v.Passed(v.Table.Shares[stack].ChangedAt.Add(drain)) {
		return false
	}
	return v.status.Plan.MaxSurge == nil || v.status.WeightsHash == v.weightsHash() && v.elapsed(v.status.WeightsSince, drain)
}

func (v *view) weightsHash() string {
	byName := map[string]traffic.Weight{}
	for i, weight := range v.Weights {
		if weight > 0 {
			byName[v.name(i)] = weight
		}
	}
	return model.Hash(byName)
}

// idle decides on a Stack to which the release gives no traffic.
func (v *view) idle(in *Intent, i int) {
	_, isArm := in.arms[i]
	if in.Idle[i].Exempt = i == in.stable || i == in.candidate || isArm; in.Idle[i].Exempt || in.Weights == nil || in.Weights[i] > 0 || v.Weights[i] > 0 {
		return
	}
	plan, record := v.set.Spec.Release, v.record(i)
	unstarted := v.name(i) == v.Container.CurrentStack && (v.status.Pending || v.status.Target != v.name(i))
	switch {
	case v.active() && v.status.Phase == v1.PhaseSettling && in.wanted == nil && !v.status.Rollback && i == v.previous() && v.Live[i].Size > 0:
		// It is the way back until its successor is whole.
		in.Sizes[i], in.Idle[i].Exempt = workload.Override{Mode: v.modes().stable, Replicas: v.status.BaseReplicas}, true
	case Failed(record) || plan.MaxSurge != nil || in.wanted != nil || unstarted && (record == nil || record.Outcome == ""):
		in.Sizes[i], in.Idle[i].TTL = workload.Override{Mode: workload.Retire}, new(time.Duration)
	case plan.KeepPrevious != nil && i == v.previous():
		in.Idle[i].TTL = &plan.KeepPrevious.Duration
	}
}

// Next returns how far towards the weights the traffic can go now. The candidate takes what it is ready
// for, then the stable Stack. So a candidate that is slow to start does not keep an aborted one serving,
// and a stable Stack that is unwell does not keep a fix from shipping. The gate still has the last word.
func (in *Intent) Next(scene *Scene) traffic.Weights {
	status := scene.Container.StackSet.Status.Release
	if in.Weights == nil || status.Plan == nil || status.Overridden && in.wanted == nil {
		return in.Weights
	}
	next, left := make(traffic.Weights, len(in.Weights)), traffic.Total
	take := func(i int, weight traffic.Weight) {
		switch ungated := scene.Table.Shares[i].Ungated; {
		case weight <= ungated:
		case scene.Shortfall(i, in.Sizes[i]) != "":
			weight = min(weight, scene.Weights[i])
		case in.wanted != nil && !scene.Live[i].Podless && (in.growing(i) || i == in.stable):
			weight = min(weight, max(carries(status.BaseReplicas, in.Sizes[i].Replicas), scene.Weights[i]))
		}
		next[i], left = weight, left-weight
	}
	for i, weight := range in.Weights {
		if i != in.stable && weight > 0 {
			take(i, weight)
		}
	}
	take(in.stable, left)
	// What nobody can take stays where it is: with the candidate, and last with Stacks that are to lose all.
	for _, wanted := range [2]bool{true, false} {
		for i, weight := range scene.Weights {
			if (i == in.candidate || in.Weights[i] > 0) == wanted {
				stays := min(max(weight-next[i], 0), left)
				next[i], left = next[i]+stays, left-stays
			}
		}
	}
	if in.wanted != nil {
		in.consolidate(scene, next)
	}
	return next
}
