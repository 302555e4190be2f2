package behaviour_test

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	"github.com/stackshift-io/stackshift/core/workload/groups"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	keyRestartedAt = "stackset-controller.zalando.org/restarted-at"
	firstRestart   = "2026-01-02T15:04:05.000Z"
	secondRestart  = "2026-01-02T15:04:06.000Z"
)

func (f *fixture) askRestart(version, at string) {
	f.t.Helper()
	edit(f, "app-"+version, func(stack *v1.Stack) { metav1.SetMetaDataAnnotation(&stack.ObjectMeta, keyRestartedAt, at) })
}

func withoutRestart(stack *v1.Stack) { delete(stack.Annotations, keyRestartedAt) }

func TestARestartIsOneWriteThatNothingUndoes(t *testing.T) {
	for _, onChange := range []string{"Ignore", "Update", "NewStack"} {
		t.Run(onChange, func(t *testing.T) {
			f := deploy(t, spec(`stackTemplate: {onChange: `+onChange+`}`))
			stamp := func() string { return get[*appsv1.Deployment](f, "app-v1").Spec.Template.Annotations[keyRestartedAt] }
			for _, at := range []string{firstRestart, secondRestart} {
				wantEqual(t, "writes", f.sentDuring(func() { f.askRestart("v1", at) }), []string{"update Deployment app-v1"})
				wantEqual(t, "the pods' annotation", stamp(), at)
				f.wantCondition(f.stack("v1"), v1.ConditionRestarted, v1.ReasonRestartAsked, at)
			}
			f.wantHealthy(f.set())
			wantEqual(t, "warnings", f.warnings(), nil)

			f.change(sim.Replicas(3))
			wantEqual(t, "after an edit of the template", stamp(), secondRestart)
			edit(f, "app-v1", withoutRestart)
			edit(f, "app-v1", func(stack *v1.Stack) { stack.Spec.Replicas = new(int32(4)) })
			wantEqual(t, "after an edit of the Stack", stamp(), secondRestart)
			f.wantAll(model.KindStack, "app-v1")
		})
	}
}

func TestARestartChangesTheSpecOfACloneSetsPods(t *testing.T) {
	f := deploy(t, template(`{workload: CloneSet, cloneSet: {updateStrategy: {type: InPlaceIfPossible}}}`))
	f.askRestart("v1", firstRestart)
	f.askRestart("v1", secondRestart)
	edit(f, "app-v1", func(stack *v1.Stack) { stack.Spec.Replicas = new(int32(4)) })
	wantEqual(t, "variables", get[*cloneset.CloneSet](f, "app-v1").Spec.Template.Spec.Containers[0].Env,
		[]corev1.EnvVar{{Name: "STACKSET_RESTARTED_AT", Value: secondRestart}})
}

func TestARestartThatCannotWorkIsAWarning(t *testing.T) {
	f := deploy(t, template(`{workload: CloneSet, cloneSet: {updateStrategy: {type: InPlaceOnly}}}`))
	for at, word := range map[string]string{firstRestart: "spec.cloneSet.updateStrategy", "now": "no time"} {
		wantEqual(t, "writes", f.sentDuring(func() { f.askRestart("v1", at) }), nil)
		f.wantCondition(f.stack("v1"), v1.ConditionWarning, v1.ReasonConfigurationIgnored, keyRestartedAt, word)
	}
}

func TestARestartRollsGroupsOnce(t *testing.T) {
	f := deployGroups(t)
	f.askRestart("v1", firstRestart)
	f.wait(3 * time.Minute)
	for _, name := range []string{"0", "0-1", "1", "1-1"} {
		wantEqual(t, "the annotation of pod "+name, f.pod(name).Annotations[keyRestartedAt], firstRestart)
	}
	wantEqual(t, "failures", f.record(0).Restarts+f.record(1).Restarts, 0)

	r := f.restored()
	r.wait(time.Minute)
	wantEqual(t, "writes after a restore", r.disturbances(0), nil)
	f.wantPodsUntouched(func() { edit(f, "app-v1", withoutRestart) })
	f.wantPodsUntouched(func() { f.Change(budgeted(`minAvailable: 1`)) })
}

func TestARestartIsNoLossOfHealth(t *testing.T) {
	f := deployWithPlan(t, `steps: [{weight: 50, approve: true}]`, sim.InGroups(2))
	f.wait(time.Minute)
	f.change(sim.Version("v2"))
	f.wait(time.Minute)
	events := f.releaseEvents()

	f.askRestart("v1", firstRestart)
	f.askRestart("v2", firstRestart)
	f.wait(5 * time.Minute)

	for _, name := range f.names(groups.KindPod) {
		wantEqual(t, "the annotation of "+name, get[*corev1.Pod](f, name).Annotations[keyRestartedAt], firstRestart)
	}
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
	f.wantWeights(sim.Split{"v1": 50, "v2": 50})
	wantEqual(t, "losses", f.Release().Health.Losses, 0)
	wantEqual(t, "events of the release", f.releaseEvents(), events)
}
