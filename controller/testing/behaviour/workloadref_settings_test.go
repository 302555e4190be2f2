package behaviour_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/release"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestTemplatesWithNewLabelsAreReleasedWhateverSelectsThem(t *testing.T) {
	for name, configure := range map[string]func(*appsv1.DeploymentSpec, *corev1.ServiceSpec){
		"matchExpressions": func(d *appsv1.DeploymentSpec, _ *corev1.ServiceSpec) {
			d.Selector.MatchExpressions = []metav1.LabelSelectorRequirement{
				{Key: "example.org/team", Operator: metav1.LabelSelectorOpExists},
			}
		},
		"a headless Service": func(_ *appsv1.DeploymentSpec, s *corev1.ServiceSpec) { s.ClusterIP = corev1.ClusterIPNone },
		"a node port": func(_ *appsv1.DeploymentSpec, s *corev1.ServiceSpec) {
			s.Type, s.Ports[0].NodePort = corev1.ServiceTypeNodePort, 30080
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, service := newFixture(t), sim.NewService()
			workload, _ := sim.NewWorkload(v1.WorkloadDeployment, 4).(*appsv1.Deployment)
			configure(&workload.Spec, &service.Spec)
			f.Install(workload, service)
			f.drain()
			f.refer()
			ship := func(tag string) {
				amend(f, func(d *appsv1.Deployment) {
					d.Spec.Template.Spec.Containers[0].Image, d.Spec.Template.Labels["version"] = sim.Image(tag), tag
				})
				f.drain()
			}
			for _, tag := range []string{"v2", "v3"} {
				ship(tag)
				f.order(release.Promote, tag)
				f.drain()
				f.wantAlone(tag, 4)
			}
			ship("v2")
			f.drain()
			f.wantAlone("v2", 4)
			f.wantEndpoints(sim.Shop, sim.Tally{"v2": 4})
			f.optOut()
		})
	}
}
