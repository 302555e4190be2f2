package behaviour_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
	"github.com/stackshift-io/stackshift/core/workload/groups"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func abortedRelease(t *testing.T, options ...sim.Option) *fixture {
	t.Helper()
	f := midRelease(t, options...)
	f.command(release.Abort, "v2")
	f.wantAborted(v1.ReasonAbortedByCommand)
	return f
}

func TestARestoredReleaseObeysCommands(t *testing.T) {
	for verb, check := range map[release.Verb]func(*fixture){
		release.Resume:  func(r *fixture) { r.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 2) },
		release.Approve: func(r *fixture) { r.wantStable("v2") },
		release.Promote: func(r *fixture) { r.wantStable("v2") },
		release.Abort:   func(r *fixture) { r.wantAborted(v1.ReasonAbortedByCommand) },
		release.Retry:   func(r *fixture) { r.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1) },
		release.Pause:   func(r *fixture) { r.wantWeights(sim.Split{"v1": 50, "v2": 50}) },
	} {
		t.Run(string(verb), func(t *testing.T) {
			f := midRelease(t)
			f.command(release.Approve, "v2")
			r := f.restored()
			r.wantPhase(v1.PhasePaused, v1.ReasonRestored, 2)
			r.wantCondition(r.set(), v1.ConditionPaused, v1.ReasonRestored, "app-v2", "50%", "resume", "step 2 of 2")
			wantEqual(t, "warnings", r.warnings(), nil)
			r.command(verb, "v2")
			check(r)
		})
	}
}

func TestARestoredWatchStartsAnew(t *testing.T) {
	f := releaseWith(t, `watch: {duration: 10m}`)
	f.wait(9 * time.Minute)
	r := f.restored()
	r.command(release.Resume, "v2")
	r.wait(9 * time.Minute)
	wantEqual(t, "the phase", r.Release().Phase, v1.PhaseWatching)
	r.wait(2 * time.Minute)
	r.wantStable("v2")
}

func TestARestoredMatchStays(t *testing.T) {
	const plan = `steps: [{replicas: 1}, {match: [{headers: [{name: a, value: b}]}], mirror: 10, approve: true}]`
	for name, option := range map[string]sim.Option{"segments": sim.ViaBoth, "gateway": sim.ViaGateway} {
		t.Run(name, func(t *testing.T) {
			f := releaseWith(t, plan, option)
			r := f.restored()
			r.wantPhase(v1.PhasePaused, v1.ReasonRestored, 2)
			r.wantAll(skipper.KindIngress, f.names(skipper.KindIngress)...)
			if name == "gateway" {
				wantEqual(t, "the route", get[*gwv1.HTTPRoute](r, sim.App).Spec, get[*gwv1.HTTPRoute](f, sim.App).Spec)
			}
		})
	}
}

func TestRestoredArmsGiveTheirTrafficBack(t *testing.T) {
	for seed := range uint64(6) {
		f := releaseWith(t, `steps: [{weight: 20, `+twoArms+`}]`)
		r := f.elsewhere()
		r.restoreShuffled(f.Backup(), rand.New(rand.NewPCG(seed, 0)))
		r.wait(2 * time.Minute)
		r.wantPhase(v1.PhasePaused, v1.ReasonRestored, 1)
		r.wantWeights(sim.Split{"v1": 80, "v2": 20})
		r.wantAll(model.KindStack, "app-v1", "app-v2")
		r.wantOwned()
		r.command(release.Resume, "v2")
		r.wantRunning("app-v2-2-1")
	}
}

func TestAFreeStandingExperimentTakesItsArmsBack(t *testing.T) {
	f := deploy(t).withTemplates()
	f.tryOut(`duration: 1h, arms: [{name: copy, stackName: app-v1}]`)
	r := f.restored()
	r.wantRunning("try")
	r.wantAll(model.KindStack, "app-v1", "try-copy")
	wantEqual(t, "disturbances", r.disturbances(0), nil)
}

