package behaviour_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestWhenAStackIsCreated(t *testing.T) {
	for name, test := range map[string]struct {
		// deleted is removed from a StackSet that went from v1 to v2, before the template is changed.
		deleted, version string
		created          bool
		observed         string
	}{
		"a new version":                   {version: "v3", created: true, observed: "v3"},
		"the deleted current version":     {deleted: "app-v2", version: "v2", observed: "v2"},
		"an edit of the current version":  {version: "v2", observed: "v2"},
		"back to a version that exists":   {version: "v1", observed: "v2"},
		"back to a version that has gone": {deleted: "app-v1", version: "v1", created: true, observed: "v1"},
		"no version":                      {version: "", created: true, observed: "default"},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploySplit(t, sim.Split{"v1": 50, "v2": 50})
			f.Delete(model.KindStack, test.deleted)
			f.settle()
			before := f.names(model.KindStack)
			f.change(sim.Version(test.version), sim.Replicas(7))

			wantEqual(t, "observedStackVersion", f.set().Status.ObservedStackVersion, test.observed)
			for _, name := range before {
				wantEqual(t, "replicas of "+name, *get[*v1.Stack](f, name).Spec.Replicas, 2)
			}
			if test.created {
				wantEqual(t, "replicas of the new Stack", *f.stack(test.observed).Spec.Replicas, 7)
			} else {
				f.wantAll(model.KindStack, before...)
			}
		})
	}
}

func TestANewStack(t *testing.T) {
	f := newFixture(t)
	f.Put(
		sim.NewApp(sim.Annotated("of", "the StackSet"),
			spec(`stackTemplate: {metadata: {annotations: {from: the template}}}`), template(`service: {ports: [{port: 80}]}`)),
	)
	f.Step()
	stack := f.stack("v1")
	wantEqual(t, "labels", stack.Labels, map[string]string{"stackset": "app", "stack-version": "v1", "application": "app"})
	wantEqual(t, "annotations", contractAnnotations(stack), map[string]string{"from": "the template"})
	wantEqual(t, "owners", stack.OwnerReferences,
		[]metav1.OwnerReference{{APIVersion: "zalando.org/v1", Kind: "StackSet", Name: "app", UID: f.set().UID}})
	wantEqual(t, "protocol", stack.Spec.Service.Ports[0].Protocol, corev1.ProtocolTCP)
	wantEqual(t, "routing", stack.Spec.Routing, f.set().Spec.Routing)
	// It takes part in the pass that made it, and as the first it has all traffic before it is ready.
	f.wantAll(deployment.KindDeployment, "app-v1")
	f.wantSegments("0.00, 1.00")
	f.wantWeights(sim.Split{"v1": 100})
}

func TestStatuses(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 100, "v2": 0})
	f.ReadyAtMost["app-v3"] = 1
	f.change(sim.Version("v3"), sim.Traffic(sim.Split{"v1": 60, "v3": 40}))

	set, stack := f.set().Status, f.stack("v3").Status
	wantEqual(t, "observedGeneration", set.ObservedGeneration, f.set().Generation)
	set.Observation, stack.Observation = v1.Observation{}, v1.Observation{}
	wantEqual(t, "the StackSet's status", set, fromYAML[v1.StackSetStatus](t, `
		stacks: 3
		readyStacks: 2
		stacksWithTraffic: 2
		observedStackVersion: v3
		traffic:
		- {stackName: app-v1, serviceName: app-v1, servicePort: 80, weight: 100}
		- {stackName: app-v2, serviceName: app-v2, servicePort: 80, weight: 0}
		- {stackName: app-v3, serviceName: app-v3, servicePort: 80, weight: 0}`))
	wantEqual(t, "the Stack's status", stack, v1.StackStatus{
		DesiredTrafficWeight: 40,
		Replicas:             2,
		ReadyReplicas:        1,
		UpdatedReplicas:      2,
		DesiredReplicas:      2,
		LabelSelector:        "stack-version=v3,stackset=app",
	})
}

func TestWhichControllerManagesAStackSet(t *testing.T) {
	for _, test := range []struct {
		id, annotation string
		managed        bool
	}{{"", "", true}, {"a", "a", true}, {"a", "", false}, {"", "a", false}, {"a", "A", false}} {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			f := newFixture(t)
			f.Options.ControllerID = test.id
			f.Put(sim.NewApp())
			if test.annotation != "" {
				f.Change(sim.Annotated("stackset-controller.zalando.org/controller", test.annotation))
			}
			f.settle()
			wantEqual(t, "whether anything was written", len(f.Sent) > 0, test.managed)
		})
	}
}

func TestAForeignObjectIsNotAdopted(t *testing.T) {
	f := newFixture(t)
	f.Put(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "app-v1"}})
	before := get[*corev1.Service](f, "app-v1")
	f.create()
	wantEqual(t, "the Service", get[*corev1.Service](f, "app-v1"), before)
	f.wantStalled(f.stack("v1"), v1.ReasonNameTaken, "Service app-v1")
}

func TestAnIdleStackIsScaledDownAndComesBack(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 100, "v2": 0}, sim.Autoscaled(1, 5))
	wantEqual(t, "whether the idle Stack has noTrafficSince", f.stack("v2").Status.NoTrafficSince != nil, true)
	wantEqual(t, "noTrafficSince of the serving Stack", f.stack("v1").Status.NoTrafficSince, nil)
	wantEqual(t, "writes",
		f.sentDuring(func() { f.wait(time.Hour) }),
		[]string{"update Deployment app-v2", "delete HorizontalPodAutoscaler app-v2"},
	)
	wantEqual(t, "replicas", f.replicas("v2"), 0)

	f.Change(sim.Traffic(sim.Split{"v2": 100}))
	f.Step()
	wantEqual(t, "noTrafficSince once it is wanted", f.stack("v2").Status.NoTrafficSince, nil)
	f.wantWeights(sim.Split{"v1": 100})
	f.settle()
	f.wantWeights(sim.Split{"v2": 100})
}

func TestTheLimitCountsScaledDownStacksOnly(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 25, "v2": 25, "v3": 25, "v4": 25})
	// v2 is idle for the longest, though v1 is older.
	for _, split := range []sim.Split{{"v1": 1, "v3": 1, "v4": 1}, {"v3": 1, "v4": 1}, {"v4": 1}} {
		f.change(sim.Traffic(split))
	}
	f.wait(time.Hour)
	f.change(sim.Version("v5"), sim.Lifecycle(300, 2))
	f.wantAll(model.KindStack, "app-v1", "app-v3", "app-v4", "app-v5")
	f.wantAll(model.KindService, "app-v1", "app-v3", "app-v4", "app-v5")
}

func TestAnUnroutedStackSetLosesItsOldestStack(t *testing.T) {
	f := deploy(t, sim.Unrouted, sim.Lifecycle(0, 2), sim.Version("v9"))
	f.change(sim.Version("v2"))
	f.change(sim.Version("v3"), sim.Traffic(sim.Split{"v3": 100}))
	f.wait(time.Hour)
	f.wantAll(model.KindStack, "app-v2", "app-v3")
	wantEqual(t, "replicas", f.replicas("v2"), 2)
	wantEqual(t, "noTrafficSince", f.stack("v2").Status.NoTrafficSince, nil)
	wantEqual(t, "status.traffic", f.set().Status.Traffic, nil)
	f.wantSpecTraffic(nil)
}
