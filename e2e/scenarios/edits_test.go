package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestEditedInlineDataShipsAndAnEditedHostIsReported(t *testing.T) {
	s := newScenarioWithRole(t, fullRole(t), "--enable-configmap-support")
	mode := func(value string) edit {
		return func(set *zv1.StackSet) {
			spec, ref := &set.Spec.StackTemplate.Spec, corev1.LocalObjectReference{Name: "app-v1-settings"}
			inline := &zv1.InlineConfigMap{Name: ref.Name, Data: map[string]string{"MODE": value}}
			spec.ConfigurationResources = []zv1.ConfigurationResource{{ConfigMap: inline}}
			source := corev1.EnvFromSource{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: ref}}
			spec.PodTemplate.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{source}
		}
	}
	modeOf := func(stack string) string {
		name := s.deployment(t, stack).Spec.Template.Spec.Containers[0].EnvFrom[0].ConfigMapRef.Name
		return get(t.Context(), t, s.cluster.Kube.CoreV1().ConfigMaps(s.namespace), name).Data["MODE"]
	}
	a := s.deployReleased(`steps: []`, onTemplateChange(zv1.OnChangeNewStack), mode("one"))

	a.update(mode("two"))
	var edited string
	a.awaitStatus(func(t *assert.CollectT, status *zv1.ReleaseStatus) {
		edited = status.Stable
		assert.NotEqual(t, "app-v1", edited)
	})
	assert.Equal(t, []string{"one", "two"}, []string{modeOf("app-v1"), modeOf(edited)})
	a.update(mode("one"))
	a.awaitStable("v1")

	a.update(func(set *zv1.StackSet) { set.Spec.Ingress.Hosts = append(set.Spec.Ingress.Hosts, "new."+a.host) })
	warning := a.await(zv1.ConditionWarning)
	assert.EqualValues(t, zv1.ReasonTemplateIgnored, warning.Reason)
	assert.Contains(t, warning.Message, "spec.ingress.hosts")
	assert.Equal(t, []string{"app-v1", edited}, s.names(t, stacks))
}
