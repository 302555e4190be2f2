package behaviour_test

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// borrowedField is one of those that a release borrows of the team's objects.
type borrowedField struct {
	workload v1.Workload
	kind     model.Kind
	name     model.FieldName
}

func (b borrowedField) in(f *fixture) (model.Object, *model.Field) {
	return f.All().Get(b.kind, sim.Shop), builtin.Kinds().Info(b.kind).Lendable.Field(b.name)
}

// reset puts the team's own value back, as a deploy tool would, and returns it.
func (b borrowedField) reset(f *fixture) string {
	live, field := b.in(f)
	was := model.LoanOf(live).Fields[b.name].Was
	live, _ = live.DeepCopyObject().(model.Object)
	field.Set(live, was)
	f.Put(live)
	f.drain()
	return was
}

func (b borrowedField) value(f *fixture) string {
	live, field := b.in(f)
	return field.Get(live)
}

func forEachBorrowedField(t *testing.T, test func(*testing.T, *fixture, borrowedField)) {
	t.Helper()
	for _, b := range []borrowedField{
		{v1.WorkloadDeployment, "Deployment", "spec.paused"},
		{v1.WorkloadDeployment, model.KindService, "spec.selector"},
		{v1.WorkloadDeployment, model.KindHPA, "spec.behavior.scaleUp.selectPolicy"},
		{v1.WorkloadCloneSet, "CloneSet", "spec.replicas"},
		{v1.WorkloadCloneSet, "CloneSet", "spec.updateStrategy.partition"},
		{v1.WorkloadCloneSet, "CloneSet", "spec.updateStrategy.paused"},
		{v1.WorkloadCloneSet, model.KindHPA, "spec.behavior.scaleDown.selectPolicy"},
		{v1.WorkloadCloneSet, model.KindHPA, "spec.maxReplicas"},
	} {
		t.Run(string(b.kind)+" "+string(b.name), func(t *testing.T) {
			hpa := sim.NewHPA(b.workload, 2, 4)
			rules := &autoscalingv2.HPAScalingRules{SelectPolicy: new(autoscalingv2.MaxChangePolicySelect)}
			hpa.Spec.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleUp: rules, ScaleDown: rules.DeepCopy()}
			f := installed(t, b.workload, hpa).refer(sim.Holding)
			f.ship("v2")
			f.wantPods(sim.Tally{"v1": 4, "v2": 2})
			f.StopAudit() // Kubernetes acts on a reset before the controller can.
			test(t, f, b)
		})
	}
}

func TestAFieldThatIsResetOnceIsRepairedAndPausesTheRelease(t *testing.T) {
	forEachBorrowedField(t, func(t *testing.T, f *fixture, b borrowedField) {
		borrowed := b.value(f)
		b.reset(f)
		wantEqual(t, "the field", b.value(f), borrowed)
		f.wantPhase(v1.PhasePaused, v1.ReasonFieldReset, 1)
		f.wantWarning(sim.App, loan.EventFieldReset, string(b.name), "repaired")
		f.wantPods(sim.Tally{"v1": 4, "v2": 2})
		f.wantEndpoints(sim.Shop, sim.Tally{"v1": 4})

		f.order(release.Resume, "v2")
		f.order(release.Promote, "v2")
		f.wantAlone("v2", 4)
		f.optOut()
	})
}

func TestAFieldThatIsResetTwiceIsNotFoughtOver(t *testing.T) {
	forEachBorrowedField(t, func(t *testing.T, f *fixture, b borrowedField) {
		b.reset(f)
		sent := len(f.Sent)
		theirs := b.reset(f)
		wantEqual(t, "the field", b.value(f), theirs)
		for _, write := range f.Sent[sent:] {
			if live, field := b.in(f); write.Key() == model.KeyOf(live) && field.Get(write.Want) != theirs {
				t.Errorf("the field was written again, as %q", field.Get(write.Want))
			}
		}
		if record := f.stack(f.Revision("v2")).Status.Release; record.Outcome == v1.OutcomeProgressing {
			t.Errorf("the release goes on: %+v", f.Release())
		}
		for tag := range f.TagWeights() {
			wantEqual(t, "ready pods behind the weight of "+tag, sum(f.Endpoints("app-"+f.Revision(tag))), 4)
		}
		wantEqual(t, "ready pods behind the team's Service", sum(f.Endpoints(sim.Shop)), 4)
		if !slices.ContainsFunc(f.warnings(), func(text string) bool {
			return containsAll(text, []string{string(b.name), "keeps being reset"})
		}) {
			t.Errorf("no warning names the field: %q", f.warnings())
		}
		f.wantStalled(f.set(), v1.ReasonFieldReset, string(b.name))
		if b.name != "spec.paused" { // A Deployment that is not paused rolls its template out.
			f.wantPods(sim.Tally{"v1": 4})
		}
	})
}

func sum(pods sim.Tally) (all int32) {
	for _, count := range pods {
		all += count
	}
	return all
}

func TestAHoldThatIsLiftedAtRestComesBack(t *testing.T) {
	for _, b := range []borrowedField{
		{v1.WorkloadDeployment, "Deployment", "spec.paused"},
		{v1.WorkloadCloneSet, "CloneSet", "spec.updateStrategy.partition"},
	} {
		t.Run(string(b.kind), func(t *testing.T) {
			f := installed(t, b.workload).refer()
			held := b.value(f)
			b.reset(f)
			wantEqual(t, "the hold", b.value(f), held)
			f.ship("v2")
			f.wantPods(sim.Tally{"v1": 4, "v2": 2})
		})
	}
}

func TestAWorkloadThatRollsOutUnseenIsFollowed(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		f := installed(t, kind).refer()
		f.StopAudit()
		if f.Ship("v2"); kind == v1.WorkloadCloneSet {
			amend(f, setStrategy("partition", 0))
		} else {
			amend(f, func(d *appsv1.Deployment) { d.Spec.Paused = false })
		}
		f.Down(40)
		f.wantPods(sim.Tally{"v2": 4})
		f.drain()
		f.wantTagWeights(sim.Split{"v2": 100})
		f.wantPods(sim.Tally{"v2": 4})
		f.wantEndpoints(sim.Shop, sim.Tally{"v2": 4})
	})
}

func TestAnEditOfABorrowedFieldIsWhatComesBack(t *testing.T) {
	f := installed(t, v1.WorkloadCloneSet, sim.NewHPA(v1.WorkloadCloneSet, 2, 5)).refer()
	f.ship("v2")
	amend(f, func(hpa *autoscalingv2.HorizontalPodAutoscaler) { hpa.Spec.MaxReplicas = 7 })
	amend(f, func(service *corev1.Service) { metav1.SetMetaDataLabel(&service.ObjectMeta, "tier", "front") })
	f.drain()
	f.order(release.Promote, "v2")
	f.wantAlone("v2", 4)
	f.optOut()
}

func TestContestedReplicasAreFilledWithStablePods(t *testing.T) {
	f := withTeamsCanary(t, v1.WorkloadCloneSet)
	f.StopAudit()
	f.Scale(4)
	f.drain()
	// After a revert the stable pods are the updated ones, which Kruise takes first.
	f.Ship("v1")
	f.Scale(4)
	f.drain()
	f.wantPods(sim.Tally{"v1": 4})
}