func TestARestoredCandidateMayStartSlowly(t *testing.T) {
	f := releaseWith(t, twoGates+`, health: {lossLimit: 0}`)
	f.ReadyAtMost["app-v2"] = 0
	r := f.restored()
	clear(f.ReadyAtMost)
	r.wantWeights(sim.Split{"v1": 75, "v2": 25})
	r.wait(time.Minute)
	r.wantWeights(sim.Split{"v1": 100})
	r.wait(time.Hour)
	clear(r.ReadyAtMost)
	r.settle()
	r.wantPhase(v1.PhasePaused, v1.ReasonRestored, 1)
	r.wantWeights(sim.Split{"v1": 75, "v2": 25})
	// Now that it has been ready, a loss is its own.
	r.ReadyAtMost["app-v2"] = 0
	r.settle()
	r.wantAborted(v1.ReasonUnhealthy)
}

func TestARestoreWithMendedOwners(t *testing.T) {
	rolledBack := func(t *testing.T, _ ...sim.Option) *fixture {
		f := afterRelease(t)
		f.command(release.Rollback, "v1")
		f.wait(time.Minute)
		return f
	}
	for name, reach := range map[string]func(*testing.T, ...sim.Option) *fixture{
		"paused": midRelease, "aborted": abortedRelease, "rolled back": rolledBack,
	} {
		for _, keep := range []struct{ status, record bool }{{true, true}, {true, false}, {false, true}} {
			t.Run(fmt.Sprintf("%s/%+v", name, keep), func(t *testing.T) {
				f := reach(t)
				if !keep.record {
					f.Change(unannotated(keyRecord))
				}
				r := f.withMendedOwners(keep.status)
				r.wait(time.Hour)
				wantEqual(t, "the phase", r.Release().Phase, f.Release().Phase)
				r.wantWeights(f.Reported())
				wantEqual(t, "disturbances", r.disturbances(0), nil)
			})
		}
	}
}

func TestABackupWithoutARecordReleasesNothingByItself(t *testing.T) {
	for name, reach := range map[string]func(*testing.T, ...sim.Option) *fixture{
		"paused": midRelease, "aborted": abortedRelease,
	} {
		t.Run(name, func(t *testing.T) {
			f := reach(t)
			f.Change(unannotated(keyRecord))
			r := f.restored()
			r.wait(time.Hour)
			r.wantPhase(v1.PhasePaused, v1.ReasonRestored, 1)
			r.wantWeights(f.Reported())
		})
	}
}

func TestAFirstStackGivesWayToOneThatServes(t *testing.T) {
	f := midRelease(t)
	f.Change(unannotated(keyRecord))
	r := f.elsewhere()
	r.ReadyAtMost["app-v2"] = 0
	old, rest := split(f.Backup(), "v1")
	r.restore(model.Objects{rest.Get(model.KindStackSet, sim.App)})
	r.restore(old)
	clear(r.ReadyAtMost)
	r.wait(time.Hour)
	r.wantPhase(v1.PhasePaused, v1.ReasonRestored, 1)
	r.wantWeights(sim.Split{"v1": 100})
}

func TestOrphaningAndApplyingAgainIsSilent(t *testing.T) {
	halves := func(t *testing.T, options ...sim.Option) *fixture {
		f := deploySplit(t, sim.Split{"v1": 0, "v2": 50, "v3": 50}, options...)
		f.wait(time.Hour)
		return f
	}
	stable := func(t *testing.T, options ...sim.Option) *fixture { return deployWithPlan(t, twoGates, options...) }
	for name, reach := range map[string]func(*testing.T, ...sim.Option) *fixture{
		"by hand": halves, "stable": stable, "paused": midRelease, "aborted": abortedRelease,
	} {
		for router, option := range map[string]sim.Option{
			"segments": sim.ViaBoth, "central": inCentralMode, "gateway": sim.ViaGateway, "external": sim.ViaExternal,
			"groups": sim.InGroups(2),
		} {
			t.Run(name+"/"+router, func(t *testing.T) {
				f := reach(t, option)
				f.wait(time.Minute)
				weights, phase, sent, warnings := f.Reported(), f.Release().Phase, len(f.Sent), f.warnings()
				f.orphanAndApply()
				f.wantWeights(weights)
				f.wait(time.Hour)
				f.wantWeights(weights)
				f.wantOwned()
				wantEqual(t, "the phase", f.Release().Phase, phase)
				wantEqual(t, "disturbances", f.disturbances(sent), nil)
				wantEqual(t, "warnings", f.warnings(), warnings)
			})
		}
	}
}

