package behaviour_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/analysis/job"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	twoArms = `experiment: {duration: 5m, analysis: [{template: always}], ` +
		`arms: [{name: old, from: Stable, weight: 10}, {name: new, from: Candidate, weight: 5}]}`
	// oldArm and newArm are their Stacks, less the StackSet's name.
	oldArm, newArm = "v2-1-1-old", "v2-1-1-new"
)

func TestArmsTakeTheirWeightFromTheStableStack(t *testing.T) {
	for name, options := range map[string][]sim.Option{
		"Ingress": nil, "RouteGroup": {sim.ViaRouteGroup}, "external": {sim.ViaExternal}, "CloneSet": {sim.OnCloneSet},
		"HTTPRoute": {sim.ViaGateway}, "Ingress and HTTPRoute": {sim.AlsoViaGateway},
		"central Ingress": {inCentralMode}, "central RouteGroup": {inCentralMode, sim.ViaRouteGroup},
		"maxSurge": {sim.MaxSurge("3")}, "a limit of one": {sim.Lifecycle(0, 1), sim.Autoscaled(4, 8), prescaled},
	} {
		t.Run(name, func(t *testing.T) {
			f := releaseWith(t, `steps: [{weight: 20, approve: true, `+twoArms+`}]`, options...)
			f.wait(time.Minute)
			f.wantRunning(stepRun)
			f.wantWeights(sim.Split{"v1": 65, "v2": 20, oldArm: 10, newArm: 5})
			f.wantSizes(sizes{oldArm: 1, newArm: 1})
			f.wait(5 * time.Minute)
			f.wantVerdict(stepRun, v1.VerdictSuccessful, v1.ReasonCompleted)
			f.wantWeights(sim.Split{"v1": 80, "v2": 20})
			f.wantAll(model.KindStack, "app-v1", "app-v2")
			f.command(release.Approve, "v2")
			f.wait(time.Minute)
			f.wantStable("v2")
		})
	}
}

func TestArmsComeFromTheirSources(t *testing.T) {
	f := deployWithPlan(t, `steps: [{experiment: {duration: 1m, arms: [
		{name: old, from: Stable}, {name: new, from: Candidate}, {name: named, stackName: app-v1},
		{name: own, weight: 1, `+ownPods+`}]}}]`).withTemplates()
	f.change(sim.Version("v2"), template(`{podTemplate: {spec: {containers: [{name: app, image: next}]}}}`))
	for arm, image := range map[string]string{"old": "app", "new": "next", "named": "app", "own": "own"} {
		wantEqual(t, "the image of "+arm, f.stack("v2-1-1-" + arm).Spec.PodTemplate.Spec.Containers[0].Image, image)
	}
	f.wantWeights(sim.Split{"v1": 99, "v2-1-1-own": 1})
	f.wait(2 * time.Minute)
	f.wantStable("v2")
}

func TestAnArmThatIsNeverReadyGetsNoTrafficAndAborts(t *testing.T) {
	f := deployWithPlan(t, `steps: [{deadline: 3m, `+twoArms+`}]`).withTemplates()
	f.ReadyAtMost["app-"+newArm] = 0
	f.change(sim.Version("v2"))
	f.wait(170 * time.Second)
	wantEqual(t, "the unready arm's weight", f.Reported()[newArm], 0)
	f.wait(time.Minute)
	f.wantVerdict(stepRun, v1.VerdictFailed, v1.ReasonDeadlineExceeded, "arm new is not ready")
	f.wantAborted(v1.ReasonDeadlineExceeded)
	f.wantAll(model.KindStack, "app-v1", "app-v2")
}

func TestArmsGiveTheirTrafficBackAndGo(t *testing.T) {
	for name, c := range map[string]struct {
		deed func(*fixture)
		want sim.Split
	}{
		"a failure":  {func(f *fixture) { f.measure(badRate) }, sim.Split{"v1": 100}},
		"no verdict": {func(f *fixture) { f.measure(unclearRate) }, sim.Split{"v1": 50, "v2": 50}},
		"a lost arm": {func(f *fixture) { f.Delete(model.KindStack, "app-"+oldArm) }, sim.Split{"v1": 50, "v2": 50}},
		"a lost run": {func(f *fixture) { f.Delete(model.KindExperiment, stepRun) }, sim.Split{"v1": 50, "v2": 50}},
		"promotion":  {func(f *fixture) { f.Command(release.Promote, "v2") }, sim.Split{"v2": 100}},
		"an override": {
			func(f *fixture) { f.Change(sim.Traffic(sim.Split{"v1": 90, "v2": 10})) }, sim.Split{"v1": 90, "v2": 10},
		},
		"plan removed": {func(f *fixture) { f.Change(withoutRelease) }, sim.Split{"v1": 50, "v2": 50}},
		"stable lost":  {func(f *fixture) { f.Delete(model.KindStack, "app-v1") }, sim.Split{"v2": 100}},
	} {
		t.Run(name, func(t *testing.T) {
			f := releaseWith(t, `steps: [{weight: 50, `+twoArms+`}]`)
			f.wantRunning(stepRun)
			c.deed(f)
			f.wait(2 * time.Minute)
			f.wantWeights(c.want)
			f.wantExists(model.KindStack, "app-"+oldArm, false)
			f.wantExists(model.KindStack, "app-"+newArm, false)
		})
	}
}

func TestArmsCountTowardsMaxSurge(t *testing.T) {
	f := deployWithPlan(t, `maxSurge: 1, steps: [{`+twoArms+`}]`).withTemplates()
	f.Always = func(c *sim.Cluster) error {
		if c.Size("app-v1")+c.Size("app-v2")+c.Size("app-"+oldArm)+c.Size("app-"+newArm) > 5 {
			return errors.New("there are more pods than the base and the surge")
		}
		return nil
	}
	f.change(sim.Version("v2"))
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonSizeLimited, "no room for all of arm")
	f.wait(11 * time.Minute)
	f.wantAborted(v1.ReasonDeadlineExceeded)
}

func TestTheLongestNamesFit(t *testing.T) {
	arm := strings.Repeat("a", 30)
	f := deployWithPlan(
		t,
		`steps: [{experiment: {analysis: [{template: smoke}], arms: [{name: `+arm+`, from: Candidate, weight: 5}]}}]`,
	).withTemplates()
	f.JobsEnd = ""
	f.change(sim.Version(strings.Repeat("v", 43)))
	wantEqual(t, "the number of Jobs", len(f.names(job.Kind)), 1)
	for _, obj := range f.All() {
		if len(obj.GetName()) > 63 {
			t.Errorf("the name %s is too long", obj.GetName())
		}
	}
	f.command(release.Abort, "v1")
}
