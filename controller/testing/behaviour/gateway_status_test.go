package behaviour_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/router/gateway"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestOnlyEveryParentsWordOnThisGenerationAcknowledges(t *testing.T) {
	type parents = []gwv1.RouteParentStatus
	const accepted, resolved = 0, 1
	deny := func(condition int, status metav1.ConditionStatus, reason string) func(parents) parents {
		return func(p parents) parents {
			c := &p[1].Conditions[condition]
			c.Status, c.Reason, c.Message = status, reason, "its own words"
			return p
		}
	}
	const waits, rejected = v1.ReasonRouteUnacknowledged, v1.ReasonRouteRejected
	for name, test := range map[string]struct {
		// spoil changes the answer of two parents that both accept.
		spoil func(parents) parents
		want  v1.Reason
		word  string
	}{
		"both accept":   {spoil: func(p parents) parents { return p }},
		"one is silent": {spoil: func(p parents) parents { return p[:1] }, want: waits},
		"Accepted is stale": {
			spoil: func(p parents) parents { p[1].Conditions[accepted].ObservedGeneration--; return p },
			want:  waits,
		},
		"ResolvedRefs is too": {
			spoil: func(p parents) parents { p[1].Conditions[resolved].ObservedGeneration--; return p },
			want:  waits,
		},
		"no ResolvedRefs": {
			spoil: func(p parents) parents { p[1].Conditions = p[1].Conditions[:1]; return p },
			want:  waits,
		},
		"another listener":  {spoil: func(p parents) parents { p[1].ParentRef.SectionName = nil; return p }, want: waits},
		"another namespace": {spoil: func(p parents) parents { p[1].ParentRef.Namespace = nil; return p }, want: waits},
		"another group": {
			spoil: func(p parents) parents { p[1].ParentRef.Group = new(gwv1.Group("example.org")); return p },
			want:  waits,
		},
		"unknown": {spoil: deny(accepted, metav1.ConditionUnknown, "Pending"), want: waits},
		"pending": {spoil: deny(accepted, metav1.ConditionFalse, "Pending"), want: waits},
		"not accepted": {
			deny(accepted, metav1.ConditionFalse, "NotAllowedByListeners"), rejected, "NotAllowedByListeners: its own words",
		},
		"a backend is missing": {
			deny(resolved, metav1.ConditionFalse, "BackendNotFound"), rejected, "BackendNotFound: its own words",
		},
		"defaults written out": {spoil: func(p parents) parents {
			p[0].ParentRef.Namespace, p[0].ParentRef.Group = new(gwv1.Namespace(sim.Namespace)), new(gwv1.Group(gwv1.GroupName))
			return p
		}},
		"a stale rejection": {want: waits, spoil: func(p parents) parents {
			p[1].Conditions[accepted].ObservedGeneration--
			return deny(accepted, metav1.ConditionFalse, "NoMatchingParent")(p)
		}},
		"a stranger rejects": {spoil: func(p parents) parents {
			stranger := p[1].DeepCopy()
			stranger.ParentRef.Name, stranger.Conditions[accepted].Status = "stranger", metav1.ConditionFalse
			return append(p, *stranger)
		}},
		"rules are dropped": {want: rejected, word: "UnsupportedValue", spoil: func(p parents) parents {
			dropped := p[1].Conditions[accepted]
			dropped.Type, dropped.Reason = "PartiallyInvalid", "UnsupportedValue"
			p[1].Conditions = append(p[1].Conditions, dropped)
			return p
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploy(t, sim.ViaGateway, sim.Lifecycle(0, 5),
				httpRoute(`parentRefs: [{name: public}, {name: inner, namespace: infra, sectionName: https}]`))
			f.Gateway.Silent = true
			f.change(sim.Version("v2"), sim.Traffic(sim.Split{"v2": 100}))
			edit(f, "app", func(route *gwv1.HTTPRoute) {
				for _, parent := range route.Status.Parents {
					parent.Conditions[accepted].ObservedGeneration = route.Generation
					parent.Conditions[resolved].ObservedGeneration = route.Generation
				}
				route.Status.Parents = test.spoil(route.Status.Parents)
			})
			f.wait(time.Hour)
			switch test.want {
			case "":
				f.wantWeights(sim.Split{"v2": 100})
				f.wantSizes(sizes{"v1": 0})
				return
			case waits:
				f.wantCondition(f.set(), v1.ConditionReconciling, waits, "Gateway infra/inner (https)")
			default:
				f.wantStalled(f.set(), rejected, "Gateway infra/inner (https)", test.word)
				f.wantWarning("app", "FailedManageHTTPRoute", test.word)
			}
			f.wantWeights(sim.Split{"v1": 100})
			f.wantSizes(sizes{"v1": 2})
		})
	}
}