func TestANewVersionAfterOrphaningGoesThroughItsSteps(t *testing.T) {
	f := deployWithPlan(t, twoGates)
	f.ReadyAtMost["app-v2"] = 0
	f.orphanAndApply(sim.Version("v2"))
	f.wantWeights(sim.Split{"v1": 100})
	clear(f.ReadyAtMost)
	f.settle()
	f.wantPhase(v1.PhasePaused, v1.ReasonAwaitingApproval, 1)
}

func TestNothingIsAdoptedByAStackSetThatIsBeingOrphaned(t *testing.T) {
	f := deploy(t)
	f.Lag = map[model.Kind]time.Duration{model.KindStackSet: 5 * sim.Round}
	f.Orphan(model.KindStackSet, sim.App)
	f.settle()
	wantEqual(t, "the owners", f.stack("v1").OwnerReferences, nil)
}

func TestAdoptionWithoutARelease(t *testing.T) {
	for _, inherited := range []bool{false, true} {
		t.Run(fmt.Sprint("inherited ", inherited), func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 0, "v2": 30, "v3": 70}, sim.ViaBoth, sim.Autoscaled(2, 5))
			// The pods would restart if their template were rendered anew, as they would get the label.
			edit(f, "app-v2", func(s *v1.Stack) { s.Spec.MinReadySeconds = 1 })
			edit(f, "app-v2", func(s *v1.Stack) { s.Labels["added"] = "later" })
			f.wait(time.Hour)
			if inherited {
				f.inherit()
			}
			r := f.restored()
			r.wait(time.Hour)
			r.wantWeights(f.Reported())
			r.wantOwned()
			wantEqual(t, "disturbances", r.disturbances(0), nil)
			edit(r, "app-v2", func(s *v1.Stack) { s.Spec.PodTemplate.Spec.Containers[0].Image = "next" })
			pods := get[*appsv1.Deployment](r, "app-v2").Spec.Template.Spec
			wantEqual(t, "the image after an edit", pods.Containers[0].Image, "next")
		})
	}
}

func TestConfigurationIsAdoptedAndRetainedClaimsAreNot(t *testing.T) {
	f := newFixture(t)
	f.Put(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "app-v1-secret"}})
	f.Put(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "app-v1-lent"}})
	f.create(template(`{group: {size: 2, subdomainPolicy: UniquePerReplica,
		volumeClaimTemplates: [{metadata: {name: data},
			spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]},
		configurationResources: [{secretRef: {name: app-v1-secret}}, {configMapRef: {name: app-v1-lent}},
		{configMap: {name: app-v1-inline, data: {a: b}}},
		{platformCredentialsSet: {name: app-v1-tokens, tokens: {read: {privileges: [read]}}}}]}`))
	wantEqual(t, "claims", len(f.names(groups.KindClaim)), 4)
	r := f.restored()
	r.wait(time.Minute)
	r.wantOwned()
	r.wantHealthy(r.set())
	wantEqual(t, "disturbances", r.disturbances(0), nil)
}

func TestWhatOthersHaveMadeIsNeitherTakenNorWaitedFor(t *testing.T) {
	f := midRelease(t)
	r, backup := f.elsewhere(), f.Backup()
	copyOf := func(kind model.Kind, name, newName string, keepMarks bool) model.Object {
		obj, _ := backup.Get(kind, name).DeepCopyObject().(model.Object)
		obj.SetName(newName)
		if !keepMarks {
			obj.SetAnnotations(map[string]string{keyPredicate: "TrafficSegment(0, 1)"})
		}
		return obj
	}
	byHand := copyOf(model.KindStack, "app-v1", "app-mine", false)
	theirs := copyOf(skipper.KindIngress, "app-v1-traffic-segment", "app-v8-traffic-segment", true)
	byHand.GetLabels()[v1.LabelStackVersion] = "mine"
	theirs.GetLabels()[v1.LabelStackSet] = "app-v8"
	others := model.Objects{
		byHand, theirs,
		copyOf(deployment.KindDeployment, "app-v1", "app-v1-debug", true),
		copyOf(model.KindService, "app-v1", "app-v1-public", true),
		copyOf(skipper.KindIngress, "app-v1-traffic-segment", "app-v9-traffic-segment", false),
		copyOf(skipper.KindIngress, "app-v1-traffic-segment", "app", false),
	}
	r.restore(slices.Concat(others, backup))
	r.wantPhase(v1.PhasePaused, v1.ReasonRestored, 1)
	for _, obj := range others {
		wantEqual(t, "owners of "+obj.GetName(), r.All().Get(model.KindOf(obj), obj.GetName()).GetOwnerReferences(), nil)
	}
}

