package simulation

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/loan"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	"github.com/stackshift-io/stackshift/core/workload/deployment"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Shop is the name of a team's own workload, and of its Service and its autoscaler.
const Shop = "shop"

// labelTeam marks the workloads that have real pods, and those pods. Those of Stacks have only counts.
const labelTeam = "example.org/team"

func ofTeam(obj model.Object) bool { return obj.GetLabels()[labelTeam] != "" }

// Image returns the image of Shop with some tag. The simulation knows each revision by that tag.
func Image(tag string) string { return Shop + ":" + tag }

func tagOf(spec *corev1.PodSpec) string {
	return strings.TrimPrefix(spec.Containers[0].Image, Image(""))
}

// NewWorkload returns Shop as a Deployment or a CloneSet, at the tag v1 and with the label that opts it in to App.
func NewWorkload(kind v1.Workload, replicas int32) model.Object {
	meta := metav1.ObjectMeta{Name: Shop, Labels: map[string]string{labelTeam: Shop, v1.LabelReleasedBy: App}}
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": Shop}}
	template := NewApp().Spec.StackTemplate.Spec.PodTemplate
	template.Labels, template.Spec.Containers[0].Image = map[string]string{"app": Shop, labelTeam: Shop}, Image("v1")
	if kind != v1.WorkloadCloneSet {
		spec := appsv1.DeploymentSpec{Replicas: &replicas, Selector: selector, Template: template}
		return &appsv1.Deployment{ObjectMeta: meta, Spec: spec}
	}
	// The strategies are as Kruise's webhook fills them in.
	return &cloneset.CloneSet{ObjectMeta: meta, Spec: cloneset.Spec{
		Replicas: &replicas, Selector: selector, Template: template, CloneSet: v1.CloneSet{
			ScaleStrategy: &runtime.RawExtension{Raw: []byte(`{}`)},
			UpdateStrategy: &runtime.RawExtension{
				Raw: []byte(`{"maxSurge":0,"maxUnavailable":"20%","partition":0,"type":"ReCreate"}`),
			},
		},
	}}
}

// NewService returns the team's Service for Shop.
func NewService() *corev1.Service {
	return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: Shop}, Spec: corev1.ServiceSpec{
		Type: corev1.ServiceTypeClusterIP, Selector: map[string]string{"app": Shop},
		Ports: []corev1.ServicePort{
			{Name: "http", Port: 80, TargetPort: intstr.FromString("http"), Protocol: corev1.ProtocolTCP},
		},
	}}
}

// NewHPA returns the team's autoscaler for Shop.
func NewHPA(kind v1.Workload, least, most int32) *autoscalingv2.HorizontalPodAutoscaler {
	return &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Name: Shop},
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{Kind: string(kind), Name: Shop},
			MinReplicas:    &least, MaxReplicas: most,
		},
	}
}

// Referring replaces the template by a reference to Shop and its Service.
func Referring(kind v1.Workload) Option {
	return func(set *v1.StackSet) {
		set.Spec.StackTemplate = v1.StackTemplate{}
		set.Spec.WorkloadRef = &v1.WorkloadRef{Kind: kind, Name: Shop, Service: Shop}
		set.Spec.Release = cmp.Or(set.Spec.Release, &v1.Release{})
	}
}

// Install creates objects as the team, and has the audit follow Shop from then on.
func (c *Cluster) Install(objects ...model.Object) {
	if c.audit == nil {
		c.audit = newAudit()
	}
	for _, obj := range objects {
		obj = clone(obj)
		obj.SetNamespace(Namespace)
		setDefaults(obj)
		c.audit.manifests[model.KeyOf(obj)] = obj
		c.Put(obj)
	}
}

// Amend changes an installed object as the team, both in its manifest and in the cluster.
func (c *Cluster) Amend(kind model.Kind, edit func(model.Object)) {
	key := model.Key{Kind: kind, Namespace: Namespace, Name: Shop}
	manifest, live := clone(c.audit.manifests[key]), clone(c.objects[key])
	edit(manifest)
	edit(live)
	c.audit.manifests[key] = manifest
	c.Put(live)
}

// Workload returns Shop, or nil.
func (c *Cluster) Workload() model.Object {
	key := model.Key{Kind: cloneset.KindCloneSet, Namespace: Namespace, Name: Shop}
	return cmp.Or(c.objects[key], c.objects[model.Key{Kind: deployment.KindDeployment, Namespace: Namespace, Name: Shop}])
}

// partsOf points into a Deployment or a CloneSet.
func partsOf(workload model.Object) (template *corev1.PodTemplateSpec, replicas *int32) {
	switch workload := workload.(type) {
	case *appsv1.Deployment:
		return &workload.Spec.Template, workload.Spec.Replicas
	case *cloneset.CloneSet:
		return &workload.Spec.Template, workload.Spec.Replicas
	}
	return nil, nil
}

