package fleet

import (
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	port = 8080
	// keepSeconds keeps Stacks without traffic at their size, and so able to take it, for longer than any run.
	keepSeconds = 7 * 24 * 60 * 60
)

func versionName(version int) string { return "v" + strconv.Itoa(version) }

func stackName(set string, version int) string { return set + "-" + versionName(version) }

func image(set string, version int) string {
	return "registry.example.org/" + set + ":" + strconv.Itoa(version)
}

// Shape is what the StackSets of a fleet are like. The zero value has Ingresses and one plain container.
type Shape struct {
	// HTTPRoutes has them use the Gateway API.
	HTTPRoutes bool
	// LargePods gives them pod templates of 10 kB.
	LargePods bool
}

func (s Shape) stackSet(name string) *zv1.StackSet {
	set := plainStackSet(name)
	if s.HTTPRoutes {
		set.Spec.Routing = zv1.Routing{HTTPRoute: &zv1.HTTPRoute{
			ParentRefs: []gwv1.ParentReference{{Name: "public"}},
			Hostnames:  []gwv1.Hostname{gwv1.Hostname(name + ".example.org")}, BackendPort: port,
		}}
	}
	if s.LargePods {
		enlarge(&set.Spec.StackTemplate.Spec.PodTemplate.Spec, name)
	}
	return set
}

// enlarge adds two sidecars, settings and volumes. Each setting of the application's own container
// and each volume has its name in it, so no other application has the same.
func enlarge(pod *corev1.PodSpec, name string) {
	app := &pod.Containers[0]
	for i := range 60 {
		variable := corev1.EnvVar{Name: fmt.Sprintf("APPLICATION_SETTING_%02d", i)}
		if variable.Value = fmt.Sprintf("https://%s.backend-%02d.example.org/api/v2", name, i); i%6 == 0 {
			secret := &corev1.SecretKeySelector{Key: fmt.Sprint("credential-", i)}
			secret.Name, variable.Value = name+"-credentials", ""
			variable.ValueFrom = &corev1.EnvVarSource{SecretKeyRef: secret}
		}
		app.Env = append(app.Env, variable)
	}
	for i := range 8 {
		volume := corev1.Volume{Name: fmt.Sprint("settings-", i)}
		volume.ConfigMap = &corev1.ConfigMapVolumeSource{}
		volume.ConfigMap.Name = fmt.Sprint(name, "-settings-", i)
		pod.Volumes = append(pod.Volumes, volume)
		app.VolumeMounts = append(app.VolumeMounts, corev1.VolumeMount{Name: volume.Name, MountPath: "/etc/" + volume.Name})
	}
	for _, role := range []string{"proxy", "logs"} {
		sidecar := podSpec(role).Containers[0]
		sidecar.Name, sidecar.Ports = role, nil
		sidecar.Args = []string{"--application=" + name}
		for i := range 16 {
			option := corev1.EnvVar{Name: fmt.Sprintf("SIDECAR_OPTION_%02d", i), Value: role + "-default"}
			sidecar.Env = append(sidecar.Env, option)
		}
		pod.Containers = append(pod.Containers, sidecar)
	}
}

func plainStackSet(name string) *zv1.StackSet {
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
		Image:     image(name, 1),
		Ports:     []corev1.ContainerPort{{ContainerPort: port}},
		Resources: corev1.ResourceRequirements{Requests: size, Limits: size},
		ReadinessProbe: &corev1.Probe{
			ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(port)}},
		},
	}}}
}
