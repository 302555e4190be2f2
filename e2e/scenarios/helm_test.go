package scenarios

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestHelmInstallsUpgradesAndUninstalls(t *testing.T) {
	t.Parallel()
	binaries.Helm.Need(t)
	var ours []string
	cluster := newCluster(t, sandbox.Options{EditCRDs: func(crds sandbox.CRDs) (sandbox.CRDs, error) {
		return slices.DeleteFunc(crds, func(crd *unstructured.Unstructured) bool {
			if strings.Contains(crd.GetName(), "stack") {
				ours = append(ours, crd.GetName())
			}
			return slices.Contains(ours, crd.GetName())
		}), nil
	}})
	require.Len(t, ours, 5)
	s := newNamespace(t, cluster)
	h := newHelm(t, cluster, "stackshift")
	crd := func(name string) *unstructured.Unstructured {
		definitions := schema.GroupVersionResource{
			Group:    "apiextensions.k8s.io",
			Version:  "v1",
			Resource: "customresourcedefinitions",
		}
		found, err := cluster.Dynamic.Resource(definitions).Get(t.Context(), name, metav1.GetOptions{})
		require.NoError(t, err)
		return found
	}

	older := h
	older.chart = chartWithoutReleases(t)
	older.apply(noFeatures)
	require.NotContains(t, specFields(crd("stacksets.zalando.org")), "release")
	s.eventually(func(t *assert.CollectT) {
		assert.Empty(t, s.names(t, zv1.SchemeGroupVersion.WithResource("stacksets")))
	})
	first := s.startRelease(h)
	a := releasedApp{s.deploy("app")}
	require.NoError(t, first.Stop(patiently(t)))
	assert.Empty(t, forbidden(first), "with every feature off")
	assert.False(t, s.releaseMay(t, h, "create", "batch", "jobs", s.namespace))

	h.apply(allFeatures)
	require.Contains(t, specFields(crd("stacksets.zalando.org")), "release")
	s.eventually(func(t *assert.CollectT) { assert.True(t, s.releaseMay(t, h, "create", "batch", "jobs", s.namespace)) })
	second := s.startRelease(h)
	a.update(s.releasePlan(`steps: [{weight: 50}]`))
	a.awaitStable("v1")
	a.update(version("v2"))
	a.awaitStable("v2")
	require.NoError(t, second.Stop(patiently(t)))
	assert.Empty(t, forbidden(second), "with every feature on")
	record := get(t.Context(), t, cluster.Kube.CoreV1().Secrets(h.namespace), "sh.helm.release.v1."+releaseName+".v2")
	stored := record.Data["release"]
	t.Logf("The release takes %d KiB", len(stored)/1024)
	assert.Less(t, len(stored), corev1.MaxSecretSize*2/3, "the release leaves room for the CRDs to grow")

	h.run("uninstall", releaseName)
	_, err := cluster.Kube.RbacV1().ClusterRoles().Get(t.Context(), h.namespace+":"+releaseName, metav1.GetOptions{})
	assert.True(t, apierrors.IsNotFound(err), "the role is gone: %v", err)
	_, err = cluster.Kube.AppsV1().Deployments(h.namespace).Get(t.Context(), releaseName, metav1.GetOptions{})
	assert.True(t, apierrors.IsNotFound(err), "the Deployment is gone: %v", err)
	for _, name := range ours {
		assert.Nil(t, crd(name).GetDeletionTimestamp(), name)
	}
	assert.Nil(t, a.stackSet(t).DeletionTimestamp)
	a.assertAnswers("v2", nil)

	h.run(h.with(nil, "install", "--take-ownership", "--force-conflicts", "successor")...)
	assert.Equal(t, "successor", crd("stacksets.zalando.org").GetAnnotations()["meta.helm.sh/release-name"])
}

func specFields(crd *unstructured.Unstructured) map[string]any {
	versions, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
	fields, _, _ := unstructured.NestedFieldNoCopy(versions.([]any)[0].(map[string]any), "schema", "openAPIV3Schema",
		"properties", "spec", "properties")
	return fields.(map[string]any)
}

// chartWithoutReleases stands for an older chart: its StackSets have no spec.release.
func chartWithoutReleases(t *testing.T) string {
	t.Helper()
	chart := t.TempDir()
	require.NoError(t, os.CopyFS(chart, os.DirFS(shared.Path(chartPath))))
	path := filepath.Join(chart, "charts/crds/generated/stacksets.yaml")
	crds, err := manifest.Read(path)
	require.NoError(t, err)
	delete(specFields(crds[0]), "release")
	versions, _, _ := unstructured.NestedFieldNoCopy(crds[0].Object, "spec", "versions")
	unstructured.RemoveNestedField(versions.([]any)[0].(map[string]any), "schema", "openAPIV3Schema", "properties", "spec",
		"x-kubernetes-validations")
	text, err := json.Marshal(crds[0])
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, text, 0o600))
	return chart
}

func TestHelmReleaseForOneNamespaceAnalysesWithItsCredentials(t *testing.T) {
	t.Parallel()
	binaries.Helm.Need(t)
	// The controller lives in one namespace, and manages another.
	h := newHelm(t, shared, newNamespace(t, shared).namespace)
	s := newNamespace(t, shared)
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer open-sesame" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, `{"scores": %s}`, good)
	}))
	_, err := shared.Kube.CoreV1().Secrets(h.namespace).Create(t.Context(),
		&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: "judge"},
			StringData: map[string]string{"token": "open-sesame"},
		}, metav1.CreateOptions{})
	require.NoError(t, err)
	s.applyTemplate("verdict", `metrics: [{count: 1, `+askJudge+`}]`)

	h.apply(allFeatures, fmt.Sprintf(`{watchNamespace: %s, crds: {install: false},
metrics: {service: true, dashboard: true},
analysis: {endpoints: [{name: judge, url: %q, bearerTokenFile: judge/token}]}}`, s.namespace, url))
	d := s.startRelease(h)
	a := s.deployReleased(`steps: [{weight: 50, analysis: [{template: verdict}]}]`)
	a.update(version("v2"))
	a.awaitEnd("v2", zv1.ReasonPromoted)

	assert.Equal(t, []string{"clusterstackanalysistemplates"}, forbidden(d), "no Role can grant them")
	assert.Zero(t, metric(t, s, "stackset_read_errors_total", nil), "which is no cause for an alert")
	assert.False(t, s.releaseMay(t, h, "list", zv1.GroupName, "stacksets", h.namespace))
	assert.Equal(t, h.namespace, d.API.Requests(concerning("leases"))[0].Namespace)
}
