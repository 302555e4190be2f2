package behaviour_test

import (
	"testing"
	"time"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestANewerVersionStartsFromStable(t *testing.T) {
	f := midRelease(t)
	f.command(release.Approve, "v2")
	f.change(sim.Version("v3"))
	f.wait(15 * time.Second)
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	f.wantWeights(sim.Split{"v1": 75, "v3": 25})
	f.wantSizes(sizes{"v1": 4, "v2": 0, "v3": 1})
	f.wantOutcome("v2", v1.OutcomeAborted, v1.ReasonSuperseded)
}

func TestNamingTheStableVersionAborts(t *testing.T) {
	for name, split := range map[string]sim.Split{"at a step": nil, "under an override": {"v1": 10, "v2": 90}} {
		t.Run(name, func(t *testing.T) {
			f := midRelease(t)
			f.change(sim.Traffic(split))
			f.change(sim.Version("v1"))
			f.wantStable("v1")
			f.wantOutcome("v2", v1.OutcomeAborted, v1.ReasonSuperseded)
			f.change(sim.Version("v2"))
			f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
		})
	}
}

func TestNamingAnEarlierStableVersion(t *testing.T) {
	t.Run("is a rollback while its Stack exists", func(t *testing.T) {
		f := afterRelease(t)
		f.wait(time.Hour)
		f.change(sim.Version("v1"))
		f.wantStable("v1")
		f.wantOutcome("v1", v1.OutcomeStable, v1.ReasonRolledBack)
	})
	t.Run("is a release once its Stack is gone", func(t *testing.T) {
		f := afterRelease(t)
		f.deleteVersion("v1")
		f.change(sim.Version("v1"))
		f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	})
}

func TestADeletedVersionCanBeShippedAgain(t *testing.T) {
	f := midRelease(t)
	f.change(sim.Version("v1"))
	f.deleteVersion("v2")
	f.change(sim.Version("v2"))
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
}

func TestDeletingTheReleasedVersionIsReported(t *testing.T) {
	f := afterRelease(t)
	f.deleteVersion("v2")
	f.wantWeights(sim.Split{"v1": 100})
	f.wantStalled(f.set(), v1.ReasonUnknownStack, "app-v2", "new version")
}

func TestAFixShipsWhileStableIsUnwell(t *testing.T) {
	f := midRelease(t)
	f.ReadyAtMost["app-v1"], f.ReadyAtMost["app-v2"] = 0, 0
	f.command(release.Approve, "v2")
	f.change(sim.Version("v3"), releasePlan(`steps: [{weight: 10}, {weight: 50}]`))
	f.wait(time.Minute)
	f.wantStable("v3")
}

func TestAnOverrideTakesTheWeightsUntilResumed(t *testing.T) {
	f := midRelease(t, sim.Traffic(sim.Split{"v1": 100}))
	f.change(sim.Traffic(sim.Split{"v1": 1, "v2": 3}))
	f.wait(time.Hour)
	f.wantCondition(f.set(), v1.ConditionPaused, v1.ReasonOverridden, "resume")
	f.wantWeights(sim.Split{"v1": 25, "v2": 75})
	f.wantSizes(sizes{"v1": 4, "v2": 3})

	f.command(release.Resume, "v2")
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	f.wantWeights(sim.Split{"v1": 75, "v2": 25})
	f.command(release.Promote, "v2")
	f.wantStable("v2")
	f.wantSpecTraffic(sim.Split{"v1": 1, "v2": 3})
}

func TestAddingAPlanMovesNoTraffic(t *testing.T) {
	t.Run("at rest", func(t *testing.T) {
		f := deploy(t)
		wantEqual(t, "writes", f.sentDuring(func() { f.change(releasePlan(twoGates)) }),
			[]string{"update StackSet app"}) // That is the record, as the checker allows no write to the spec.
		f.wantStable("v1")
	})
	t.Run("during a switch by hand", func(t *testing.T) {
		f := deploySplit(t, sim.Split{"v1": 40, "v2": 60})
		f.change(releasePlan(twoGates))
		f.wantPhase(v1.PhasePaused, v1.ReasonOverridden, 1)
		f.wantWeights(sim.Split{"v1": 40, "v2": 60})
		f.command(release.Resume, "v2")
		f.wantWeights(sim.Split{"v1": 75, "v2": 25})
	})
}

func TestRemovingThePlanFreezesTheWeights(t *testing.T) {
	f := midRelease(t, sim.Traffic(sim.Split{"v1": 100}), sim.Autoscaled(2, 8), sim.Holding)
	f.change(withoutRelease)
	f.wait(time.Hour)
	f.wantWeights(sim.Split{"v1": 75, "v2": 25})
	f.wantSpecTraffic(sim.Split{"v1": 75, "v2": 25})
	f.wantBounds("v1", 2, 8)
	f.wantBounds("v2", 2, 8)
	wantEqual(t, "status.release", f.set().Status.Release, nil)
}

func TestEditingThePlanPausesTheRelease(t *testing.T) {
	for verb, want := range map[release.Verb]sim.Split{
		release.Resume: {"v1": 50, "v2": 50},
		release.Retry:  {"v1": 90, "v2": 10},
	} {
		t.Run(string(verb), func(t *testing.T) {
			f := deployWithPlan(t, `steps: [{weight: 25, wait: 1m}, {weight: 50, approve: true}]`)
			f.change(sim.Version("v2"))
			f.change(releasePlan(`steps: [{weight: 10, approve: true}]`))
			f.wait(time.Hour)
			f.wantCondition(f.set(), v1.ConditionPaused, v1.ReasonPlanChanged, "resume", "retry")
			f.wantWeights(sim.Split{"v1": 75, "v2": 25})
			f.command(verb, "v2")
			f.wantWeights(want)
		})
	}
}

func TestDeletingAStackMidRelease(t *testing.T) {
	t.Run("the candidate", func(t *testing.T) {
		f := midRelease(t)
		f.deleteVersion("v2")
		f.wantAbortedBeyondRetry(v1.ReasonCandidateDeleted, "Set another version")
		f.wantAll(model.KindStack, "app-v1")
	})
	t.Run("the stable one", func(t *testing.T) {
		f := midRelease(t)
		f.deleteVersion("v1")
		f.wantStable("v2")
		f.wantSizes(sizes{"v2": 4})
	})
}

func TestAPlanThatCannotRunIsACondition(t *testing.T) {
	for name, c := range map[string]struct {
		plan    string
		routing sim.Option
		words   string
	}{
		"weight":   {`steps: [{weight: 120}]`, sim.ViaIngress, "spec.release.steps[0].weight"},
		"replicas": {`steps: [{}, {replicas: abc}]`, sim.ViaIngress, "spec.release.steps[1].replicas"},
		"pattern":  {`steps: [{match: [{headers: [{name: a, regex: "("}]}]}]`, sim.ViaIngress, "match[0].headers[0].regex"},
		"mirror in central mode": {
			`steps: [{weight: 5}, {mirror: 10}]`, inCentralMode, "steps[1]: mirror needs traffic segments",
		},
		"mirror past custom routes": {
			`steps: [{mirror: 10}]`,
			spec(`ingress: {metadata: {annotations: {zalando.org/skipper-routes: 'Method("PUT") -> <shunt>'}}}`),
			"skipper-routes",
		},
		"match without a router": {
			`steps: [{match: [{headers: [{name: a, value: b}]}]}]`,
			sim.ViaExternal,
			"need spec.ingress, spec.routegroup, spec.httpRoute",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := deployWithPlan(t, c.plan, c.routing)
			f.change(sim.Version("v2"))
			f.wait(time.Hour)
			f.wantPhase(v1.PhasePending, v1.ReasonReleasePending, 0)
			f.wantStalled(f.set(), v1.ReasonInvalidSpec, c.words)
			f.wantWeights(sim.Split{"v1": 100})
			f.wantSizes(sizes{"v1": 4, "v2": 0})
			f.change(releasePlan(`steps: [{weight: 50}]`))
			f.wantStable("v2")
		})
	}
}

func TestAPlanNeedsRouting(t *testing.T) {
	f := deployWithPlan(t, twoGates, sim.Unrouted)
	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "spec.release", "spec.ingress")
}
