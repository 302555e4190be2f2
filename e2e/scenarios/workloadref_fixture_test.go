package scenarios

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const withWorkloadRef = "--enable-workloadref-support"

// keptDeployment takes its labels and its image's tag.
const keptDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: app, labels: {%s}}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec: {containers: [{name: app, image: "app:%s", ports: [{containerPort: 8080}]}]}
`

const keptOptIn = zv1.LabelReleasedBy + ": app"

// keptApp is a workload that its team keeps, with the StackSet that releases it. Both are named app.
type keptApp struct {
	releasedApp

	// versionOf tells the test's own name for a pod's template, and hashes has the revision of each that has had pods.
	versionOf func(*corev1.Pod) string
	hashes    map[string]string
	// asked returns how many pods all revisions are to have.
	asked func(require.TestingT) int64
}

func (s *scenario) keptApp(versionOf func(*corev1.Pod) string) keptApp {
	a := &app{scenario: s, name: "app", host: "app." + s.namespace + "." + sandbox.ClusterDomain}
	asked := func(t require.TestingT) (pods int64) {
		for _, set := range s.replicaSets(t) {
			pods += int64(*set.Spec.Replicas)
		}
		return pods
	}
	return keptApp{releasedApp: releasedApp{a}, versionOf: versionOf, hashes: map[string]string{}, asked: asked}
}

func (s *scenario) replicaSets(t require.TestingT) []appsv1.ReplicaSet {
	list, err := s.cluster.Kube.AppsV1().ReplicaSets(s.namespace).List(s.t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	return list.Items
}

// createKeptService does not apply the Service, as one that is applied server-side cannot be pinned.
func (s *scenario) createKeptService() {
	s.t.Helper()
	_, err := s.cluster.Kube.CoreV1().Services(s.namespace).Create(s.t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "app"},
		Spec: corev1.ServiceSpec{
			Selector: map[string]string{"app": "app"}, Ports: []corev1.ServicePort{{Port: appPort}},
		},
	}, metav1.CreateOptions{})
	require.NoError(s.t, err)
}

// newDeploymentApp returns a parallel scenario with a Service, and a Deployment at version 1 that has not opted in.
func newDeploymentApp(t *testing.T) keptApp {
	t.Helper()
	rules, err := shared.ComponentRules("workloadref")
	require.NoError(t, err)
	s := newScenarioWithRole(t, append(fullRole(t), rules...), withWorkloadRef)
	s.createKeptService()
	s.applyText(fmt.Sprintf(keptDeployment, "", "1"))
	a := s.keptApp(func(pod *corev1.Pod) string { return strings.TrimPrefix(pod.Spec.Containers[0].Image, "app:") })
	a.awaitPods(map[string]int{"1": 1})
	return a
}

// awaitPods waits until just these pods are asked for, and all are ready. It returns their names by version.
func (a keptApp) awaitPods(want map[string]int) (names map[string][]string) {
	a.t.Helper()
	a.eventually(func(t *assert.CollectT) {
		list, err := a.cluster.Kube.CoreV1().Pods(a.namespace).
			List(a.t.Context(), metav1.ListOptions{LabelSelector: appsv1.DefaultDeploymentUniqueLabelKey})
		require.NoError(t, err)
		names = map[string][]string{}
		have := map[string]int{}
		for i := range list.Items {
			pod := &list.Items[i]
			version := a.versionOf(pod)
			names[version], a.hashes[version] = append(names[version], pod.Name), pod.Labels["pod-template-hash"]
			have[version]++
			assert.True(t, model.ListedPodOf(pod).Ready, "%s is ready", pod.Name)
		}
		assert.Equal(t, want, have)
		assert.EqualValues(t, len(list.Items), a.asked(t))
	})
	return names
}

// awaitRolledOut waits until the Deployment is held, and runs just some pods as its own. It returns their names.
func (a keptApp) awaitRolledOut(version string, pods int) []string {
	a.t.Helper()
	names := a.awaitPods(map[string]int{version: pods})[version]
	a.awaitStatus(func(t *assert.CollectT, status *zv1.ReleaseStatus) {
		assert.Equal(t, a.name+"-"+a.hashes[version], status.Stable)
		assert.Nil(t, status.Plan)
		deployment := a.deployment(t, a.name)
		assert.True(t, deployment.Spec.Paused)
		for _, set := range a.replicaSets(t) {
			assert.True(t, *set.Spec.Replicas == 0 || metav1.IsControlledBy(&set, deployment), set.Name)
		}
	})
	return names
}

func (a keptApp) object(t require.TestingT, resource schema.GroupVersionResource) *unstructured.Unstructured {
	object, err := a.cluster.Dynamic.Resource(resource).Namespace(a.namespace).
		Get(a.t.Context(), a.name, metav1.GetOptions{})
	require.NoError(t, err)
	return object
}

// written returns, as YAML, all that a user can write of some objects.
func (a keptApp) written(t require.TestingT, resources ...schema.GroupVersionResource) string {
	var parts []any
	for _, resource := range resources {
		object := a.object(t, resource)
		parts = append(parts, object.GetLabels(), object.GetAnnotations(), object.GetOwnerReferences(),
			object.GetFinalizers(), object.Object["spec"])
	}
	text, err := yaml.Marshal(parts)
	require.NoError(t, err)
	return string(text)
}

// awaitStep waits until a step has its pods and asks for approval.
func (a keptApp) awaitStep(candidate string, step int32, pods map[string]int) map[string][]string {
	a.t.Helper()
	names := a.awaitPods(pods)
	a.awaitApprovalOf(a.hashes[candidate], step)
	return names
}
