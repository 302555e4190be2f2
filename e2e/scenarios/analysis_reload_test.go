package scenarios

import (
	"fmt"
	"os"
	"testing"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestEndpointsAreReloaded(t *testing.T) {
	t.Parallel()
	j := new(judge)
	j.rule(good)
	path := temporaryFile(t, "endpoints: []")
	edit := func(fields string) {
		text := fmt.Appendf(nil, "endpoints: [{name: judge, url: %q, %s}]", serve(t, j), fields)
		require.NoError(t, os.WriteFile(path+".new", text, 0o600))
		require.NoError(t, os.Rename(path+".new", path))
	}
	s := newNamespace(t, shared)
	s.applyTemplate("verdict", `metrics: [{count: 1, `+askJudge+`}]`)
	s.start(s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace, Args: []string{"--analysis-endpoints=" + path}}))
	run := func(name string) { s.applyExperiment(name, `analysis: [{template: verdict}]`) }
	awaitRefusal := func(name string) {
		s.eventually(func(t *assert.CollectT) {
			e := s.experiment(t, name)
			stalled := requireCondition(t, e, e.Status.Observation, zv1.ConditionStalled)
			assert.Contains(t, stalled.Message, "not one that this namespace may use")
		})
	}
	awaitFailing := func(want int) {
		s.eventually(func(t *assert.CollectT) {
			file := model.LabelSet{"file": model.LabelValue(path)}
			assert.EqualValues(t, want, metric(t, s, "stackset_file_reload_failing", file))
		})
	}

	run("early")
	awaitRefusal("early")
	edit("namespaces: [" + s.namespace + "]")
	s.awaitExperiment("early", zv1.VerdictSuccessful)

	edit("namespace: [other]")
	awaitFailing(1)
	s.awaitLog("endpoints[0].namespace: unknown field")
	run("meanwhile")
	s.awaitExperiment("meanwhile", zv1.VerdictSuccessful)

	edit("namespaces: [other]")
	awaitFailing(0)
	run("late")
	awaitRefusal("late")
}

func TestTheOverlayMountsEndpointsSoThatEditsArrive(t *testing.T) {
	t.Parallel()
	overlay := "resources: [../stackshift/docs/install]\n" + blockOf(t, "guides/install.md", "configMapGenerator:")
	objects := kustomize(t, overlay, "docs/examples/controller/endpoints.yaml")

	deployment, file := only[appsv1.Deployment](t, objects, "Deployment"), only[corev1.ConfigMap](t, objects, "ConfigMap")
	pod := deployment.Spec.Template.Spec
	assert.Equal(t, deployment.Namespace+"/stackset-controller-endpoints", file.Namespace+"/"+file.Name)
	assert.Contains(t, file.Data, "endpoints.yaml")
	assert.Equal(t, file.Name, pod.Volumes[0].ConfigMap.Name)
	assert.Equal(t, []corev1.VolumeMount{{Name: pod.Volumes[0].Name, MountPath: "/etc/stackshift", ReadOnly: true}},
		pod.Containers[0].VolumeMounts)
	assert.Contains(t, pod.Containers[0].Args, "--analysis-endpoints=/etc/stackshift/endpoints.yaml")
}
