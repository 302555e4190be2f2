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

func TestOptingInRestartsNoPodAndThenRests(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		f := installed(t, kind)
		pods := f.names(model.KindPod)
		f.refer().wantAlone("v1", 4)
		f.wantAll(model.KindPod, pods...)
		f.wantEndpoints("app-"+f.Revision("v1"), sim.Tally{"v1": 4})
		wantEqual(t, "warnings", f.warnings(), nil)
		f.wait(24 * time.Hour)
		f.wantSilence()
	})
}

func TestRevisionsAreReleasedThroughEachRouter(t *testing.T) {
	for name, routing := range map[string][]sim.Option{
		"Ingress": nil, "RouteGroup": {sim.ViaRouteGroup}, "central": {inCentralMode, sim.ViaBoth},
		"HTTPRoute": {sim.ViaGateway}, "Istio": {sim.ViaIstio}, "external": {sim.ViaExternal},
	} {
		t.Run(name, func(t *testing.T) {
			forEachReferable(t, func(t *testing.T, kind v1.Workload) {
				f := withTeamsCanary(t, kind, routing...)
				f.wantTagWeights(sim.Split{"v1": 75, "v2": 25})
				f.wantEndpoints(sim.Shop, sim.Tally{"v1": 4})
				f.wantEndpoints("app-"+f.Revision("v2"), sim.Tally{"v2": 2})
				f.order(release.Approve, "v2")
				pods := f.names(model.KindPod)
				f.order(release.Approve, "v2")
				f.wantAlone("v2", 4)
				for _, name := range f.names(model.KindPod) {
					wantOrder(t, pods, name)
				}
				f.optOut()
			})
		})
	}
}

func TestWithoutARouterTheTeamsServiceSplitsByPods(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		f := withTeamsCanary(t, kind, sim.Unrouted, releasePlan(`steps: [{replicas: 2, approve: true}]`))
		f.wantEndpoints(sim.Shop, sim.Tally{"v1": 4, "v2": 2})
		f.command(release.Abort, f.Revision("v2"))
		f.wantEndpoints(sim.Shop, sim.Tally{"v1": 4})
		f.wantPods(sim.Tally{"v1": 4, "v2": 2})
		f.drain()
		f.wantPods(sim.Tally{"v1": 4})
	})
}

func TestTheTeamsServiceIsHandedToSpecService(t *testing.T) {
	handOver := func(f *fixture) *fixture {
		f.Amend(model.KindService, appliedBy("helm", `{"f:spec":{"f:selector":{}}}`))
		amend(f, func(service *corev1.Service) { service.Annotations = map[string]string{v1.AnnotationAdoptBy: sim.App} })
		return f
	}
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		t.Run("beside a router", func(t *testing.T) {
			f := handOver(installed(t, kind)).refer(spec(`service: {name: shop}`))
			f.ship("v2")
			f.wantEndpoints(sim.Shop, sim.Tally{"v1": 4})
			f.order(release.Promote, "v2")
			f.wantAlone("v2", 4)
			f.Delete(model.KindStackSet, sim.App)
			f.Down(5)
			f.drain()
			f.wantReturned()
		})
		t.Run("with a split", func(t *testing.T) {
			f := handOver(installed(t, kind)).refer(sim.Unrouted, spec(`service: {name: shop, split: Replicas}`),
				releasePlan(`steps: [{weight: 25, approve: true}]`))
			f.ship("v2")
			f.wantEndpoints(sim.Shop, sim.Tally{"v1": 3, "v2": 1})
			f.order(release.Approve, "v2")
			f.wantAlone("v2", 4)
			f.ReleaseBy("")
			f.drain()
			f.wantEndpoints(sim.Shop, sim.Tally{"v2": 4})
			f.wantReturned()
		})
	})
}

func TestAnalysisJudgesARevision(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		f := installed(t, kind).withTemplates().refer(releasePlan(`steps: [{weight: 25, analysis: [{template: thrice}]}]`))
		f.measure(badRate)
		f.ship("v2")
		f.wantStalled(f.set(), v1.ReasonAnalysisFailed, f.Revision("v2"))
		f.wantPods(sim.Tally{"v1": 4})
		f.measure(goodRate)
		f.order(release.Retry, "v2")
		f.wait(5 * time.Minute)
		f.wantAlone("v2", 4)
	})
}

