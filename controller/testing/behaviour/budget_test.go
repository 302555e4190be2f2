package behaviour_test

import (
	"testing"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/budget"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// budgeted replaces the template's budget with the inside of a YAML flow mapping.
func budgeted(text string) sim.Option {
	return func(set *v1.StackSet) {
		set.Spec.StackTemplate.Spec.DisruptionBudget = &v1.DisruptionBudget{}
		mustOverlay("{"+text+"}", set.Spec.StackTemplate.Spec.DisruptionBudget)
	}
}

func unbudgeted(set *v1.StackSet) { set.Spec.StackTemplate.Spec.DisruptionBudget = nil }

func (f *fixture) wantBudget(version, bound string) {
	f.t.Helper()
	wantEqual(f.t, "budget of "+version, get[*policyv1.PodDisruptionBudget](f, "app-"+version).Spec,
		fromYAML[policyv1.PodDisruptionBudgetSpec](f.t, `{`+bound+`, unhealthyPodEvictionPolicy: AlwaysAllow,
			selector: {matchLabels: {stackset: app, stack-version: `+version+`}}}`))
}

func TestOnlyAStackThatServesHasABudget(t *testing.T) {
	for name, runAs := range map[string]string{"Deployment": "workload: Deployment", "CloneSet": "workload: CloneSet"} {
		t.Run(name, func(t *testing.T) {
			f := deploy(t, template(runAs), budgeted(`maxUnavailable: 25%`))
			f.wantBudget("v1", `maxUnavailable: 25%`)

			for _, write := range f.sentDuring(func() { f.change(sim.Version("v2")) }) {
				if write == "create PodDisruptionBudget app-v2" {
					t.Error("a Stack without traffic got a budget")
				}
			}
			f.change(sim.Traffic(sim.Split{"v2": 100}))
			f.wantAll(budget.Kind, "app-v1", "app-v2")
			f.wait(15 * time.Second)
			f.wantAll(budget.Kind, "app-v2")
			f.wantSizes(sizes{"v1": 2})
		})
	}
}

func TestAStackWithoutRoutesHasABudgetWhileItHasPods(t *testing.T) {
	f := deploy(t, sim.Unrouted, budgeted(`minAvailable: 1`))
	f.wantBudget("v1", `minAvailable: 1`)
	edit(f, "app-v1", func(stack *v1.Stack) { stack.Spec.Replicas = new(int32(0)) })
	f.wantAll(budget.Kind)
}

func TestAFailedStackLosesItsBudgetAtOnce(t *testing.T) {
	f := midRelease(t, budgeted(`minAvailable: 1`))
	f.wantAll(budget.Kind, "app-v1", "app-v2")
	f.command(release.Abort, "v2")
	f.wantAll(budget.Kind, "app-v1")
	f.wantSizes(sizes{"v2": 1})
}

func TestAnArmHasNoBudget(t *testing.T) {
	f := deployWithPlan(t, `steps: [{experiment: {duration: 1h, arms: [{name: a, from: Stable, weight: 10}]}}]`,
		budgeted(`minAvailable: 1`))
	f.change(sim.Version("v2"))
	wantEqual(t, "Stacks with traffic", len(f.Reported()), 2)
	f.wantAll(budget.Kind, "app-v1")
}

func TestAnEditOfTheBudgetReachesAllThatServe(t *testing.T) {
	for _, onChange := range []string{"Ignore", "NewStack"} {
		t.Run(onChange, func(t *testing.T) {
			f := midRelease(t, spec(`stackTemplate: {onChange: `+onChange+`}`))
			hash := f.stack("v2").Annotations[v1.AnnotationTemplateHash]
			for _, bound := range []string{`minAvailable: 1`, `maxUnavailable: 50%`} {
				f.change(budgeted(bound))
				f.wantBudget("v1", bound)
				f.wantBudget("v2", bound)
			}
			f.change(unbudgeted)
			f.wantAll(budget.Kind)
			f.wantAll(model.KindStack, "app-v1", "app-v2")
			f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
			wantEqual(t, "hash", f.stack("v2").Annotations[v1.AnnotationTemplateHash], hash)
			wantEqual(t, "warnings", f.warnings(), nil)
		})
	}
}

func TestAnEditBesideTheBudgetIsTreatedAsIfAlone(t *testing.T) {
	f := deploy(t)
	f.change(budgeted(`minAvailable: 1`), image("other"))
	f.wantBudget("v1", `minAvailable: 1`)
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonTemplateIgnored, "of spec.stackTemplate.spec.podTemplate has")
}

func TestABadBudgetChangesNothing(t *testing.T) {
	f := deploy(t, budgeted(`minAvailable: 1`))
	for _, version := range []string{"v1", "v2"} {
		wantEqual(t, "writes", f.sentDuring(func() { f.change(sim.Version(version), budgeted(`minAvailable: half`)) }), nil)
		f.wantStalled(f.set(), v1.ReasonInvalidSpec, "spec.stackTemplate.spec.disruptionBudget.minAvailable")
	}
}

func TestABudgetIsRepairedAndRestored(t *testing.T) {
	f := deploy(t, budgeted(`minAvailable: 1`))
	edit(f, "app-v1", func(pdb *policyv1.PodDisruptionBudget) {
		pdb.Spec = policyv1.PodDisruptionBudgetSpec{MaxUnavailable: new(intstr.FromInt32(0))}
	})
	f.wantBudget("v1", `minAvailable: 1`)
	f.Delete(budget.Kind, "app-v1")
	f.settle()
	f.wantBudget("v1", `minAvailable: 1`)

	r := f.restored()
	r.wantOwned()
	r.wantHealthy(r.set())
	r.wantBudget("v1", `minAvailable: 1`)
}

func TestAForeignBudgetKeepsItsName(t *testing.T) {
	f := newFixture(t)
	f.Put(&policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: sim.Namespace, Name: "app-v1"}})
	f.create(budgeted(`minAvailable: 1`))
	f.wantStalled(f.stack("v1"), v1.ReasonNameTaken, "PodDisruptionBudget app-v1")
	f.wantWeights(sim.Split{"v1": 100})
}

func TestOnlyWhoAsksForABudgetHearsThatTheyAreOff(t *testing.T) {
	f := newFixture(t)
	f.Outages = model.Outages{budget.Kind: model.Forbidden}
	f.create()
	f.wantHealthy(f.set())

	f.change(budgeted(`minAvailable: 1`))
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonFeatureOff, "spec.disruptionBudget", "role may not list")
	f.change(sim.Version("v2"), sim.Traffic(sim.Split{"v2": 100}))
	f.wantWeights(sim.Split{"v2": 100})
	f.wantAll(budget.Kind)

	f.Outages = nil
	f.Restart()
	f.settle()
	f.wantAll(budget.Kind, "app-v2")
	f.wantHealthy(f.set())
}

func TestWorkersHaveABudgetWhileTheyHaveAShare(t *testing.T) {
	f := workersInMidRelease(t, budgeted(`maxUnavailable: 1`))
	f.wantAll(budget.Kind, "app-v1", "app-v2")
	f.command(release.Abort, "v2")
	f.wantAll(budget.Kind, "app-v1")
}
