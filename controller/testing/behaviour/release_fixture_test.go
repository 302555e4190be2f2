package behaviour_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	keyCommand = "stackset-controller.zalando.org/command"
	twoGates   = `steps: [{weight: 25, approve: true}, {weight: 50, approve: true}]`
)

// sizes holds replicas by version.
type sizes map[string]int32

// releasePlan replaces spec.release with the inside of a YAML flow mapping.
func releasePlan(text string) sim.Option {
	return func(set *v1.StackSet) {
		set.Spec.Release = &v1.Release{}
		mustOverlay("{"+text+"}", set.Spec.Release)
	}
}

func withoutRelease(set *v1.StackSet) { set.Spec.Release = nil }

// deployWithPlan returns a cluster in which four pods of v1 are stable.
// The test fails if the controller writes the StackSet's spec.
func deployWithPlan(t *testing.T, plan string, options ...sim.Option) *fixture {
	t.Helper()
	f := deploy(t, append([]sim.Option{sim.Replicas(4), releasePlan(plan)}, options...)...)
	t.Cleanup(func() {
		for _, sent := range f.Sent {
			set, isSet := sent.Live.(*v1.StackSet)
			want, _ := sent.Want.(*v1.StackSet)
			if isSet && set.Spec.Release != nil && !change.Equal(&set.Spec, &want.Spec) {
				t.Error("the StackSet's spec was written under spec.release")
			}
		}
	})
	return f
}

// midRelease returns a cluster in which v2 has a quarter of the traffic, and waits at the first of two approvals.
func midRelease(t *testing.T, options ...sim.Option) *fixture {
	t.Helper()
	f := deployWithPlan(t, twoGates, options...)
	f.change(sim.Version("v2"))
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	return f
}

// afterRelease returns a cluster in which v2 has replaced v1.
func afterRelease(t *testing.T) *fixture {
	t.Helper()
	f := midRelease(t)
	f.command(release.Promote, "v2")
	f.wantStable("v2")
	return f
}

func (f *fixture) command(verb release.Verb, version string) {
	f.t.Helper()
	f.Command(verb, version)
	f.settle()
}

// commandText puts any text into the command annotation of v2.
func (f *fixture) commandText(text string) {
	f.t.Helper()
	edit(f, "app-v2", func(stack *v1.Stack) { metav1.SetMetaDataAnnotation(&stack.ObjectMeta, keyCommand, text) })
}

func (f *fixture) deleteVersion(version string) {
	f.t.Helper()
	f.Delete(model.KindStack, "app-"+version)
	f.settle()
}

func (f *fixture) wantPhase(phase v1.Phase, reason v1.Reason, step int32) {
	f.t.Helper()
	got := f.Release()
	wantEqual(f.t, "phase, reason and step", fmt.Sprint(got.Phase, " ", got.Reason, " ", got.Step),
		fmt.Sprint(phase, " ", reason, " ", step))
}

// wantStable checks that a version serves alone, and that nothing is under way or amiss.
func (f *fixture) wantStable(version string) {
	f.t.Helper()
	f.wantPhase(v1.PhaseStable, "", 0)
	wantEqual(f.t, "stable", f.Release().Stable, "app-"+version)
	f.wantWeights(sim.Split{version: 100})
	f.wantHealthy(f.set())
}

// wantAborted checks that v2 has failed, that v1 serves, and that v2 then loses its pods.
func (f *fixture) wantAborted(reason v1.Reason) {
	f.t.Helper()
	wantEqual(f.t, "phase", f.Release().Phase, v1.PhaseAborted)
	f.wantWeights(sim.Split{"v1": 100})
	f.wantStalled(f.set(), reason, "app-v2", "Retry")
	wantEqual(f.t, "Ready is false", meta.IsStatusConditionFalse(f.set().Status.Conditions, v1.ConditionReady), true)
	f.wait(15 * time.Second)
	f.wantSizes(sizes{"v2": 0})
}

func (f *fixture) wantOutcome(version string, outcome v1.Outcome, reason v1.Reason) {
	f.t.Helper()
	result := f.stack(version).Status.Release
	if result == nil || result.Outcome != outcome || result.Reason != reason ||
		(result.FinishedAt == nil) != (outcome == v1.OutcomeProgressing) {
		f.t.Errorf("%s: want the outcome %s for the reason %q, with its times, got %+v", version, outcome, reason, result)
	}
}

func (f *fixture) wantSizes(want sizes) {
	f.t.Helper()
	for version, size := range want {
		wantEqual(f.t, "replicas of "+version, f.Size("app-"+version), size)
	}
}

func (f *fixture) wantBounds(version string, least, most int32) {
	f.t.Helper()
	hpa := f.hpa(version).Spec
	wantEqual(f.t, "bounds of the HPA of "+version, [2]int32{*hpa.MinReplicas, hpa.MaxReplicas}, [2]int32{least, most})
}

// releaseEvents returns the reasons of the releases' events, without their prefix.
func (f *fixture) releaseEvents() (reasons []string) {
	for _, event := range f.Events {
		if reason, is := strings.CutPrefix(string(event.Reason), "Release"); is {
			reasons = append(reasons, reason)
		}
	}
	return reasons
}
