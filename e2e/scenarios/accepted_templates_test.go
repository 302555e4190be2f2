package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Each of these is valid in a Deployment, and takes more than a copy to be valid in a Stack's other objects.
func TestWhatADeploymentAcceptsServes(t *testing.T) {
	s := newScenario(t)
	for name, change := range map[string]edit{
		"slow": func(set *zv1.StackSet) { set.Spec.StackTemplate.Spec.MinReadySeconds = 600 },
		"side": func(set *zv1.StackSet) {
			pod := &set.Spec.StackTemplate.Spec.PodTemplate.Spec
			pod.InitContainers = []corev1.Container{{
				Name: "proxy", Image: "proxy", RestartPolicy: new(corev1.ContainerRestartPolicyAlways),
				Ports: pod.Containers[0].Ports,
			}}
			pod.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 9090}}
		},
		"twice": func(set *zv1.StackSet) {
			pod := &set.Spec.StackTemplate.Spec.PodTemplate.Spec
			pod.Containers = append(pod.Containers, corev1.Container{Name: "b", Image: "b", Ports: pod.Containers[0].Ports})
		},
		"zero": autoscaled(0, 5, zv1.Metric{Type: zv1.MetricCPU, AverageUtilization: new(int32(50))}),
	} {
		a := s.deploy(name, change)
		a.assertServed(weights{"v1": 100})
		assert.NotContains(t, trueConditions(a.stack(t, name+"-v1").Status.Observation), zv1.ConditionStalled, name)
	}
}
