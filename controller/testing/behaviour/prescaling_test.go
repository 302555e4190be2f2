package behaviour_test

import (
	"testing"
	"time"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func (f *fixture) wantV2Prescaled(replicas int32, weight v1.Weight) {
	f.t.Helper()
	got := f.stack("v2").Status.Prescaling
	wantEqual(f.t, "whether lastTrafficIncrease is set", got.LastTrafficIncrease != nil, replicas > 0)
	got.LastTrafficIncrease = nil
	wantEqual(f.t, "prescalingStatus", got,
		v1.PrescalingStatus{Active: replicas > 0, Replicas: replicas, DesiredTrafficWeight: weight})
}

// deployForPrescaling has ten pods of v1 serve, beside one idle pod of v2.
func deployForPrescaling(t *testing.T, options ...sim.Option) *fixture {
	t.Helper()
	f := deploy(t, prescaled, sim.Replicas(10), sim.Autoscaled(1, 20))
	f.change(append(options, sim.Version("v2"), sim.Replicas(1))...)
	return f
}

func TestPrescalingSizesEachStep(t *testing.T) {
	f := deployForPrescaling(t)
	for _, step := range []struct {
		weight   v1.Weight
		replicas int32
	}{{30, 3}, {60, 8}} {
		split := sim.Split{"v1": 100 - step.weight, "v2": step.weight}
		f.change(sim.Traffic(split))
		f.wantV2Prescaled(step.replicas, step.weight)
		wantEqual(t, "minReplicas", *f.hpa("v2").Spec.MinReplicas, step.replicas)
		wantEqual(t, "replicas", f.replicas("v2"), step.replicas)
		f.wantWeights(split)
	}
}

func TestPrescalingWaitsForEveryPod(t *testing.T) {
	f := deployForPrescaling(t, spec(`minReadyPercent: 50`))
	f.ReadyAtMost["app-v2"] = 2
	f.change(sim.Traffic(sim.Split{"v1": 70, "v2": 30}))
	// Longer than the reset delay, which does not run while the Stack waits.
	f.wait(time.Hour)
	f.wantWeights(sim.Split{"v1": 100})
	f.wantV2Prescaled(3, 30)

	f.ReadyAtMost["app-v2"] = 3
	f.settle()
	f.wantWeights(sim.Split{"v1": 70, "v2": 30})
}

func TestPrescalingRestsWhileASwitchAwaitsTheOtherKindOfRoute(t *testing.T) {
	f := deploy(t, prescaled, spec(`stackLifecycle: {drainSeconds: 3600}`))
	f.change(sim.Version("v2"), sim.ViaRouteGroup)
	f.Change(sim.Traffic(sim.Split{"v2": 100}))
	for range 20 {
		f.Step()
	}
	wantEqual(t, "the weight of v1", f.Reported()["v1"], 100)
	wantEqual(t, "whether v2 has a floor", f.stack("v2").Status.Prescaling.Active, true)
	first, second := f.Step(), f.Step()
	wantEqual(t, "whether both of two passes are busy", first && second, false)
}

func TestPrescalingIsCappedAtTheMaximum(t *testing.T) {
	f := deployForPrescaling(t, sim.Autoscaled(1, 4))
	f.ReadyAtMost["app-v2"] = 3
	f.change(sim.Traffic(sim.Split{"v2": 100}))
	f.wantV2Prescaled(4, 100)
	f.wantCondition(f.stack("v2"), v1.ConditionWarning, v1.ReasonSizeLimited, "maxReplicas")

	clear(f.ReadyAtMost)
	f.settle()
	f.wantWeights(sim.Split{"v2": 100})
	f.wantWarning("app-v2", "FailedManageHPA", "maxReplicas")
}

func TestPrescalingEndsAfterTheResetDelay(t *testing.T) {
	for annotation, delay := range map[string]time.Duration{
		"":     10 * time.Minute,
		"soon": 10 * time.Minute,
		"90s":  90 * time.Second,
	} {
		t.Run(annotation, func(t *testing.T) {
			// The annotation counts by its presence.
			f := deployForPrescaling(t, sim.Annotated(keyPrescale, "false"))
			if annotation != "" {
				f.Change(sim.Annotated(keyResetDelay, annotation))
			}
			f.change(sim.Traffic(sim.Split{"v1": 70, "v2": 30}))
			f.wait(delay - 10*time.Second)
			f.wantV2Prescaled(3, 30)
			f.wait(10 * time.Second)
			f.wantV2Prescaled(0, 0)
			wantEqual(t, "minReplicas", *f.hpa("v2").Spec.MinReplicas, 1)
		})
	}
}

func TestPrescalingIsClearedWithItsAnnotation(t *testing.T) {
	f := deployForPrescaling(t)
	f.change(sim.Traffic(sim.Split{"v1": 70, "v2": 30}))
	f.wantV2Prescaled(3, 30)
	f.change(unannotated(keyPrescale))
	f.wantV2Prescaled(0, 0)
	wantEqual(t, "minReplicas", *f.hpa("v2").Spec.MinReplicas, 1)
}

func TestPrescalingNeverScalesDown(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 100, "v2": 0}, prescaled, sim.Replicas(10))
	writes := f.sentDuring(func() { f.change(sim.Traffic(sim.Split{"v1": 90, "v2": 10})) })
	wantEqual(t, "writes", writes, segmentWrites("v2", "v1"))
	wantEqual(t, "replicas", f.replicas("v2"), 10)
	f.wantWeights(sim.Split{"v1": 90, "v2": 10})
}

func TestPrescalingWithoutAnAutoscalerScalesTheDeployment(t *testing.T) {
	f := deploy(t, prescaled, sim.Replicas(10))
	f.change(sim.Version("v2"), sim.Replicas(1), sim.Traffic(sim.Split{"v1": 70, "v2": 30}))
	wantEqual(t, "replicas", f.replicas("v2"), 3)
	f.wait(time.Hour)
	wantEqual(t, "replicas after the reset", f.replicas("v2"), 1)
}

func TestPrescalingDoesNotWaitForAForwardingStack(t *testing.T) {
	f := deployForPrescaling(t, forwarding)
	f.Change(sim.Traffic(sim.Split{"v2": 100}))
	f.Step()
	f.wantWeights(sim.Split{"v2": 100})
	f.wantAll(deployment.KindDeployment, "app-v1")
}
