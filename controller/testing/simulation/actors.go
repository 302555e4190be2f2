package simulation

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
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
		if isOrphan(obj, exists) && obj.GetDeletionTimestamp() == nil {
			s.remove(model.KeyOf(obj), false)
		} else {
			s.run(obj)
		}
	}
	s.runDrain()
	if s.audit != nil {
		s.dropLostOwners(exists)
		s.actForTeams()
	}
}

// run takes one step of the controller of an object.
func (s *Simulation) run(obj model.Object) {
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
		if !ofWorkload(obj) {
			s.runPod(obj)
		}
	case *policyv1.PodDisruptionBudget:
		s.runBudget(obj)
	case *schedulingv1beta1.PodGroup:
		s.runPodGroup(obj)
	case *gwv1.HTTPRoute:
		s.answerHTTPRoute(obj)
	case *gwv1.GRPCRoute:
		s.answerGRPCRoute(obj)
	}
}

// isOrphan reports whether obj has owners and all of them are gone, so that the garbage collector deletes it.
func isOrphan(obj model.Object, exists map[types.UID]bool) bool {
	owners := obj.GetOwnerReferences()
	ownerExists := func(owner metav1.OwnerReference) bool { return exists[owner.UID] }
	return len(owners) > 0 && !slices.ContainsFunc(owners, ownerExists)
}

// dropLostOwners is what the garbage collector does to a Service that has another owner left.
func (s *Simulation) dropLostOwners(exists map[types.UID]bool) {
	lost := func(owner metav1.OwnerReference) bool { return !exists[owner.UID] }
	for _, service := range list[*corev1.Service](s.Cluster) {
		if slices.ContainsFunc(service.OwnerReferences, lost) {
			Edit(s.Cluster, service.Name, func(service *corev1.Service) {
				service.OwnerReferences = slices.DeleteFunc(service.OwnerReferences, lost)
			})
		}
	}
}

// readyOf returns how many pods of a workload are ready: those that an earlier step started, within ReadyAtMost.
func (s *Simulation) readyOf(workload string, size, started int32) int32 {
	if most, limited := s.ReadyAtMost[workload]; limited {
		return min(size, started, most)
	}
	return min(size, started)
}

func (s *Simulation) runDeployment(live *appsv1.Deployment) {
	if ofTeam(live) {
		return
	}
	size := ptr.Deref(live.Spec.Replicas, 1)
	ready := s.readyOf(live.Name, size, live.Status.Replicas)
	s.runPods(live, &live.Spec.Template, size, ready)
	was := &live.Status
	if was.ObservedGeneration != live.Generation || was.Replicas != size || was.ReadyReplicas != ready {
		Edit(s.Cluster, live.Name, func(d *appsv1.Deployment) {
			d.Status = appsv1.DeploymentStatus{
				ObservedGeneration: d.Generation,
				Replicas:           size,
				UpdatedReplicas:    size,
				ReadyReplicas:      ready,
				Conditions:         d.Status.Conditions,
			}
		})
	}
}

func (s *Simulation) runCloneSet(live *cloneset.CloneSet) {
	if ofTeam(live) {
		return
	}
	size := ptr.Deref(live.Spec.Replicas, 1)
	ready := s.readyOf(live.Name, size, live.Status.Replicas)
	s.runPods(live, &live.Spec.Template, size, ready)
	status := cloneset.Status{
		ObservedGeneration:   live.Generation,
		Replicas:             size,
		UpdatedReplicas:      size,
		ReadyReplicas:        ready,
		UpdatedReadyReplicas: ready,
	}
	status.Conditions = live.Status.Conditions
	if !reflect.DeepEqual(status, live.Status) {
		Edit(s.Cluster, live.Name, func(c *cloneset.CloneSet) { c.Status = status })
	}
}

// Size returns the replicas that a workload of any kind is set to, or 0 if there is none.
func (c *Cluster) Size(workload string) int32 {
	asDeployment := Get[*appsv1.Deployment](c, workload)
	asCloneSet := Get[*cloneset.CloneSet](c, workload)
	stack := Get[*v1.Stack](c, workload)
	switch {
	case asDeployment != nil:
		return ptr.Deref(asDeployment.Spec.Replicas, 1)
	case asCloneSet != nil:
		return ptr.Deref(asCloneSet.Spec.Replicas, 1)
	case stack != nil && stack.Status.Group != nil:
		return stack.Status.Group.Replicas
	}
	return 0
}

// autoscale plays the HorizontalPodAutoscaler: it sets a workload to the size that Load asks for, within the bounds.
// Like the real one, it leaves a workload at zero replicas alone.
func (s *Simulation) autoscale(hpa *autoscalingv2.HorizontalPodAutoscaler) {
	target := hpa.Spec.ScaleTargetRef
	live := s.Size(target.Name)
	kind := model.Kind(target.Kind)
	stack := Get[*v1.Stack](s.Cluster, target.Name)
	if stack != nil && kind == model.KindStack {
		live = ptr.Deref(stack.Spec.Replicas, 0)
	}
	wanted := permitted(hpa, live, cmp.Or(s.Load[target.Name], live))
	size := min(max(wanted, ptr.Deref(hpa.Spec.MinReplicas, 1)), hpa.Spec.MaxReplicas)
	targetExists := s.objects[model.Key{Kind: kind, Namespace: hpa.Namespace, Name: target.Name}] != nil
	if live == 0 || size == live || !targetExists {
		return
	}
	switch kind {
	case model.KindStack:
		Edit(s.Cluster, target.Name, func(stack *v1.Stack) { stack.Spec.Replicas = &size })
	case cloneset.KindCloneSet:
		Edit(s.Cluster, target.Name, func(c *cloneset.CloneSet) { c.Spec.Replicas = &size })
	default:
		Edit(s.Cluster, target.Name, func(d *appsv1.Deployment) { d.Spec.Replicas = &size })
	}
}

// permitted returns the size that is wanted, unless the autoscaler's selectPolicy disables that direction.
// The bounds hold whatever the policy.
func permitted(hpa *autoscalingv2.HorizontalPodAutoscaler, live, wanted int32) int32 {
	behavior := ptr.Deref(hpa.Spec.Behavior, autoscalingv2.HorizontalPodAutoscalerBehavior{})
	rules := behavior.ScaleUp
	if wanted < live {
		rules = behavior.ScaleDown
	}
	if rules != nil && ptr.Deref(rules.SelectPolicy, "") == autoscalingv2.DisabledPolicySelect {
		return live
	}
	return wanted
}
