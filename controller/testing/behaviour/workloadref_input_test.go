package behaviour_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// wantLeftAlone checks that the controller has written nothing but statuses.
func (f *fixture) wantLeftAlone(deed func()) {
	f.t.Helper()
	wantEqual(f.t, "writes", f.sentDuring(deed), nil)
	f.wantReturned()
}

func TestABadReferenceLeavesTheWorkloadAlone(t *testing.T) {
	scaleToZero := func(f *fixture) {
		f.StopAudit()
		f.Scale(0)
	}
	for name, test := range map[string]struct {
		before func(*fixture)
		spec   sim.Option
		reason v1.Reason
		words  string
	}{
		"no such workload": {spec: spec(`workloadRef: {name: gone}`), reason: v1.ReasonWorkloadMissing, words: "gone"},
		"no label": {
			before: func(f *fixture) { f.ReleaseBy("") }, reason: v1.ReasonNotOptedIn, words: "released-by=app",
		},
		"another's label": {
			before: func(f *fixture) { f.ReleaseBy("other") }, reason: v1.ReasonNotOptedIn, words: "StackSet other",
		},
		"a scale to 0":    {before: scaleToZero, reason: v1.ReasonScaledToZero, words: "scale it up"},
		"no such Service": {spec: spec(`workloadRef: {service: gone}`), reason: v1.ReasonInvalidSpec, words: "no such"},
		"a Service for other pods": {before: func(f *fixture) {
			f.StopAudit()
			amend(f, func(service *corev1.Service) { service.Spec.Selector["app"] = "other" })
		}, reason: v1.ReasonInvalidSpec, words: "lack the label app=other"},
		"a template too": {spec: sim.Version("v1"), reason: v1.ReasonInvalidSpec, words: "spec.stackTemplate"},
		"replicas":       {spec: sim.Scaled(3), reason: v1.ReasonInvalidSpec, words: "spec.replicas"},
		"maxSurge":       {spec: sim.MaxSurge("1"), reason: v1.ReasonInvalidSpec, words: "spec.release.maxSurge"},
		"a split":        {spec: spec(`release: {split: Replicas}`), reason: v1.ReasonInvalidSpec, words: "release.split"},
	} {
		t.Run(name, func(t *testing.T) {
			forEachReferable(t, func(t *testing.T, kind v1.Workload) {
				f := installed(t, kind)
				var options []sim.Option
				if test.before != nil {
					test.before(f)
				} else {
					options = append(options, test.spec)
				}
				f.wantLeftAlone(func() { f.refer(options...) })
				f.wantStalled(f.set(), test.reason, test.words)
			})
		})
	}
}

func amend[T model.Object](f *fixture, deed func(T)) {
	f.Amend(model.KindOf(*new(T)), func(obj model.Object) {
		typed, _ := obj.(T)
		deed(typed)
	})
}

func setStrategy(key string, value any) func(*cloneset.CloneSet) {
	return func(c *cloneset.CloneSet) { c.Spec.UpdateStrategy = sim.WithField(c.Spec.UpdateStrategy, key, value) }
}

func TestACloneSetThatCannotSurgeIsLeftAlone(t *testing.T) {
	f := installed(t, v1.WorkloadCloneSet)
	amend(f, setStrategy("type", "InPlaceOnly"))
	f.wantLeftAlone(func() { f.refer() })
	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "InPlaceOnly", "ReCreate")
}

func TestARolloutInProgressIsAwaited(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		f := installed(t, kind)
		f.Troubles[sim.Image("v2")] = sim.Unready
		f.ship("v2")
		f.wantLeftAlone(func() { f.refer() })
		f.wantCondition(f.set(), v1.ConditionReconciling, v1.ReasonRolloutInProgress, "let its rollout finish")
		clear(f.Troubles)
		f.drain()
		f.wantAlone("v2", 4)
	})
}

func TestASecondStackSetForOneWorkloadHasNoEffect(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		f := withTeamsCanary(t, kind)
		second := sim.NewApp(sim.Referring(kind), sim.Unrouted)
		second.Name = "second"
		wantEqual(t, "writes", f.sentDuring(func() {
			f.Put(second)
			f.drain()
		}), nil)
		f.wantStalled(get[*v1.StackSet](f, "second"), v1.ReasonNotOptedIn, "StackSet app", "only one")
		f.Delete(model.KindStackSet, "second")
		f.drain()
		f.wantPods(sim.Tally{"v1": 4, "v2": 2})
	})
}

func TestAHeldWorkloadAtZeroReleasesNothingUntilItIsScaledUp(t *testing.T) {
	f := installed(t, v1.WorkloadDeployment).refer()
	f.StopAudit()
	f.Scale(0)
	f.ship("v2")
	f.wantPods(nil)
	f.wantCondition(f.set(), v1.ConditionReconciling, v1.ReasonScaledToZero, "scaled to 0")
	f.Scale(4)
	f.drain()
	f.wantPods(sim.Tally{"v1": 4, "v2": 2})
}

