package fleet

import (
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	port = 8080
	// keepSeconds keeps Stacks without traffic at their size, and so able to take it, for longer than any run.
	keepSeconds = 7 * 24 * 60 * 60
)

func versionName(version int) string { return "v" + strconv.Itoa(version) }

func stackName(set string, version int) string { return set + "-" + versionName(version) }

func stackSet(name string) *zv1.StackSet {
	return &zv1.StackSet{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{zv1.LabelApplication: name}},
		Spec: zv1.StackSetSpec{
			Routing: zv1.Routing{
				Ingress: &zv1.Ingress{Hosts: []string{name + ".example.org"}, BackendPort: intstr.FromInt32(port)},
			},
			StackLifecycle: zv1.StackLifecycle{ScaledownTTLSeconds: new(int64(keepSeconds))},
			StackTemplate: zv1.StackTemplate{Spec: zv1.StackTemplateSpec{
				Version: versionName(1),
				Application: zv1.Application{
					Replicas:    new(int32(2)),
					PodTemplate: corev1.PodTemplateSpec{Spec: podSpec(name)},
					Autoscaler: &zv1.Autoscaler{
						MinReplicas: new(int32(2)), MaxReplicas: 10,
						Metrics: []zv1.Metric{{Type: zv1.MetricCPU, AverageUtilization: new(int32(60))}},
					},
				},
			}},
		},
	}
}

func foreignDeployment(name string) *appsv1.Deployment {
	labels := map[string]string{"app": name}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: podSpec(name)},
		},
	}
}

func podSpec(name string) corev1.PodSpec {
	size := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("100m"),
		corev1.ResourceMemory: resource.MustParse("128Mi"),
	}
	return corev1.PodSpec{Containers: []corev1.Container{{
		Name:      "app",
		Image:     "registry.example.org/" + name + ":1",
		Ports:     []corev1.ContainerPort{{ContainerPort: port}},
		Resources: corev1.ResourceRequirements{Requests: size, Limits: size},
		ReadinessProbe: &corev1.Probe{
			ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(port)}},
		},
	}}}
}
