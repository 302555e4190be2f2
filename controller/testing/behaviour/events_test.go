package behaviour_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/router/skipper"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// putWithEverything gives app-v1 an object of every kind.
func (f *fixture) putWithEverything(options ...sim.Option) {
	f.Put(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "app-v1"}})
	f.Put(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "app-v1"}})
	f.Put(sim.NewApp(append(options, sim.ViaBoth, sim.Autoscaled(2, 5), withConfiguration(
		`[{configMapRef: {name: app-v1}}, {secretRef: {name: app-v1}}, {platformCredentialsSet: {name: app-v1, tokens: {}}}]`,
	))...))
}

// wantEvents checks the reasons of all events that deed causes, by subject, in any order. None may be a warning.
func (f *fixture) wantEvents(want map[string]string, deed func()) {
	f.t.Helper()
	before := len(f.Events)
	deed()
	reasons := map[string][]string{}
	for _, event := range f.Events[before:] {
		reasons[event.Subject.GetName()] = append(reasons[event.Subject.GetName()], string(event.Reason))
		if event.Warning {
			f.t.Errorf("unwanted warning %s: %s", event.Reason, event.Message)
		}
	}
	got := map[string]string{}
	for subject, list := range reasons {
		got[subject] = strings.Join(slices.Sorted(slices.Values(list)), " ")
	}
	wantEqual(f.t, "events", got, want)
}

func TestEventsOfAStacksLife(t *testing.T) {
	f := newFixture(t)
	f.putWithEverything()
	f.wantEvents(map[string]string{
		"app": "CreatedStack TrafficSwitched UpdatedStackSet",
		"app-v1": "CreatedDeployment CreatedHPA CreatedIngress CreatedIngress CreatedPlatformCredentialsSet " +
			"CreatedRouteGroup CreatedRouteGroup CreatedService UpdatedConfigMap UpdatedSecret",
	}, f.settle)
	f.wantEvents(map[string]string{
		"app-v1": "UpdatedDeployment UpdatedHPA UpdatedIngress UpdatedIngress UpdatedPlatformCredentialsSet " +
			"UpdatedRouteGroup UpdatedRouteGroup UpdatedService",
	}, func() { edit(f, "app-v1", func(stack *v1.Stack) { stack.Spec.MinReadySeconds = 1 }) })
}

func TestEventsOfDeletions(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 100, "v2": 0, "v3": 0}, sim.ViaBoth, sim.Autoscaled(2, 5), sim.Lifecycle(300, 1))
	f.wantEvents(
		map[string]string{
			"app":    "DeletedExcessStack",
			"app-v2": "DeletedHPA UpdatedDeployment",
			"app-v3": "DeletedHPA UpdatedDeployment",
		},
		func() { f.wait(time.Hour) },
	)
	f.wantEvents(
		map[string]string{
			"app-v3": "DeletedDeployment DeletedIngress DeletedIngress DeletedRouteGroup DeletedRouteGroup UpdatedService",
		},
		func() {
			edit(f, "app-v3", func(stack *v1.Stack) { stack.Spec.Routing, stack.Annotations[keyForward] = v1.Routing{}, "fwd" })
		},
	)
}

func TestEventsOfCentralObjects(t *testing.T) {
	f := deploy(t, inCentralMode)
	f.wantEvents(map[string]string{"app": "CreatedRouteGroup DeletedIngress"}, func() {
		f.change(sim.ViaRouteGroup)
		f.wait(time.Minute)
	})
	f.wantEvents(map[string]string{"app": "CreatedIngress"}, func() { f.change(sim.ViaBoth) })
	f.wantEvents(map[string]string{"app": "UpdatedIngress UpdatedRouteGroup"}, func() {
		f.change(func(set *v1.StackSet) { set.Labels["helm.sh/chart"] = "a" })
	})
	f.wantEvents(map[string]string{"app": "DeletedRouteGroup"}, func() { f.change(sim.ViaIngress); f.wait(time.Minute) })
}