func TestAReferenceNeedsItsFlagAndItsKinds(t *testing.T) {
	for name, test := range map[string]struct {
		kind    v1.Workload
		turnOff func(*fixture)
		words   string
	}{
		"the flag": {v1.WorkloadDeployment, func(f *fixture) {
			f.Options.Flags.Turn(model.FlagWorkloadRef, false)
			f.Restart()
		}, "--enable-workloadref-support"},
		"ReplicaSets": {v1.WorkloadDeployment, func(f *fixture) { f.outage(deployment.KindReplicaSet) }, "workloadref"},
		"CloneSets":   {v1.WorkloadCloneSet, func(f *fixture) { f.outage(cloneset.KindCloneSet) }, "CloneSet"},
	} {
		t.Run(name, func(t *testing.T) {
			f := installed(t, test.kind)
			test.turnOff(f)
			f.wantLeftAlone(func() { f.refer() })
			f.wantStalled(f.set(), v1.ReasonFeatureOff, test.words)
		})
	}
}

func TestAFieldThatIsAppliedIsNotBorrowed(t *testing.T) {
	const strategy, behavior = `{"f:spec":{"f:updateStrategy":`, `{"f:spec":{"f:behavior":`
	lastApplied := func(manifest string) func(model.Object) {
		return func(obj model.Object) {
			obj.SetAnnotations(map[string]string{corev1.LastAppliedConfigAnnotation: manifest})
		}
	}
	const onDeployment, onCloneSet = v1.WorkloadDeployment, v1.WorkloadCloneSet
	for _, test := range []struct {
		workload v1.Workload
		kind     model.Kind
		apply    func(model.Object)
		field    string
	}{
		{onDeployment, "Deployment", appliedBy("argocd", `{"f:spec":{"f:paused":{}}}`), "spec.paused"},
		{onDeployment, "Deployment", lastApplied(`{"spec":{"paused":false}}`), "spec.paused"},
		{onDeployment, model.KindService, appliedBy("helm", `{"f:spec":{"f:selector":{}}}`), "spec.service"},
		{onDeployment, model.KindHPA, appliedBy("flux", behavior+`{"f:scaleUp":{"f:selectPolicy":{}}}}}`), "scaleUp"},
		{onCloneSet, model.KindHPA, appliedBy("flux", behavior+`{"f:scaleDown":{"f:selectPolicy":{}}}}}`), "scaleDown"},
		{onCloneSet, "CloneSet", appliedBy("flux", `{"f:spec":{"f:replicas":{}}}`), "spec.replicas"},
		{onCloneSet, "CloneSet", lastApplied(`{"spec":{"replicas":4}}`), "spec.replicas"},
		{onCloneSet, "CloneSet", appliedBy("flux", strategy+`{"f:partition":{}}}}`), "updateStrategy.partition"},
		{onCloneSet, "CloneSet", appliedBy("flux", strategy+`{"f:paused":{}}}}`), "updateStrategy.paused"},
	} {
		t.Run(string(test.kind)+" "+test.field, func(t *testing.T) {
			f := installed(t, test.workload, sim.NewHPA(test.workload, 2, 10))
			f.Amend(test.kind, test.apply)
			f.wantLeftAlone(func() { f.refer(sim.Holding) })
			f.wantStalled(f.set(), v1.ReasonFieldApplied, test.field, "is applied by")
		})
	}
}

func TestAppliedFieldsThatAreNotBorrowedDoNoHarm(t *testing.T) {
	f := installed(t, v1.WorkloadDeployment)
	f.Amend("Deployment", appliedBy("helm", `{"f:spec":{"f:replicas":{},"f:template":{}}}`))
	amend(f, func(service *corev1.Service) {
		service.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: `{"spec":{"selector":{"app":"shop"}}}`}
	})
	f.refer().ship("v2")
	f.order("promote", "v2")
	f.wantAlone("v2", 4)
	f.optOut()
}

func TestAFieldThatComesToBeAppliedKeepsAReleaseFromStarting(t *testing.T) {
	f := installed(t, v1.WorkloadCloneSet).refer()
	f.Amend("CloneSet", appliedBy("flux", `{"f:spec":{"f:replicas":{}}}`))
	f.ship("v2")
	f.wantStalled(f.set(), v1.ReasonFieldApplied, "spec.replicas", "leave it out")
	f.wantPods(sim.Tally{"v1": 4})
	f.Amend("CloneSet", func(obj model.Object) { obj.SetManagedFields(nil) })
	f.drain()
	f.wantPods(sim.Tally{"v1": 4, "v2": 2})
}

func TestADeploymentThatItsTeamHasPausedStaysSo(t *testing.T) {
	f := installed(t, v1.WorkloadDeployment)
	amend(f, func(d *appsv1.Deployment) { d.Spec.Paused = true })
	f.refer().wantAlone("v1", 4)
	f.optOut()
}
