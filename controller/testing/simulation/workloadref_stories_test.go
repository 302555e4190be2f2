package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// team is a kind of workload, and how the StackSet that refers to it is routed.
type team struct {
	kind   v1.Workload
	routed bool
}

func teams() map[string]team {
	return map[string]team{
		"Deployment": {v1.WorkloadDeployment, true}, "Deployment alone": {v1.WorkloadDeployment, false},
		"CloneSet": {v1.WorkloadCloneSet, true}, "CloneSet alone": {v1.WorkloadCloneSet, false},
	}
}

func (tm team) install(more ...model.Object) Act {
	return do(func(s *Simulation) { s.Install(append(more, NewWorkload(tm.kind, 4), NewService())...) })
}

func (tm team) stackSet(options ...Option) *v1.StackSet {
	set := NewApp(append(options, Referring(tm.kind))...)
	if !tm.routed {
		Unrouted(set)
	}
	return set
}

func (tm team) optIn(options ...Option) Act {
	return do(func(s *Simulation) { s.Put(tm.stackSet(options...)) }).leaving(Tally{"v1": 4}).in(v1.PhaseStable)
}

// batch is a step that waits for an approval. Only a router can give it a weight of its own.
func (tm team) batch(replicas string, weight float64) v1.Step {
	step := v1.Step{Replicas: Count(replicas), Approve: true}
	if tm.routed {
		step.Weight = Percent(weight)
	}
	return step
}

func ship(tag string) Act { return do(func(s *Simulation) { s.Ship(tag) }) }

func order(verb release.Verb, tag string) Act {
	return do(func(s *Simulation) { s.Command(verb, s.Revision(tag)) })
}

// briefly ends an act before any drain does, so that the next one meets the pods of the revision that was left.
func (a Act) briefly(want Tally) Act {
	return a.checking(func(s *Simulation) error {
		if got := s.Pods(); !maps.Equal(got, want) {
			return fmt.Errorf("the pods are %v, want %v", got, want)
		}
		return nil
	})
}

// leaving wants some pods once all drains have ended.
func (a Act) leaving(want Tally) Act { return a.then(max(a.Then, time.Minute)).briefly(want) }

// returned wants the team's objects to be as it has written them.
func (a Act) returned() Act { return a.checking(func(s *Simulation) error { return s.Unreturned() }) }

// held wants the workload to be held still, and all else to be given back.
func (a Act) held() Act {
	return a.checking(func(s *Simulation) error {
		for _, obj := range s.All() {
			if (model.Borrower(obj) != "") != (obj == s.Workload()) {
				return fmt.Errorf("%s is borrowed by %q", model.KeyOf(obj), model.Borrower(obj))
			}
		}
		if !isHeld(s.Workload()) || s.Size(Shop) != s.audit.replicas {
			return fmt.Errorf("the workload is not held at its own size: %s", asWritten(s.Workload()))
		}
		return nil
	})
}

