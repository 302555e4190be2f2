package behaviour_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAServiceThatCannotBeHadHoldsUpNoAbort(t *testing.T) {
	for name, option := range map[string]sim.Option{
		"workers": sim.AsWorkers, "an external ingress": sim.ViaExternal, "segments": sim.ViaIngress,
	} {
		t.Run(name, func(t *testing.T) {
			f := midRelease(t, option)
			f.Put(usersService(nil))
			f.change(spec(`service: {split: Replicas}`))
			f.wantStalled(f.set(), v1.ReasonNameTaken)
			f.command(release.Abort, "v2")
			f.wantSizesSoon(sizes{"v1": 4, "v2": 0})
			f.wantWeights(sim.Split{"v1": 100})
		})
	}
}

func TestAServiceThatCannotBeHadHoldsUpNoMatch(t *testing.T) {
	for name, earlier := range map[string]string{"a first name": `{}`, "a new name": `service: {name: earlier}`} {
		t.Run(name, func(t *testing.T) {
			f := deployWithPlan(t, `steps: [{approve: true, match: [{headers: [{name: a, value: b}]}]}]`, spec(earlier))
			f.Put(usersService(nil))
			f.change(sim.WithService, sim.Version("v2"))
			f.wait(time.Minute)
			f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
		})
	}
}

func TestTheStackThatGetsAllCallersInMidReleaseHasItsWholeSize(t *testing.T) {
	const steps = `steps: [{weight: 50, approve: true}, {weight: 75, approve: true}]`
	for name, option := range map[string]sim.Option{"workers": sim.AsWorkers, "maxSurge": spec(`release: {maxSurge: 1}`)} {
		t.Run(name, func(t *testing.T) {
			f := deployWithPlan(t, steps, option)
			f.change(sim.Version("v2"))
			f.wait(time.Minute)
			f.Put(usersService(map[string]string{v1.AnnotationAdoptBy: sim.App}))
			f.ReadyAtMost["app-v1"] = 3
			f.change(sim.WithService)
			f.wantSelected("")
			f.heal("v1")
			f.wantSelected("v1")
			f.command(release.Approve, "v2")
			f.wantSizesSoon(sizes{"v1": 4, "v2": 3})
			f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonConfigurationIgnored, "app-v1", "spec.service.split")

			f.ReadyAtMost["app-v2"] = 3
			f.command(release.Approve, "v2")
			f.wantSizesSoon(sizes{"v1": 4, "v2": 4})
			f.heal("v2")
			f.wantSizesSoon(sizes{"v1": 0, "v2": 4})
			f.wantSelected("v2")
			f.wantStable("v2")
		})
	}
}

func TestWorkersKeepTheirCallersPodsWhenTheSplitOfTheServiceGoes(t *testing.T) {
	f := midRelease(t, sim.AsWorkers, spec(`service: {split: Replicas}`))
	f.wantSizesSoon(sizes{"v1": 3, "v2": 1})
	f.Always = func(c *sim.Cluster) error {
		if behind := c.Behind(sim.App); behind["v1"]+behind["v2"] < 4 {
			return fmt.Errorf("the Service has the pods %v, want four", behind)
		}
		return nil
	}
	f.change(func(set *v1.StackSet) { set.Spec.Service.Split = "" })
	f.wantBehind(podCounts{"v1": 4})
}

func TestPodsThatStandByStepInForThoseThatFail(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 10, "v2": 90}, sim.ViaPodCounts, sim.Replicas(10))
	f.wantBehind(podCounts{"v1": 1, "v2": 9})
	f.ReadyAtMost["app-v2"] = 1
	f.wantBehind(podCounts{"v1": 9, "v2": 1})
}

func TestANamedTargetPortChangesWithTheSelector(t *testing.T) {
	f := deploy(t, sim.ViaService, template(`service: {ports: [{port: 80, targetPort: http}]}`))
	f.Always = func(c *sim.Cluster) error {
		live := sim.Get[*corev1.Service](c, sim.App).Spec
		if target := live.Ports[0].TargetPort; live.Selector[v1.LabelStackVersion] == "v2" && target.IntVal != 9090 {
			return fmt.Errorf("the Service leads to port %s of v2", &target)
		}
		return nil
	}
	f.change(sim.Version("v2"), sim.Traffic(sim.Split{"v2": 100}),
		template(`service: {ports: [{port: 80, targetPort: 9090}]}`))
	f.wantSelected("v2")
}

// The base role may list pods, so it is the write that shows the role to be missing.
func TestASplitThatMayNotLabelPodsNamesItsRole(t *testing.T) {
	f := deployWithPlan(t, twoGates, sim.ViaPodCounts)
	f.Admit = func(obj model.Object) error {
		if obj.GetLabels()[v1.LabelBehindService] != "" {
			return apierrors.NewForbidden(corev1.Resource("pods"), obj.GetName(), errors.New("no right"))
		}
		return nil
	}
	f.Change(sim.Version("v2"))
	f.struggle()
	f.struggle()
	f.wantStalled(f.set(), v1.ReasonWriteRefused, "service-split")
	f.wantSelected("v1")
	f.relent()
	f.wantBehind(podCounts{"v1": 3, "v2": 1})
}
