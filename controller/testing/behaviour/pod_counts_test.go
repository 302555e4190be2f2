package behaviour_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

type podCounts = map[string]int

func (f *fixture) wantBehind(want podCounts) {
	f.t.Helper()
	f.wait(10 * time.Second)
	wantEqual(f.t, "the pods behind the Service", f.Behind(sim.App), want)
}

// wantNoMarks wants no pod to have anything left of a split.
func (f *fixture) wantNoMarks() {
	f.t.Helper()
	for _, name := range f.names(model.KindPod) {
		pod := get[*corev1.Pod](f, name)
		marks := pod.Labels[v1.LabelBehindService] + pod.Annotations[v1.AnnotationLabelledAt] +
			pod.Annotations[v1.AnnotationBorrowed] + pod.Annotations[corev1.PodDeletionCost]
		wantEqual(f.t, "the marks of "+name, marks, "")
	}
}

func splitAt(t *testing.T, weight string, options ...sim.Option) *fixture {
	t.Helper()
	f := deployWithPlan(t, `steps: [{weight: `+weight+`, approve: true}]`, append(options, sim.ViaPodCounts)...)
	f.change(sim.Version("v2"))
	f.wait(10 * time.Second)
	return f
}

func TestAWeightIsAShareOfThePods(t *testing.T) {
	for name, options := range map[string][]sim.Option{
		"Deployment": nil, "CloneSet": {sim.OnCloneSet}, "groups": {sim.InGroups(2)}, "autoscaled": {sim.Autoscaled(4, 9)},
	} {
		t.Run(name, func(t *testing.T) {
			f := splitAt(t, "20", options...)

			f.wantBehind(podCounts{"v1": 4, "v2": 1})
			f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
			f.wantSilence()

			f.command(release.Approve, "v2")

			f.wantBehind(podCounts{"v2": 4})
			f.wantSelected("v2")
			f.wantNoMarks()
			f.wantSilence()
		})
	}
}

func TestTheStatusHasTheTrueShares(t *testing.T) {
	f := splitAt(t, "5")

	f.wantWeights(sim.Split{"v1": 95, "v2": 5})
	wantEqual(t, "the shares", f.set().Status.Shares,
		[]v1.PodShare{{StackName: "app-v1", Pods: 4, Share: 80}, {StackName: "app-v2", Pods: 1, Share: 20}})
}

func TestAnAbortTakesTheCandidateOutInOneWriteAndNeedsNoPods(t *testing.T) {
	f := splitAt(t, "75")
	f.wantBehind(podCounts{"v1": 1, "v2": 3})
	f.PodsForbidden = true

	f.Command(release.Abort, "v2")
	f.Step()

	wantEqual(t, "the pods behind the Service", f.Behind(sim.App), podCounts{"v1": 4})
}

func TestAReplacementTakesThePlaceOfALabelledPod(t *testing.T) {
	f := splitAt(t, "25")

	f.KillPod("app-v2-pod0")
	f.KillPod("app-v1-pod0")

	f.wantBehind(podCounts{"v1": 3, "v2": 1})
}

func TestAPodsOwnDeletionCostIsKept(t *testing.T) {
	f := deployWithPlan(t, `steps: [{weight: 25, approve: true}]`, sim.ViaPodCounts)
	costOf := func(pod string) string { return get[*corev1.Pod](f, pod).Annotations[corev1.PodDeletionCost] }
	edit(f, "app-v1-pod0", func(pod *corev1.Pod) { pod.Annotations = map[string]string{corev1.PodDeletionCost: "1"} })

	f.change(sim.Version("v2"))
	f.wantBehind(podCounts{"v1": 3, "v2": 1})
	wantEqual(t, "the costs", []string{costOf("app-v1-pod2"), costOf("app-v1-pod3")}, []string{"1", ""})

	f.command(release.Abort, "v2")
	f.wantBehind(podCounts{"v1": 4})
	wantEqual(t, "the costs", []string{costOf("app-v1-pod0"), costOf("app-v1-pod2")}, []string{"1", ""})
}

func TestNoPreviewOrIdleStackIsBehindTheService(t *testing.T) {
	f := deployWithPlan(t, `steps: [{replicas: 2, approve: true}, {weight: 50, approve: true}]`, sim.ViaPodCounts)
	f.change(sim.Version("v2"))
	f.command(release.Promote, "v2")

	f.change(sim.Version("v3"))
	f.wantSizes(sizes{"v1": 4, "v2": 4, "v3": 2})
	f.wantBehind(podCounts{"v2": 4})

	f.command(release.Approve, "v3")
	f.wantBehind(podCounts{"v2": 2, "v3": 2})
}

func TestASplitWithoutItsRightKeepsTheStableStackAndSaysWhy(t *testing.T) {
	f := deployWithPlan(t, `steps: [{weight: 25}]`, sim.ViaPodCounts)
	f.PodsForbidden = true

	f.change(sim.Version("v2"))

	f.wantBehind(podCounts{"v1": 4})
	f.wantStalled(f.set(), v1.ReasonFeatureOff, "service-split")
	f.wait(time.Hour)
	f.wantAborted(v1.ReasonDeadlineExceeded)
}

func TestASplitStandsBesideRoutes(t *testing.T) {
	f := deployWithPlan(t, `steps: [{weight: 25, approve: true, match: [{headers: [{name: a, value: b}]}]}]`,
		spec(`service: {split: Replicas}`))

	f.change(sim.Version("v2"))

	f.wantBehind(podCounts{"v1": 3, "v2": 1})
	f.wantSegments("0.00, 0.75", "0.75, 1.00")
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)

	f.change(func(set *v1.StackSet) { set.Spec.Service.Split = "" })
	f.wantBehind(podCounts{"v1": 4})
	f.wantNoMarks()
}

func TestAServiceAloneCannotMatch(t *testing.T) {
	f := deployWithPlan(t, `steps: [{match: [{headers: [{name: a, value: b}]}]}]`, sim.ViaPodCounts)

	f.change(sim.Version("v2"))

	f.wantStalled(f.set(), v1.ReasonInvalidSpec, "spec.release.steps[0]", "spec.ingress")
}

// A Service that selects a Stack gets its pods back without the controller. One that selects the label does not.
func TestASplitDoesNotBeginWithoutAReadyPod(t *testing.T) {
	for name, test := range map[string]struct{ lose, regain func(*fixture) }{
		"scaled to zero": {
			func(f *fixture) { f.Change(sim.Scaled(0)) },
			func(f *fixture) { f.change(sim.Scaled(4)) },
		},
		"unready": {
			func(f *fixture) { f.ReadyAtMost["app-v1"], f.ReadyAtMost["app-v2"] = 0, 0 },
			func(f *fixture) { clear(f.ReadyAtMost) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := deployWithPlan(t, `steps: [{replicas: 1, approve: true}, {weight: 25, approve: true}]`,
				sim.Scaled(4), sim.ViaPodCounts)
			f.change(sim.Version("v2"))
			f.Command(release.Approve, "v2")
			f.Step()
			wantEqual(t, "the stored weights", get[*corev1.Service](f, sim.App).Annotations[v1.AnnotationWeights],
				`{"app-v1":75,"app-v2":25}`)

			test.lose(f)
			f.wait(5 * time.Second)
			f.wantSelected("v1")

			test.regain(f)
			f.wantBehind(podCounts{"v1": 3, "v2": 1})
		})
	}
}
