package behaviour_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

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
	// Its status waits for a second, in which the counts of a new workload change several times.
	wantEqual(t, "first status", stack.Status, v1.StackStatus{})
	f.Step()
	f.wantWeights(sim.Split{"v1": 100})
}

func TestTheObservedVersionIsSavedLater(t *testing.T) {
	f := deploy(t)
	f.refuse(model.KindStackSet, sim.App)
	f.Change(sim.Version("v2"))
	f.struggle()
	f.wantAll(model.KindStack, "app-v1", "app-v2")
	wantEqual(t, "observedStackVersion", f.set().Status.ObservedStackVersion, "v1")

	f.Restart()
	f.relent()
	wantEqual(t, "observedStackVersion", f.set().Status.ObservedStackVersion, "v2")
}

func TestAnEditedTemplateIsReported(t *testing.T) {
	f := deploy(t)
	wantEqual(t, "writes", f.sentDuring(func() { f.change(sim.Replicas(5)) }), nil)
	f.wantCondition(f.set(), v1.ConditionWarning, v1.ReasonTemplateIgnored, "spec.stackTemplate.spec.version")

	f.change(sim.Version("v2"))
	f.wantHealthy(f.set())
	// Scaling the Stack is no edit of the template.
	edit(f, "app-v2", func(stack *v1.Stack) { stack.Spec.Replicas = ptr.To[int32](3) })
	f.wantHealthy(f.set())
}
