package simulation

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// act takes one step of each of Kubernetes' own controllers, and of the gateway.
func (s *Simulation) act() {
	all := s.All()
	exists := make(map[types.UID]bool, len(all))
	for _, obj := range all {
		exists[obj.GetUID()] = true
	}
	maps.DeleteFunc(s.answers, func(route types.UID, _ answer) bool { return !exists[route] })
	for _, obj := range all {
		owners := obj.GetOwnerReferences()
		if len(owners) > 0 && !slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool { return exists[owner.UID] }) {
			if obj.GetDeletionTimestamp() == nil {
				s.remove(model.KeyOf(obj), false)
				continue
			}
		}
		switch obj := obj.(type) {
		case *appsv1.Deployment:
			s.runDeployment(obj)
		case *cloneset.CloneSet:
			s.runCloneSet(obj)
		case *autoscalingv2.HorizontalPodAutoscaler:
			s.autoscale(obj)
		case *batchv1.Job:
			s.runJob(obj)
		case *corev1.Pod:
			s.runPod(obj)
		case *gwv1.HTTPRoute:
			s.runGateway(obj)
		}
	}
}

// readyOf starts pods in one step, and makes them ready in the next.
func (s *Simulation) readyOf(workload string, size, started int32) int32 {
	if most, limited := s.ReadyAtMost[workload]; limited {
		return min(size, started, most)
	}
	return min(size, started)
}

func (s *Simulation) runDeployment(live *appsv1.Deployment) {
	size := ptr.Deref(live.Spec.Replicas, 1)
	ready := s.readyOf(live.Name, size, live.Status.Replicas)
	if was := &live.Status; was.ObservedGeneration != live.Generation || was.Replicas != size || was.ReadyReplicas != ready {
		Edit(s.Cluster, live.Name, func(d *appsv1.Deployment) {
			d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: size, UpdatedReplicas: size, ReadyReplicas: ready}
		})
	}
}

func (s *Simulation) runCloneSet(live *cloneset.CloneSet) {
	size := ptr.Deref(live.Spec.Replicas, 1)
	ready := s.readyOf(live.Name, size, live.Status.Replicas)
	status := cloneset.Status{ObservedGeneration: live.Generation, Replicas: size, UpdatedReplicas: size, ReadyReplicas: ready, UpdatedReadyReplicas: ready}
	if status != live.Status {
		Edit(s.Cluster, live.Name, func(c *cloneset.CloneSet) { c.Status = status })
	}
}

// Size returns the replicas that a workload of any kind is set to, or 0 if there is none.
func (c *Cluster) Size(workload string) int32 {
	if live := Get[*appsv1.Deployment](c, workload); live != nil {
		return ptr.Deref(live.Spec.Replicas, 1)
	}
	if live := Get[*cloneset.CloneSet](c, workload); live != nil {
		return ptr.Deref(live.Spec.Replicas, 1)
	}
	if live := Get[*v1.Stack](c, workload); live != nil && live.Status.Group != nil {
		return live.Status.Group.Replicas
	}
	return 0
}

// autoscale keeps a workload within its bounds, and else at the size that its load asks for. It leaves one at zero alone.
func (s *Simulation) autoscale(hpa *autoscalingv2.HorizontalPodAutoscaler) {
	target := hpa.Spec.ScaleTargetRef
	live := s.Size(target.Name)
	if stack := Get[*v1.Stack](s.Cluster, target.Name); stack != nil && model.Kind(target.Kind) == model.KindStack {
		live = ptr.Deref(stack.Spec.Replicas, 0)
	}
	size := min(max(cmp.Or(s.Load[target.Name], live), ptr.Deref(hpa.Spec.MinReplicas, 1)), hpa.Spec.MaxReplicas)
	switch {
	case live == 0 || size == live || s.objects[model.Key{Kind: model.Kind(target.Kind), Namespace: hpa.Namespace, Name: target.Name}] == nil:
	case model.Kind(target.Kind) == model.KindStack:
		Edit(s.Cluster, target.Name, func(stack *v1.Stack) { stack.Spec.Replicas = &size })
	case model.Kind(target.Kind) == cloneset.KindCloneSet:
		Edit(s.Cluster, target.Name, func(c *cloneset.CloneSet) { c.Spec.Replicas = &size })
	default:
		Edit(s.Cluster, target.Name, func(d *appsv1.Deployment) { d.Spec.Replicas = &size })
	}
}