func TestArmsOfRevisionsStayOutOfTheTeamsWorkload(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		f := installed(t, kind).withTemplates().refer(releasePlan(`steps: [{weight: 20, approve: true, ` + twoArms + `}]`))
		f.ship("v2")
		arm := f.Revision("v2") + "-1-1-"
		f.wantTagWeights(sim.Split{"v1": 65, "v2": 20, arm + "old": 10, arm + "new": 5})
		for name, tag := range map[string]string{"old": "v1", "new": "v2"} {
			pods := &f.stack(arm + name).Spec.PodTemplate
			wantEqual(t, "the arm's image", pods.Spec.Containers[0].Image, sim.Image(tag))
			wantEqual(t, "the arm's value of the label that the team selects by", pods.Labels["app"], "")
		}
		f.wait(5 * time.Minute)
		f.order(release.Approve, "v2")
		f.wantAlone("v2", 4)
	})
}

func TestARevisionIsJudgedByItsHealth(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		t.Run("it never gets ready", func(t *testing.T) {
			f := installed(t, kind).refer()
			f.Troubles[sim.Image("v2")] = sim.Unready
			f.ship("v2")
			f.wait(15 * time.Minute)
			f.wantStalled(f.set(), v1.ReasonDeadlineExceeded, f.Revision("v2"))
			f.wantPods(sim.Tally{"v1": 4})
		})
		t.Run("it fails and recovers", func(t *testing.T) {
			f := withTeamsCanary(t, kind)
			f.StopAudit()
			f.Troubles[sim.Image("v2")] = sim.Unready
			f.settle()
			f.wantTagWeights(sim.Split{"v1": 100})
			clear(f.Troubles)
			f.drain()
			f.wantTagWeights(sim.Split{"v1": 75, "v2": 25})
		})
		t.Run("it fails in its watch", func(t *testing.T) {
			f := installed(t, kind).refer(releasePlan(plainWatch))
			f.ship("v2")
			f.wantEndpoints(sim.Shop, sim.Tally{"v2": 4})
			f.StopAudit()
			f.Troubles[sim.Image("v2")] = sim.Unready
			f.settle()
			f.wantEndpoints(sim.Shop, sim.Tally{"v1": 4})
			f.wait(20 * time.Minute)
			f.wantPods(sim.Tally{"v1": 4})
		})
		t.Run("it mends a stable one that has failed", func(t *testing.T) {
			f := installed(t, kind).refer()
			f.StopAudit()
			f.Troubles[sim.Image("v1")] = sim.Unready
			f.ship("v2")
			f.order(release.Promote, "v2")
			f.wantAlone("v2", 4)
		})
	})
}

func TestCommandsWorkOnRevisions(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		f := withTeamsCanary(t, kind)
		f.order(release.Pause, "v2")
		f.wantPhase(v1.PhasePaused, v1.ReasonPausedByCommand, 1)
		f.order(release.Resume, "v2")
		f.order(release.Abort, "v2")
		f.wait(time.Hour)
		f.wantStalled(f.set(), v1.ReasonAbortedByCommand, f.Revision("v2"))
		f.wantPods(sim.Tally{"v1": 4})
		f.order(release.Retry, "v2")
		f.order(release.Promote, "v2")
		f.wantAlone("v2", 4)
		f.order(release.Rollback, "v1")
		if kind == v1.WorkloadCloneSet {
			f.wantPods(sim.Tally{"v2": 4})
			f.wantWarning(sim.App, release.EventCommandRefused, "put that pod template back")
		} else {
			f.wantPods(sim.Tally{"v1": 4})
		}
	})
}

func TestWeightsByHandMoveTrafficBetweenRevisions(t *testing.T) {
	forEachReferable(t, func(t *testing.T, kind v1.Workload) {
		f := withTeamsCanary(t, kind)
		f.StopAudit() // A Stack that a person gives weight takes its whole size.
		f.change(sim.Traffic(sim.Split{f.Revision("v1"): 10, f.Revision("v2"): 90}))
		f.wantTagWeights(sim.Split{"v1": 10, "v2": 90})
		f.order(release.Resume, "v2")
		f.wantPods(sim.Tally{"v1": 4, "v2": 2})
	})
}
