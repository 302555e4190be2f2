package experiment

import (
	"cmp"
	"slices"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/observed"
	"github.com/stackshift-io/stackshift/core/sizing"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// keptExperiments is how many successful experiments a StackSet keeps, and how many others.
const keptExperiments = 5

// Plan plans what an experiment's recorded status asks for, and reports
// that status in findings. It returns the measurements that are wanted.
func Plan(b *change.Builder, o *observed.State, e *model.Experiment, role Role) []model.MeasurementRequest {
	if e.DeletionTimestamp != nil {
		return nil
	}
	v := &view{e, o, role, new(e.Status)}
	twice := v.claimedTwice()
	switch {
	case e.Status.Phase.Final():
	case twice != "":
		b.Stall(e.StackExperiment, v1.ReasonArmClaimedTwice, EventStalled, "%s", twice)
	case e.Status.StartedAt != nil:
		doing := cmp.Or(analysis.Throttling(&e.Status), "it is running")
		b.Wait(e.StackExperiment, v1.ReasonAnalysing, "", "%s", doing)
	case role.Dismissed || e.Spec.Terminate || !e.Status.Accepted:
		v.reportUnaccepted(b)
	default:
		v.createArms(b)
		b.Wait(e.StackExperiment, v1.ReasonArmsNotReady, "", "%s", cmp.Or(v.unready(), "it is about to start"))
	}
	if role.Suspended && e.Active() {
		return nil
	}
	return v.run(b.Scope).Plan(b)
}

func (v *view) reportUnaccepted(b *change.Builder) {
	if _, _, err := v.accept(); err != nil {
		b.Stall(v.StackExperiment, v1.ReasonInvalidSpec, EventStalled, "%v", err)
	} else {
		b.Wait(v.StackExperiment, v1.ReasonArmsNotReady, "", "it has yet to start")
	}
}

func (v *view) createArms(b *change.Builder) {
	for i := range v.status.Arms {
		arm := &v.status.Arms[i]
		if _, exists := v.o.StackIndex(arm.Stack); exists {
			continue
		}
		s, err := v.render(arm)
		if err != nil {
			b.Stall(v.StackExperiment, v1.ReasonInvalidSpec, EventStalled, "spec.%v", err)
			continue
		}
		write := change.Write{Verb: change.Create, Want: s.Stack, Subject: v.StackExperiment, Topic: change.TopicArm}
		b.Add(write, change.Task{})
	}
}

// PlanArmRemoval deletes the arms of the experiments that have ended.
// One that requests may have reached first drains and loses its pods, as any Stack does.
func PlanArmRemoval(b *change.Builder, o *observed.State, sizes sizing.Sizes) {
	for i := range o.Stacks {
		s := &o.Stacks[i]
		e := o.ExperimentOf(s.Stack)
		if e == nil || !e.Status.Phase.Final() || e.DeletionTimestamp != nil || o.Routes.Shares[i].Serving {
			continue
		}
		// A router that works on pods reaches an arm without any block.
		neverRouted := !o.Routed || !model.Routed(&s.Spec.Routing) && !o.Routes.Backends[i].Portless
		if neverRouted || sizes.Stacks[i].Needs.ScaledDown && s.Live.Stopped() {
			b.Remove(s.Stack.Stack, e.StackExperiment, change.TopicArm, change.Task{})
		}
	}
}

// PlanPruning deletes a StackSet's older experiments, and those
// of Stacks that are gone. One that has arms left, or that is spared, stays.
func PlanPruning(b *change.Builder, spared func(*model.Experiment) bool) {
	c := b.Container
	isArm := func(obj model.Object) bool { return model.KindOf(obj) == model.KindStack }
	countBySuccess := map[bool]int{}
	for _, e := range endedNewestFirst(c) {
		successful := e.Status.Phase == v1.VerdictSuccessful
		_, candidateExists := c.StackIndex(e.Spec.Candidate)
		if candidateExists {
			countBySuccess[successful]++
		}
		outdated := !candidateExists || countBySuccess[successful] > keptExperiments
		if outdated && !slices.ContainsFunc(e.Owned, isArm) && !spared(e) {
			b.Remove(e.StackExperiment, c.StackSet, change.TopicExperiment, change.Task{})
		}
	}
}

func endedNewestFirst(c *model.Container) []*model.Experiment {
	var ended []*model.Experiment
	for i := range c.Experiments {
		if e := &c.Experiments[i]; e.Status.Phase.Final() && e.DeletionTimestamp == nil {
			ended = append(ended, e)
		}
	}
	// Times are in seconds, so the names settle ties: a longer one has a larger attempt or step in it.
	slices.SortFunc(ended, func(a, b *model.Experiment) int {
		return cmp.Or(
			b.CreationTimestamp.Compare(a.CreationTimestamp.Time),
			cmp.Compare(len(b.Name), len(a.Name)),
			cmp.Compare(b.Name, a.Name),
		)
	})
	return ended
}