func (tm team) stories() map[string]story {
	plan := Releasing(tm.batch("1", 0), tm.batch("50%", 0), tm.batch("100%", 20))
	oneBatch := Releasing(tm.batch("50%", 25))
	longDrain := func(set *v1.StackSet) { set.Spec.StackLifecycle.DrainSeconds = new(int32(600)) }
	atRest := func(options ...Option) Scenario { return Scenario{tm.install(), tm.optIn(options...)} }
	canary := ship("v2").leaving(Tally{"v1": 4, "v2": 2}).in(v1.PhasePaused)
	halfway := func(options ...Option) Scenario {
		return append(atRest(append([]Option{oneBatch}, options...)...), canary)
	}
	promote := order(release.Approve, "v2").leaving(Tally{"v2": 4}).in(v1.PhaseStable)
	bothRun := order(release.Approve, "v2").briefly(Tally{"v1": 4, "v2": 4})
	abort := order(release.Abort, "v2").leaving(Tally{"v1": 4}).in(v1.PhaseAborted)
	revert := ship("v1").leaving(Tally{"v1": 4})
	optOut := do(func(s *Simulation) { s.ReleaseBy("") })
	deleteUnseen := do(func(s *Simulation) {
		s.Delete(model.KindStackSet, App)
		s.Down(10)
	})
	autoscaled := Scenario{tm.install(NewHPA(tm.kind, 2, 6)), tm.optIn(oneBatch, Holding)}
	load := func(size int32) Act { return do(func(s *Simulation) { s.Load[Shop] = size }) }
	scale := func(size int32) Act { return do(func(s *Simulation) { s.Scale(size) }) }

	// Kruise makes pods of only two revisions, so a CloneSet that gets a third before v1 has gone falls back on that.
	afterV2 := Tally{"v2": 4, "v3": 2}
	if tm.kind == v1.WorkloadCloneSet {
		afterV2 = Tally{"v1": 4, "v3": 2}
	}
	all := map[string]story{
		"opting in and out": {Scenario{tm.install()}, Scenario{
			tm.optIn(plan).held(), scale(6).leaving(Tally{"v1": 6}), optOut.leaving(Tally{"v1": 6}).returned(),
		}},
		"batches and a promotion": {atRest(plan), Scenario{
			ship("v2").leaving(Tally{"v1": 4, "v2": 1}),
			order(release.Approve, "v2").leaving(Tally{"v1": 4, "v2": 2}),
			order(release.Approve, "v2").leaving(Tally{"v1": 4, "v2": 4}),
			promote.held(), optOut.leaving(Tally{"v2": 4}).returned(),
		}},
		"a watch": {halfway(watching), Scenario{
			bothRun.in(v1.PhaseWatching), idle().then(time.Hour).leaving(Tally{"v2": 4}).in(v1.PhaseStable).held(),
		}},
		"an abort and a retry": {halfway(), Scenario{
			abort.held(), order(release.Retry, "v2").leaving(Tally{"v1": 4, "v2": 2}), promote,
		}},
		"a third template at a step": {halfway(), Scenario{
			ship("v3").leaving(Tally{"v1": 4, "v3": 2}), order(release.Approve, "v3").leaving(Tally{"v3": 4}).held(),
		}},
		"a third template after an abort": {append(halfway(), abort), Scenario{ship("v3").leaving(Tally{"v1": 4, "v3": 2})}},
		"a third template in an abort": {append(halfway(longDrain), order(release.Abort, "v2")), Scenario{
			ship("v3").then(time.Hour).leaving(Tally{"v1": 4, "v3": 2}),
		}},
		"a third template in a watch": {append(halfway(watching), bothRun), Scenario{
			ship("v3").then(time.Hour).leaving(afterV2), order(release.Promote, "v3").then(time.Hour).leaving(Tally{"v3": 4}),
		}},
		"a third template in the last drain": {append(halfway(longDrain), bothRun), Scenario{
			ship("v3").then(time.Hour).leaving(afterV2),
		}},
		"a third template after a promotion": {append(halfway(), promote), Scenario{
			ship("v3").leaving(Tally{"v2": 4, "v3": 2}),
		}},
		"a revert at a step":         {halfway(), Scenario{revert.in(v1.PhaseStable).held()}},
		"a revert after a promotion": {append(halfway(), promote), Scenario{revert.in(v1.PhaseStable).held()}},
		"a rollback in the last drain": {append(halfway(longDrain), bothRun), Scenario{
			order(release.Rollback, "v1").then(time.Hour).leaving(Tally{"v1": 4}).in(v1.PhaseRolledBack).held(),
			revert, optOut.leaving(Tally{"v1": 4}).returned(),
		}},
		"scaling at a step": {halfway(), Scenario{
			scale(8).leaving(Tally{"v1": 8, "v2": 4}), order(release.Promote, "v2").leaving(Tally{"v2": 8}).held(),
		}},
		"an autoscaler is held": {autoscaled, Scenario{
			canary, load(5).leaving(Tally{"v1": 4, "v2": 2}),
			order(release.Approve, "v2").leaving(Tally{"v2": 5}).held(), optOut.leaving(Tally{"v2": 5}).returned(),
		}},
		"the label goes at a step": {append(slices.Clip(autoscaled), canary), Scenario{
			optOut.leaving(Tally{"v1": 4}).held(), revert.returned(),
		}},
		"an unseen deletion at rest": {atRest(plan), Scenario{deleteUnseen.leaving(Tally{"v1": 4}).returned()}},
		"an unseen deletion at a step": {append(slices.Clip(autoscaled), canary), Scenario{
			deleteUnseen.leaving(Tally{"v1": 4}).held(), revert.returned(),
		}},
	}
	if tm.kind == v1.WorkloadDeployment {
		all["a rollback after a promotion"] = story{append(halfway(), promote), Scenario{
			order(release.Rollback, "v1").leaving(Tally{"v1": 4}).in(v1.PhaseRolledBack).held(),
			revert, optOut.leaving(Tally{"v1": 4}).returned(),
		}}
	}
	return all
}

// TestAnyWriteToATeamsWorkloadMayGoWrong plays each story for every team.
// In a sampled run it has faults for only one of them, and the next seed takes the next.
func TestAnyWriteToATeamsWorkloadMayGoWrong(t *testing.T) {
	all := teams()
	for turn, teamName := range slices.Sorted(maps.Keys(all)) {
		stories := all[teamName].stories()
		for i, name := range slices.Sorted(maps.Keys(stories)) {
			faulty := *runs > defaultRuns || (*seed+uint64(i))%uint64(len(all)) == uint64(turn)
			testStory(t, teamName+"/"+name, stories[name], faulty)
		}
	}
}

// TestTheAuditNoticesSpoiledWrites has the admission hook spoil the daemon's writes, as a faulty daemon would.
func TestTheAuditNoticesSpoiledWrites(t *testing.T) {
	whileBorrowed := func(spoil func(*cloneset.CloneSet)) func(model.Object) error {
		return spoiling(func(c *cloneset.CloneSet) {
			if strategyOf(c).Paused {
				spoil(c)
			}
		})
	}
	deselect := spoiling(func(service *corev1.Service) { service.Spec.Selector["app"] = "other" })
	for want, admit := range map[string]func(model.Object) error{
		"where its step allows": whileBorrowed(func(c *cloneset.CloneSet) { c.Spec.Replicas = new(int32(8)) }),
		"has lost a pod":        whileBorrowed(func(c *cloneset.CloneSet) { c.Spec.Replicas = new(int32(3)) }),
		"no ready endpoint":     deselect,
	} {
		t.Run(want, func(t *testing.T) {
			tm, s := teams()["CloneSet"], New(Config{Options: DefaultOptions()})
			if err := s.Play(Scenario{tm.install(), tm.optIn(Releasing(tm.batch("1", 0)))}); err != nil {
				t.Fatal(err)
			}
			s.Admit = admit
			s.Ship("v2")
			for range 10 {
				s.Step()
			}
			if s.broken == nil || !strings.Contains(s.broken.Error(), want) {
				t.Errorf("the audit says %v", s.broken)
			}
		})
	}
}
