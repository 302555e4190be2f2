package sandbox_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
)

// app is one pod behind an Ingress and a RouteGroup, made without the daemon.
type app struct {
	namespace, host string
}

func deploy(t *testing.T) app {
	t.Helper()
	namespace := newNamespace(t)
	template, err := os.ReadFile("testdata/app.yaml")
	require.NoError(t, err)
	objects, err := manifest.Parse(bytes.ReplaceAll(template, []byte("NAMESPACE"), []byte(namespace)))
	require.NoError(t, err)
	require.NoError(t, cluster.Apply(t.Context(), namespace, objects...))

	a := app{namespace: namespace, host: namespace + ".example.org"}
	eventually(t, func(c *assert.CollectT) { assert.Equal(c, 5, sample(t.Context(), c, a.host, 5).Served["v1"]) })
	return a
}

func sample(ctx context.Context, t require.TestingT, host string, n int) load.Counts {
	require.NoError(t, cluster.Router.Sync(ctx))
	counts, err := load.Sample(ctx, cluster.Target(host), n)
	require.NoError(t, err)
	return counts
}

func (a app) pods(ctx context.Context, t require.TestingT) []corev1.Pod {
	pods, err := cluster.Kube.CoreV1().Pods(a.namespace).List(ctx, metav1.ListOptions{})
	require.NoError(t, err)
	return pods.Items
}

func (a app) annotatePod(t *testing.T, key, value string) {
	t.Helper()
	pod := a.pods(t.Context(), t)[0]
	_, err := cluster.Kube.CoreV1().Pods(a.namespace).Patch(t.Context(), pod.Name, types.MergePatchType,
		fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, key, value), metav1.PatchOptions{})
	require.NoError(t, err)
}

func TestRouterFollowsIngressesAndRouteGroups(t *testing.T) {
	t.Parallel()
	a := deploy(t)
	assert.Equal(t, map[string]int{"v1": 10}, sample(t.Context(), t, "group."+a.host, 10).Served)

	require.NoError(t,
		cluster.Kube.NetworkingV1().Ingresses(a.namespace).Delete(t.Context(), "app", metav1.DeleteOptions{}))
	assert.Equal(t, map[string]int{"status 404": 10}, sample(t.Context(), t, a.host, 10).Failures)
}

func TestDeletedPodsStopAnswering(t *testing.T) {
	t.Parallel()
	a := deploy(t)
	require.NoError(t, cluster.Kube.AppsV1().Deployments(a.namespace).Delete(t.Context(), "app", metav1.DeleteOptions{}))

	eventually(t, func(c *assert.CollectT) { assert.Empty(c, a.pods(t.Context(), c)) })
	assert.Equal(t, 10, sample(t.Context(), t, a.host, 10).Failed())
}

func TestPodFailsAShareOfRequests(t *testing.T) {
	t.Parallel()
	a := deploy(t)
	a.annotatePod(t, nodes.FailureRateAnnotation, "0.25")

	eventually(t, func(c *assert.CollectT) {
		assert.InDelta(c, 100, sample(t.Context(), c, a.host, 400).Failures["status 500"], 40)
	})
}

func TestBrokenPodSaysWhyAndDoesNotAnswer(t *testing.T) {
	t.Parallel()
	for fault, reason := range map[string]string{
		nodes.Crash:      "CrashLoopBackOff",
		nodes.NeverStart: "ImagePullBackOff",
		"misspelt":       "CreateContainerConfigError",
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			a := deploy(t)
			a.annotatePod(t, nodes.FaultAnnotation, fault)

			eventually(t, func(c *assert.CollectT) {
				waiting := a.pods(t.Context(), c)[0].Status.ContainerStatuses[0].State.Waiting
				require.NotNil(c, waiting)
				assert.Equal(c, reason, waiting.Reason)
			})
			assert.Equal(t, 10, sample(t.Context(), t, a.host, 10).Failed())
		})
	}
}

func TestJobsFinish(t *testing.T) {
	t.Parallel()
	for fault, outcome := range map[string]string{"": "Complete", nodes.Crash: "Failed"} {
		t.Run(outcome, func(t *testing.T) {
			t.Parallel()
			namespace := newNamespace(t)
			job, err := manifest.Parse(fmt.Appendf(nil, `
apiVersion: batch/v1
kind: Job
metadata: {name: job}
spec:
  backoffLimit: 0
  template:
    metadata: {annotations: {%s: %q}}
    spec: {restartPolicy: Never, containers: [{name: job, image: job}]}`, nodes.FaultAnnotation, fault))
			require.NoError(t, err)
			require.NoError(t, cluster.Apply(t.Context(), namespace, job...))

			eventually(t, func(c *assert.CollectT) {
				job, err := cluster.Kube.BatchV1().Jobs(namespace).Get(t.Context(), "job", metav1.GetOptions{})
				require.NoError(c, err)
				require.NotEmpty(c, job.Status.Conditions)
				assert.EqualValues(c, outcome, job.Status.Conditions[len(job.Status.Conditions)-1].Type)
			})
		})
	}
}

func TestRemovedFieldIsPruned(t *testing.T) {
	t.Parallel()
	example, err := manifest.Read(cluster.Path("docs/examples/01-stackset.yaml"))
	require.NoError(t, err)
	namespace := newNamespace(t)
	require.NoError(t, cluster.Apply(t.Context(), namespace, example...))

	set, err := cluster.Zalando.ZalandoV1().StackSets(namespace).Patch(t.Context(), "my-app", types.MergePatchType,
		[]byte(`{"spec":{"minReadyPercent":50}}`), metav1.PatchOptions{})
	require.NoError(t, err)
	assert.Zero(t, set.Spec.MinReadyPercent)
}

// Not parallel: it takes the API server from every other test.
func TestClusterOutlivesItsAPIServer(t *testing.T) {
	before := deploy(t)
	require.NoError(t, cluster.RestartAPIServer(t.Context()))

	assert.Equal(t, map[string]int{"v1": 10}, sample(t.Context(), t, before.host, 10).Served)
	deploy(t)
}