func TestAStackSetWaitsForItsStableStackOrForAPerson(t *testing.T) {
	r := abortedRelease(t).restored(model.KindStack, deployment.KindDeployment, model.KindService, skipper.KindIngress)
	r.wait(time.Hour)
	r.wantStalled(r.set(), v1.ReasonRestoring, "app-v1", keyLostStacks+"=app-v1")
	r.wantAll(model.KindStack)
	r.change(sim.Annotated(keyLostStacks, "app-v1"))
	r.wait(time.Hour)
	r.wantStalled(r.set(), v1.ReasonAbortedByCommand, "app-v2")
	r.wantAll(model.KindStack)
	r.change(sim.Version("v3"))
	r.wantStable("v3")
}

func TestAFailedStackThatArrivesLateStaysFailed(t *testing.T) {
	f := abortedRelease(t)
	r := f.elsewhere()
	failed, rest := split(f.Backup(), "v2")
	r.restore(rest)
	r.wait(time.Hour)
	r.restore(failed)
	r.wantAborted(v1.ReasonAbortedByCommand)
	wantEqual(t, "disturbances", r.disturbances(0), nil)
}

func TestWhatABackupLacksIsMadeAnew(t *testing.T) {
	r := midRelease(t).restored(deployment.KindDeployment, model.KindService, skipper.KindIngress)
	r.wantCondition(r.set(), v1.ConditionReconciling, v1.ReasonRestoring, "the workload of app-v1")
	r.wait(time.Minute)
	r.wantPhase(v1.PhasePaused, v1.ReasonRestored, 1)
	r.wantWeights(sim.Split{"v1": 100})
}

func TestAMissingSegmentGoesToTheStableStack(t *testing.T) {
	f := midRelease(t)
	r := f.elsewhere()
	_, rest := split(f.Backup(), "v1-traffic-segment")
	r.restore(rest)
	r.wait(time.Minute)
	r.wantWeights(sim.Split{"v1": 75, "v2": 25})
}

func TestNoNewStackIsRoutedOverLiveRoutes(t *testing.T) {
	for name, option := range map[string]sim.Option{
		"segments": sim.ViaIngress, "central": inCentralMode, "gateway": sim.ViaGateway,
	} {
		t.Run(name, func(t *testing.T) {
			f := deploy(t, option)
			f.Change(sim.Version("v2"))
			r := f.restored(model.KindStack)
			r.wait(time.Hour)
			r.wantStalled(r.set(), v1.ReasonRestoring, "app-v1")
			wantEqual(t, "disturbances", r.disturbances(0), nil)
			r.restore(model.Objects{f.Backup().Get(model.KindStack, "app-v1")})
			r.wantWeights(sim.Split{"v1": 100})
		})
	}
}

func TestAStrayRouteDoesNotHoldAStackSetThatServes(t *testing.T) {
	f := midRelease(t)
	stray := f.Backup().Get(skipper.KindIngress, "app-v2-traffic-segment")
	stray.SetName("app-v0-traffic-segment")
	stray.GetLabels()[v1.LabelStackVersion] = "v0"
	f.restore(model.Objects{stray})
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonStrayRoute, "app-v0-traffic-segment", "delete")
	f.command(release.Abort, "v2")
	f.wantWeights(sim.Split{"v1": 100})
}

func TestAStackThatIsMadeAnewRendersWhatItAdopts(t *testing.T) {
	f := deploy(t)
	f.Change(template(`{podTemplate: {spec: {containers: [{name: app, image: next, ports: [{containerPort: 80}]}]}}}`),
		sim.Annotated(keyLostStacks, "app-v1"))
	r := f.restored(model.KindStack)
	r.wait(time.Minute)
	r.wantOwned()
	wantEqual(t, "the image", get[*appsv1.Deployment](r, "app-v1").Spec.Template.Spec.Containers[0].Image, "next")
}

