package behaviour_test

import (
	"maps"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// wantMadeForV1 checks the metadata that every object of an unedited app-v1 has, and its further annotations.
func (f *fixture) wantMadeForV1(obj model.Object, annotations map[string]string) {
	f.t.Helper()
	stack, name := f.stack("v1"), model.KeyOf(obj).String()
	wantEqual(f.t, "labels of "+name, obj.GetLabels(), stack.Labels)
	wantEqual(f.t, "owners of "+name, obj.GetOwnerReferences(),
		[]metav1.OwnerReference{{APIVersion: "zalando.org/v1", Kind: "Stack", Name: stack.Name, UID: stack.UID}})
	want := map[string]string{keyGeneration: "1"}
	maps.Copy(want, annotations)
	wantEqual(f.t, "annotations of "+name, contractAnnotations(obj), want)
}

func TestDeployment(t *testing.T) {
	f := deploy(t, template(`
		minReadySeconds: 4
		strategy: {type: Recreate}
		podTemplate:
		  metadata: {name: ignored, labels: {application: mine, tier: web}, annotations: {a: b}}`))
	deployment := get[*appsv1.Deployment](f, "app-v1")
	f.wantMadeForV1(deployment, nil)
	wantEqual(t, "spec", deployment.Spec, fromYAML[appsv1.DeploymentSpec](t, `
		replicas: 2
		minReadySeconds: 4
		strategy: {type: Recreate}
		selector: {matchLabels: {stackset: app, stack-version: v1}}
		template:
		  metadata: {labels: {application: mine, tier: web, stackset: app, stack-version: v1}, annotations: {a: b}}
		  spec:
		    restartPolicy: Always
		    containers: [{name: app, image: app, ports: [{name: http, containerPort: 80, protocol: TCP}]}]`))
}

func TestDeploymentReplicas(t *testing.T) {
	for name, test := range map[string]struct {
		replicas   *int32
		autoscaled bool
		live, want int32
	}{
		"unset is one":                          {nil, false, 1, 1},
		"zero":                                  {ptr.To[int32](0), false, 5, 0},
		"zero beats the autoscaler":             {ptr.To[int32](0), true, 5, 0},
		"from zero to the spec, not to the HPA": {ptr.To[int32](4), true, 0, 4},
		"the autoscaler owns the number":        {ptr.To[int32](4), true, 7, 7},
		"manual scaling is undone":              {ptr.To[int32](4), false, 7, 4},
	} {
		t.Run(name, func(t *testing.T) {
			f := deploy(t, sim.Unrouted, func(set *v1.StackSet) {
				if set.Spec.StackTemplate.Spec.Replicas = test.replicas; test.autoscaled {
					sim.Autoscaled(2, 10)(set)
				}
			})
			edit(f, "app-v1", func(d *appsv1.Deployment) { d.Spec.Replicas = &test.live })
			wantEqual(t, "replicas", f.replicas("v1"), test.want)
		})
	}
}

func TestAServingStackKeepsItsPodsAtZeroReplicas(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 50, "v2": 50})
	edit(f, "app-v1", func(stack *v1.Stack) { stack.Spec.Replicas = ptr.To[int32](0) })
	wantEqual(t, "replicas", f.replicas("v1"), 2)
	f.wantStalled(f.stack("v1"), v1.ReasonSizeLimited, "spec.replicas")

	f.change(sim.Traffic(sim.Split{"v2": 100}))
	f.wait(15 * time.Second)
	wantEqual(t, "replicas once drained", f.replicas("v1"), 0)
}
