package outage

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/gateway"
	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
	"github.com/stackshift-io/stackshift/e2e/sandbox/realnode"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	namespace = metav1.NamespaceDefault
	stable    = "v1"
	// units is the size of each Stack. Half of them keep it healthy, so it is the last one's failure that counts.
	units = 2
	port  = 8080
	// drainSeconds outlasts Traefik's throttle.
	drainSeconds = 3
)

// front is a router. Sync returns once it follows the routes as they were at the call.
type front interface {
	Address() netip.AddrPort
	Sync(ctx context.Context) error
}

// application is the StackSet of one case and one router. It keeps its first version, and each round brings it another.
type application struct {
	cluster      *sandbox.Cluster
	kind, router string
	front        front
}

func (a *application) name() string { return a.kind + "-" + a.router }

func (a *application) host() string { return a.name() + "." + sandbox.ClusterDomain }

func (a *application) target() load.Target {
	return load.Target{Router: a.front.Address(), Host: a.host()}
}

func (a *application) create(ctx context.Context) error {
	set := &zv1.StackSet{ObjectMeta: metav1.ObjectMeta{Name: a.name()}}
	template := &set.Spec.StackTemplate.Spec
	template.Version, template.Replicas = stable, new(int32(units))
	template.PodTemplate.Spec.Containers = []corev1.Container{container()}
	if a.kind == group {
		template.Group = &zv1.Group{Size: new(int32(2))}
	}
	set.Spec.Release = a.plan()
	set.Spec.StackLifecycle.DrainSeconds = new(int32(drainSeconds))
	if a.router == traefik {
		set.Spec.HTTPRoute = &zv1.HTTPRoute{
			ParentRefs:  []gwv1.ParentReference{{Name: gateway.Name}},
			Hostnames:   []gwv1.Hostname{gwv1.Hostname(a.host())},
			BackendPort: port,
		}
	} else {
		set.Spec.Ingress = &zv1.Ingress{Hosts: []string{a.host()}, BackendPort: intstr.FromInt32(port)}
	}
	_, err := a.cluster.Zalando.ZalandoV1().StackSets(namespace).Create(ctx, set, metav1.CreateOptions{})
	return err
}

func (a *application) plan() *zv1.Release {
	if a.kind == watch {
		return &zv1.Release{Watch: &zv1.Watch{Duration: metav1.Duration{Duration: time.Hour}}}
	}
	return &zv1.Release{Steps: []zv1.Step{
		{Replicas: new(intstr.FromString("100%")), Weight: new(zv1.Weight(50)), Approve: true},
	}}
}

func container() corev1.Container {
	return corev1.Container{
		Name:  "app",
		Image: realnode.AppImage,
		Ports: []corev1.ContainerPort{{ContainerPort: port}},
		Env: []corev1.EnvVar{{Name: "VERSION", ValueFrom: &corev1.EnvVarSource{
			FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.labels['" + zv1.LabelStackVersion + "']"},
		}}},
		// The long timeout keeps a busy machine from making a pod unready.
		ReadinessProbe: &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/ready", Port: intstr.FromInt32(port)}},
			PeriodSeconds: 1, FailureThreshold: 1, TimeoutSeconds: 15,
		},
	}
}

func (a *application) ship(ctx context.Context, version string) error {
	patch := fmt.Appendf(nil, `{"spec": {"stackTemplate": {"spec": {"version": %q}}}}`, version)
	_, err := a.cluster.Zalando.ZalandoV1().StackSets(namespace).Patch(ctx, a.name(), types.MergePatchType, patch,
		metav1.PatchOptions{})
	return err
}

// checkServes returns nil once a version has its traffic, and no pod is left of any but that and the stable one.
func (a *application) checkServes(ctx context.Context, version string) error {
	set, err := a.cluster.Zalando.ZalandoV1().StackSets(namespace).Get(ctx, a.name(), metav1.GetOptions{})
	if err != nil {
		return err
	}
	routed := meta.IsStatusConditionTrue(set.Status.Conditions, zv1.ConditionReady)
	if status := set.Status.Release; version != stable {
		routed = status != nil && status.Candidate == a.name()+"-"+version && status.StepRoutedAt != nil
	}
	if !routed {
		return fmt.Errorf("%s is not routed: %+v", version, set.Status.Conditions)
	}
	old, err := a.pods(ctx, fmt.Sprintf("%s notin (%s, %s)", zv1.LabelStackVersion, stable, version))
	if err == nil && len(old) > 0 {
		err = fmt.Errorf("pod %s is left of an earlier round", old[0].Name)
	}
	return err
}

// clear gives a broken version up, and returns once its pods are gone.
// Their restarts would otherwise take processor time from the next case.
func (a *application) clear(ctx context.Context, version string) error {
	zalando := a.cluster.Zalando.ZalandoV1()
	set, err := zalando.StackSets(namespace).Get(ctx, a.name(), metav1.GetOptions{})
	if err != nil {
		return err
	}
	if status := set.Status.Release; a.kind != watch { // A watch has rolled back by itself.
		abort := release.Command{Verb: release.Abort, Attempt: status.Attempt, Step: status.Step, ID: version}
		patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, zv1.AnnotationCommand, abort)
		_, err = zalando.Stacks(namespace).Patch(ctx, status.Candidate, types.MergePatchType, patch, metav1.PatchOptions{})
		if err != nil {
			return err
		}
	}
	return await(ctx, func() error {
		left, err := a.pods(ctx, zv1.LabelStackVersion+"="+version)
		if err == nil && len(left) > 0 {
			err = fmt.Errorf("pod %s is left", left[0].Name)
		}
		return err
	})
}

// servingPods returns those that get a version's requests, which leaves out the one worker of each group.
func (a *application) servingPods(ctx context.Context, version string) ([]corev1.Pod, error) {
	pods, err := a.pods(ctx, fmt.Sprintf("%s=%s,%s!=1", zv1.LabelStackVersion, version, zv1.LabelMemberIndex))
	if err == nil && len(pods) != units {
		err = fmt.Errorf("%s has %d pods that serve, not %d", version, len(pods), units)
	}
	return pods, err
}

func (a *application) pods(ctx context.Context, selector string) ([]corev1.Pod, error) {
	list, err := a.cluster.Kube.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{
		LabelSelector: zv1.LabelStackSet + "=" + a.name() + "," + selector,
	})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}