func TestAWebhookThatDropsOwnersEndsNoPass(t *testing.T) {
	f := midRelease(t)
	r := f.elsewhere()
	r.Admit = func(obj model.Object) error {
		obj.SetOwnerReferences(nil)
		return nil
	}
	for _, obj := range f.Backup() {
		r.Restore(obj)
	}
	r.struggle()
	r.wantStalled(r.set(), v1.ReasonRestoring)
	r.relent()
	r.wantWeights(f.Reported())
}

func TestRemovingTheRoutingKeepsWhatHasFailed(t *testing.T) {
	for name, option := range map[string]sim.Option{
		"segments": sim.ViaIngress, "gateway": sim.ViaGateway, "external": sim.ViaExternal,
	} {
		t.Run(name, func(t *testing.T) {
			f := abortedRelease(t, option)
			f.change(sim.Unrouted)
			f.wait(time.Hour)
			f.change(option)
			f.wantAborted(v1.ReasonAbortedByCommand)
		})
	}
}

func TestTheRecordCostsTwoWritesARelease(t *testing.T) {
	f := deployWithPlan(t, `steps: [{weight: 10}, {weight: 20, wait: 1m}, {weight: 50}], watch: {duration: 1m}`)
	writes := f.sentDuring(func() {
		f.change(sim.Version("v2"))
		f.wait(time.Hour)
	})
	others := func(write string) bool { return write != "update StackSet app" }
	wantEqual(t, "writes to the StackSet", len(slices.DeleteFunc(writes, others)), 2)
	f.change(unannotated(keyRecord))
	wantEqual(t, "whether it is put back", strings.Contains(f.set().Annotations[keyRecord], `"stable":"app-v2"`), true)
	f.change(withoutRelease)
	wantEqual(t, "the record without a release", f.set().Annotations[keyRecord], "")
}

func TestNoRouteWaitsForTheRecord(t *testing.T) {
	f := midRelease(t)
	writes := f.sentDuring(func() { f.command(release.Abort, "v2") })
	wantOrder(t, writes,
		"update Ingress app-v1-traffic-segment", "update Ingress app-v2-traffic-segment", "update StackSet app")
}

func TestTheRecordIsBounded(t *testing.T) {
	f := deployWithPlan(t, twoGates, sim.Lifecycle(0, 50))
	for i := range 30 {
		f.change(sim.Version(fmt.Sprintf("%s%d", strings.Repeat("v", 40), i)))
	}
	record := f.set().Annotations[keyRecord]
	wantEqual(t, "failed versions in the record", strings.Count(record, `"reason"`), 24)
	wantEqual(t, "whether it is under 4 KiB", len(record) < 4096, true)
}

func TestAMangledRecordHoldsNothing(t *testing.T) {
	huge := strings.Repeat(" ", 20000) + `{"stable":"app-v0"}`
	for _, record := range []string{`{`, `[]`, `{"stable":"another-v1"}`, `{"stable":7}`, huge} {
		deployWithPlan(t, twoGates, sim.Annotated(keyRecord, record)).wantStable("v1")
	}
}

func TestARestoreUnderMaxSurgeKeepsTheBase(t *testing.T) {
	f := releaseWith(t, `maxSurge: 1, steps: [{weight: 50, approve: true}]`)
	f.wait(5 * time.Minute)
	f.wantSizes(sizes{"v1": 3, "v2": 2})
	r := f.restored()
	r.wait(time.Hour)
	r.wantWeights(sim.Split{"v1": 50, "v2": 50})
	wantEqual(t, "the base", r.Release().BaseReplicas, 4)
	wantEqual(t, "disturbances", r.disturbances(0), nil)
}

func TestARestoreUnderOlderCRDsComesToRest(t *testing.T) {
	f := midRelease(t)
	r := f.elsewhere()
	r.Admit = func(obj model.Object) error {
		if set, is := obj.(*v1.StackSet); is && set.Status.Release != nil {
			set.Status.Release.Restored, set.Status.Release.Health = nil, nil
		}
		return nil
	}
	r.restore(f.Backup())
	r.wait(time.Hour)
	r.wantPhase(v1.PhasePaused, v1.ReasonRestored, 1)
	r.wantWeights(f.Reported())
}
