package scenarios

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackshift-io/stackshift/e2e/compat"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	"github.com/stackshift-io/stackshift/e2e/sandbox/kruise"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// upgradeNamespace is the same in every recording, as generated routes and hosts contain it.
const upgradeNamespace = "released"

// snapshotResources is what a recording of a cluster holds. Kubernetes makes the endpoints again.
var snapshotResources = []schema.GroupVersionResource{
	zv1.SchemeGroupVersion.WithResource("stackanalysistemplates"),
	stackSetResource, stacks, experiments,
	ingresses, routeGroupResource, httpRoutes, services,
	configMapResource, credentialsResource, volumeClaims,
	deployments, kruise.Resource, hpas, jobs,
	appsv1.SchemeGroupVersion.WithResource("controllerrevisions"),
	appsv1.SchemeGroupVersion.WithResource("replicasets"),
	pods,
}

// recordedReleases returns those in e2e/compat/releases.
func recordedReleases(t *testing.T) []compat.Release {
	t.Helper()
	releases, err := compat.Releases(shared.Path("."))
	require.NoError(t, err)
	return releases
}

// presentBuild builds this checkout's commands.
func presentBuild(t *testing.T) compat.Build {
	t.Helper()
	_, err := shared.Build(t.Context(), "kubectl-stackset")
	require.NoError(t, err)
	return compat.Build{Checkout: shared.Path("."), Binaries: filepath.Dir(binary(t))}
}

// newUpgradeScenario returns upgradeNamespace of a cluster that is the test's own, with no daemon yet.
func newUpgradeScenario(t *testing.T, cluster *sandbox.Cluster) *scenario {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: upgradeNamespace}}
	_, err := cluster.Kube.CoreV1().Namespaces().Create(t.Context(), namespace, metav1.CreateOptions{})
	require.NoError(t, err)
	s := &scenario{t: t, cluster: cluster, namespace: upgradeNamespace, history: cluster.Record(upgradeNamespace)}
	s.checker.DrainSlack = 100 * time.Millisecond
	t.Cleanup(s.finish)
	return s
}

// startForUpgrade runs a daemon with the features that the recorded apps use, and a judge that rules "good".
func (s *scenario) startForUpgrade(program string) {
	s.t.Helper()
	j := new(judge)
	j.rule(good)
	s.start(s.newDaemon(sandbox.DaemonOptions{
		Binary:    program,
		Namespace: s.namespace,
		Rules:     slices.Concat(fullRole(s.t), roleWith(s.t, "groups")),
		Args: []string{
			routeGroupsFlag, groupsFlag, "--enable-configmap-support", "--enable-pcs-support", "--pprof",
			endpointsFlag(s.t, endpoint{Name: "judge", URL: serve(s.t, j)}),
		},
	}))
}

// awaitOnlyMeasurements waits until, for longer than any app drains, the daemon writes nothing but measurements.
func (s *scenario) awaitOnlyMeasurements() {
	s.t.Helper()
	isOtherWrite := func(r apiproxy.Request) bool {
		isMeasurement := r.Resource == experiments.Resource && r.Subresource == "status"
		return r.IsWrite() && !isMeasurement
	}
	s.eventually(func(t *assert.CollectT) {
		before := len(s.daemon.API.Requests(isOtherWrite))
		require.NoError(t, s.daemon.AwaitPasses(patiently(s.t), 12))
		assert.Empty(t, last(40, s.daemon.API.Requests(isOtherWrite)[before:]), "further writes")
	})
}

// snapshot returns the namespace's objects of snapshotResources.
func (s *scenario) snapshot() (objects []*unstructured.Unstructured) {
	s.t.Helper()
	for _, resource := range snapshotResources {
		list, err := s.cluster.Dynamic.Resource(resource).Namespace(s.namespace).List(s.t.Context(), metav1.ListOptions{})
		require.NoError(s.t, err)
		for i := range list.Items {
			objects = append(objects, &list.Items[i])
		}
	}
	return objects
}

// restoreObjects puts objects into etcd as they are, and waits until the API server's caches have them.
func (s *scenario) restoreObjects(objects []*unstructured.Unstructured) {
	s.t.Helper()
	for _, object := range objects {
		require.NoError(s.t, s.cluster.Restore(s.t.Context(), object))
	}
	for _, object := range objects {
		s.eventually(func(t *assert.CollectT) {
			_, err := s.clientFor(object).Get(s.t.Context(), object.GetName(), metav1.GetOptions{ResourceVersion: "0"})
			assert.NoError(t, err)
		})
	}
}

// annotateCommand gives a command for the present step, in the released form of the annotation.
func (s *scenario) annotateCommand(verb string, status *zv1.ReleaseStatus) {
	s.t.Helper()
	command := fmt.Sprintf("%s attempt=%d step=%d", verb, status.Attempt, status.Step)
	s.patchObject(stacks, status.Target,
		fmt.Sprintf(`{"metadata": {"annotations": {"stackset-controller.zalando.org/command": %q}}}`, command))
}
