package snapshot

import (
	"maps"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestALossOfPodsIsUrgentWhereItMayMoveTraffic(t *testing.T) {
	withReady := func(pods int32) *appsv1.Deployment {
		deployment := &appsv1.Deployment{ObjectMeta: metadata("workload", "3", stack("a"))}
		deployment.Name, deployment.Status.ReadyReplicas = "a-v1", pods
		return deployment
	}
	releasing := func(set *v1.StackSet) { set.Status.Release = &v1.ReleaseStatus{Candidate: "a-v1"} }
	for name, test := range map[string]struct {
		edit   func(*v1.StackSet)
		change func(*Cache)
		want   Urgency
	}{
		"loss in a release":   {releasing, put(withReady(1)), Edited},
		"workload is deleted": {releasing, remove(withReady(2)), Edited},
		"gain in a release":   {releasing, put(withReady(3)), Changed},
		"no loss":             {releasing, put(withReady(2)), Changed},
		"loss with failover":  {func(set *v1.StackSet) { set.Spec.Failover = true }, put(withReady(0)), Edited},
		"loss after a release": {
			func(set *v1.StackSet) { set.Status.Release = &v1.ReleaseStatus{Stable: "a-v1"} }, put(withReady(0)), Changed,
		},
		"loss with weights by hand": {func(*v1.StackSet) {}, put(withReady(0)), Changed},
	} {
		t.Run(name, func(t *testing.T) {
			cache, told := twoStackSets()
			set := stackSet("a")
			test.edit(set)
			cache.Put(set)
			cache.Put(withReady(2))
			clear(told)
			test.change(cache)
			if want := (heard{"a": test.want}); !maps.Equal(told, want) {
				t.Errorf("told %v, want %v", told, want)
			}
		})
	}
}
