package behaviour_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/change"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func withoutReplicas(set *v1.StackSet) { set.Spec.StackTemplate.Spec.Replicas = nil }

func TestAStackStartsAtItsAutoscalersMinimum(t *testing.T) {
	f := deployWithPlan(t, twoGates, sim.Autoscaled(4, 8), withoutReplicas)
	var created []int32
	for _, sent := range f.Sent {
		if made, is := sent.Want.(*appsv1.Deployment); is && sent.Verb == change.Create {
			created = append(created, *made.Spec.Replicas)
		}
	}
	wantEqual(t, "the sizes of new Deployments", created, []int32{4})

	f.change(sim.Version("v2"))
	wantEqual(t, "the base", f.Release().BaseReplicas, 4)
}