func TestTrafficSwitchedNamesTheChangedStacks(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 100, "v2": 0, "v3": 0})
	before := len(f.Events)
	f.change(sim.Traffic(sim.Split{"v1": 70, "v3": 30}))
	var messages []string
	for _, event := range f.Events[before:] {
		if event.Reason == "TrafficSwitched" {
			messages = append(messages, event.Message)
		}
	}
	wantEqual(t, "messages", messages, []string{"app-v1: 100.0% to 70.0%, app-v3: 0.0% to 30.0%"})
}

func TestARefusalIsOneWarning(t *testing.T) {
	for _, test := range []struct {
		kind          model.Kind
		name, subject string
		reason        change.EventReason
	}{
		{model.KindStack, "app-v1", "app", "FailedCreateStack"},
		{model.KindStackSet, "app", "app", "FailedManageStackSet"},
		{skipper.KindIngress, "app", "app", "FailedManageIngress"},
		{skipper.KindRouteGroup, "app", "app", "FailedManageRouteGroup"},
		{deployment.KindDeployment, "app-v1", "app-v1", "FailedManageDeployment"},
		{model.KindHPA, "app-v1", "app-v1", "FailedManageHPA"},
		{model.KindService, "app-v1", "app-v1", "FailedManageService"},
		{skipper.KindIngress, "app-v1", "app-v1", "FailedManageIngress"},
		{skipper.KindIngress, "app-v1-traffic-segment", "app-v1", "FailedManageIngressSegment"},
		{skipper.KindRouteGroup, "app-v1", "app-v1", "FailedManageRouteGroup"},
		{skipper.KindRouteGroup, "app-v1-traffic-segment", "app-v1", "FailedManageRouteGroupSegment"},
		{model.KindConfigMap, "app-v1", "app-v1", "FailedManageConfigMapRefs"},
		{model.KindSecret, "app-v1", "app-v1", "FailedManageSecretRefs"},
		{model.KindCredentials, "app-v1", "app-v1", "FailedManagePlatformCredentialsSet"},
	} {
		t.Run(string(test.kind)+" "+test.name, func(t *testing.T) {
			f := newFixture(t)
			f.Options.Flags.Turn(skipper.FlagSegmentsByAnnotation, test.name == sim.App)
			f.refuse(test.kind, test.name)
			f.putWithEverything()
			f.struggle()
			f.wantWarning(test.subject, test.reason, "denied by policy")
			f.relent()
			f.wantHealthy(f.set())
		})
	}
}

func TestOtherWarnings(t *testing.T) {
	refuseNext := func(f *fixture, deed func()) {
		f.Faults = sim.Faults{f.Writes(): sim.Refuse}
		deed()
		f.settle()
	}
	for reason, test := range map[change.EventReason]struct {
		subject string
		cause   func(*fixture)
	}{
		"FailedDeleteStack": {"app", func(f *fixture) {
			f.wait(time.Hour)
			refuseNext(f, func() { f.Change(sim.Lifecycle(300, 1)) })
		}},
		"FailedUpdateStackSetStatus": {"app", func(f *fixture) {
			refuseNext(f, func() { f.Change(func(set *v1.StackSet) { set.Status.Stacks = 0 }) })
		}},
		"FailedUpdateStackStatus": {"app-v1", func(f *fixture) {
			refuseNext(f, func() { sim.Edit(f.Cluster, "app-v1", func(stack *v1.Stack) { stack.Status.Replicas = 0 }) })
		}},
		"FailedManageSegments": {"app", func(f *fixture) {
			edit(f, "app-v1-traffic-segment", func(ingress *networkingv1.Ingress) { ingress.Annotations[keyPredicate] = "?" })
		}},
		"FailedManageStack": {"app-v2", func(f *fixture) {
			edit(f, "app-v2", func(stack *v1.Stack) { stack.Spec.RouteGroup.BackendPort = 81 })
		}},
		"TrafficNotSwitched": {"app", func(f *fixture) {
			f.change(sim.Traffic(sim.Split{"v9": 100}))
		}},
	} {
		t.Run(string(reason), func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 100, "v2": 0, "v3": 0}, sim.ViaBoth)
			test.cause(f)
			f.wantWarning(test.subject, reason)
		})
	}
}