// Ship gives Shop the image of some tag.
func (c *Cluster) Ship(tag string) {
	c.Amend(model.KindOf(c.Workload()), func(workload model.Object) {
		template, _ := partsOf(workload)
		template.Spec.Containers[0].Image = Image(tag)
	})
}

// Scale sets the replicas of Shop, as kubectl scale does.
func (c *Cluster) Scale(size int32) {
	workload := clone(c.Workload())
	_, replicas := partsOf(workload)
	*replicas = size
	c.Put(workload)
}

// ReleaseBy sets the label by which Shop opts in, or takes it off for no name.
func (c *Cluster) ReleaseBy(name string) {
	c.Amend(model.KindOf(c.Workload()), func(workload model.Object) {
		if workload.GetLabels()[v1.LabelReleasedBy] = name; name == "" {
			delete(workload.GetLabels(), v1.LabelReleasedBy)
		}
	})
}

// Revision returns the version of the last Stack that was made for a tag.
func (c *Cluster) Revision(tag string) string { return c.audit.versions[tag] }

// Tag returns the tag of a revision's Stack, or the name itself for any other Stack.
func (c *Cluster) Tag(stack string) string {
	version := strings.TrimPrefix(stack, App+"-")
	return cmp.Or(c.audit.tags[version], version)
}

// Tally holds numbers of pods by tag.
type Tally = map[string]int32

func (c *Cluster) tally(counts func(*corev1.Pod) bool) Tally {
	pods := Tally{}
	for _, obj := range c.objects {
		if pod, isPod := obj.(*corev1.Pod); isPod && ofTeam(pod) && active(pod) && counts(pod) {
			pods[tagOf(&pod.Spec)]++
		}
	}
	return pods
}

// Pods counts those of Shop that are neither terminating nor ended.
func (c *Cluster) Pods() Tally { return c.tally(func(*corev1.Pod) bool { return true }) }

// Endpoints counts the ready pods of Shop that a Service selects.
func (c *Cluster) Endpoints(name string) Tally {
	service := Get[*corev1.Service](c, name)
	return c.tally(func(pod *corev1.Pod) bool {
		return service != nil && podReady(pod) && change.Includes(pod.Labels, service.Spec.Selector)
	})
}

// TagWeights is Reported by tag.
func (c *Cluster) TagWeights() Split {
	split := Split{}
	for version, weight := range c.Reported() {
		split[c.Tag(version)] += weight
	}
	return split
}

// Unreturned returns how the installed objects differ from what the team has written, if they do.
// The replicas are the last that the team or its autoscaler has set.
func (c *Cluster) Unreturned() error {
	var errs []error
	for key, manifest := range c.audit.manifests {
		manifest = clone(manifest)
		if _, replicas := partsOf(manifest); replicas != nil {
			*replicas = c.audit.replicas
		}
		if c.objects[key] == nil {
			errs = append(errs, fmt.Errorf("%s is gone", key))
		} else if got, want := asWritten(c.objects[key]), asWritten(manifest); got != want {
			errs = append(errs, fmt.Errorf("%s is\n%s, but was written as\n%s", key, got, want))
		}
	}
	return errors.Join(errs...)
}

// asWritten returns the parts of an object that only its author sets, as JSON with sorted keys.
func asWritten(obj model.Object) string {
	var parts struct{ Spec any }
	decode(change.Encode(obj), &parts)
	annotations := change.Overlay(obj.GetAnnotations())
	delete(annotations, annotationRevision)
	owners := append([]metav1.OwnerReference{}, obj.GetOwnerReferences()...)
	return string(change.Encode([]any{change.Overlay(obj.GetLabels()), annotations, owners, parts.Spec}))
}

// actForTeams takes one step of the controllers behind the teams' own workloads, each after the one before.
func (c *Cluster) actForTeams() {
	for _, live := range list[*loan.ScaledObject](c) {
		c.runKEDA(live)
	}
	for _, live := range list[*appsv1.Deployment](c) {
		if ofTeam(live) {
			c.rollOut(live)
		}
	}
	for _, live := range list[*appsv1.ReplicaSet](c) {
		c.runReplicaSet(live)
	}
	for _, live := range list[*cloneset.CloneSet](c) {
		if ofTeam(live) {
			c.runKruise(live)
		}
	}
}

// runKEDA keeps an HPA with KEDA's default bounds, unless the ScaledObject is paused.
func (c *Cluster) runKEDA(live *loan.ScaledObject) {
	hpa := NewHPA(cmp.Or(v1.Workload(live.Spec.ScaleTargetRef.Kind), v1.WorkloadDeployment), 1, maxPods)
	hpa.Name, hpa.OwnerReferences = "keda-hpa-"+live.Name, controllerOf(live)
	if live.Annotations["autoscaling.keda.sh/paused"] == "true" {
		c.Delete(model.KindHPA, hpa.Name)
	} else if Get[*autoscalingv2.HorizontalPodAutoscaler](c, hpa.Name) == nil {
		c.Put(hpa)
	}
}