func TestEveryUnacknowledgedBackendDrainsFromTheAcknowledgement(t *testing.T) {
	f := deploy(t, sim.ViaGateway, sim.Lifecycle(0, 5), spec(`{stackLifecycle: {drainSeconds: 60}}`))
	f.Gateway.Silent = true
	for _, version := range []string{"v2", "v3"} {
		f.change(sim.Version(version), sim.Traffic(sim.Split{version: 100}))
	}
	f.Restart()
	f.wait(time.Hour)
	f.wantRules("app", "/ > app-v3:80*100")

	f.Gateway.Silent = false
	f.wait(55 * time.Second)
	f.wantSizes(sizes{"v1": 2, "v2": 2})
	f.wait(10 * time.Second)
	f.wantSizes(sizes{"v1": 0, "v2": 0})
}

func TestADrainOutlastsTheNextWriteAndAnOldIdleTime(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 50, "v2": 50}, sim.ViaGateway, sim.Lifecycle(0, 5),
		spec(`{stackLifecycle: {drainSeconds: 60}}`))
	f.change(sim.Traffic(sim.Split{"v2": 100}))
	f.Gateway.Silent = true
	f.change(httpRoute(`hostnames: [app.example.org, other.test]`))
	edit(f, "app-v1", func(stack *v1.Stack) { stack.Status.NoTrafficSince.Time = f.Now.Add(-time.Hour) })
	f.wantSizes(sizes{"v1": 2})
	f.wait(time.Minute)
	f.wantSizes(sizes{"v1": 0})
}

func TestANewHTTPRouteFollowsItsService(t *testing.T) {
	f := newFixture(t)
	wantOrder(t, f.sentDuring(func() { f.create(sim.ViaGateway) }), "create Service app-v1", "create HTTPRoute app")
}

func TestAMeshThatNamesNoGenerationIsAcknowledgedByTime(t *testing.T) {
	f := newFixture(t)
	f.Gateway.OmitsGeneration = true
	f.create(sim.ViaGateway, httpRoute(`parentRefs: [{group: core, kind: Service, name: linkerd, port: 8080}]`))
	f.wait(time.Hour)
	f.wantCondition(f.set(), v1.ConditionReconciling, v1.ReasonRouteUnacknowledged, "no observedGeneration")
	f.wantAll(gateway.KindHTTPRoute, sim.App)

	f.change(httpRoute(`acknowledgeAfterSeconds: 60`), sim.Version("v2"))
	f.wait(time.Minute)
	f.wantHealthy(f.set())

	f.change(sim.Traffic(sim.Split{"v1": 50, "v2": 50}))
	f.Restart()
	f.wait(30 * time.Second)
	f.wantWeights(sim.Split{"v1": 100})
	f.wantCondition(f.set(), v1.ConditionReconciling, v1.ReasonRouteUnacknowledged, "is given 1m0s")
	f.wait(30 * time.Second)
	f.wantWeights(sim.Split{"v1": 50, "v2": 50})
	f.wantHealthy(f.set())
}
