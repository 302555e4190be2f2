package simulation

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/world"
)

// act takes one step of each of Kubernetes' own controllers.
func (s *Simulation) act() {
	all := s.All()
	exists := make(map[types.UID]bool, len(all))
	for _, obj := range all {
		exists[obj.GetUID()] = true
	}
	for _, obj := range all {
		owners := obj.GetOwnerReferences()
		if len(owners) > 0 && !slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool { return exists[owner.UID] }) {
			s.remove(world.KeyOf(obj), false)
			continue
		}
		switch obj := obj.(type) {
		case *appsv1.Deployment:
			s.runPods(obj)
		case *autoscalingv2.HorizontalPodAutoscaler:
			s.autoscale(obj)
		}
	}
}

// runPods starts pods in one step, and makes them ready in the next.
func (s *Simulation) runPods(live *appsv1.Deployment) {
	size := ptr.Deref(live.Spec.Replicas, 1)
	ready := min(size, live.Status.Replicas)
	if most, limited := s.ReadyAtMost[live.Name]; limited {
		ready = min(ready, most)
	}
	if was := &live.Status; was.ObservedGeneration != live.Generation || was.Replicas != size || was.ReadyReplicas != ready {
		Edit(s.Cluster, live.Name, func(d *appsv1.Deployment) {
			d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: size, UpdatedReplicas: size, ReadyReplicas: ready}
		})
	}
}

// autoscale keeps a workload within its bounds, and else at the size that its load asks for. It leaves one at zero alone.
func (s *Simulation) autoscale(hpa *autoscalingv2.HorizontalPodAutoscaler) {
	live := Get[*appsv1.Deployment](s.Cluster, hpa.Spec.ScaleTargetRef.Name)
	if live == nil || ptr.Deref(live.Spec.Replicas, 1) == 0 {
		return
	}
	size, loaded := s.Load[live.Name]
	if !loaded {
		size = *live.Spec.Replicas
	}
	if size = min(max(size, ptr.Deref(hpa.Spec.MinReplicas, 1)), hpa.Spec.MaxReplicas); size != *live.Spec.Replicas {
		Edit(s.Cluster, live.Name, func(d *appsv1.Deployment) { d.Spec.Replicas = &size })
	}
}
