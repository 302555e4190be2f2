package scenarios

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
)

// everyObject turns on all that the chart can make.
const everyObject = `{leaderElection: {enabled: true}, analysis: {endpoints: [{name: a, url: "http://a"}]},
metrics: {serviceMonitor: true, prometheusRule: true, dashboard: true}}`

func kindsAndNames(objects []*unstructured.Unstructured) (names []string) {
	for _, object := range objects {
		names = append(names, object.GetKind()+" "+object.GetName())
	}
	return names
}

// The first case pins what installed releases have. A change to it would replace their objects, or their pod.
func TestHelmNamesAndSelectors(t *testing.T) {
	t.Parallel()
	h := newHelm(t, shared, "ops")
	for _, c := range []struct{ values, name, label string }{
		{"{}", "stackshift", "stackset-controller"},
		{"nameOverride: canaries", "stackshift-canaries", "canaries"},
		{"nameOverride: shift", "stackshift", "shift"},
		{"fullnameOverride: mover", "mover", "stackset-controller"},
		{"fullnameOverride: " + strings.Repeat("a", 52) + "--b", strings.Repeat("a", 52), "stackset-controller"},
	} {
		objects := h.render(everyObject, c.values)
		name, role := c.name, "ops:"+c.name
		assert.ElementsMatch(t, []string{
			"ServiceAccount " + name, "Deployment " + name, "PodDisruptionBudget " + name,
			"ServiceMonitor " + name, "PrometheusRule " + name, "Service " + name + "-metrics",
			"ConfigMap " + name + "-endpoints", "ConfigMap " + name + "-dashboard",
			"ClusterRole " + role, "ClusterRoleBinding " + role,
			"Role " + role + ":leader-election", "RoleBinding " + role + ":leader-election",
			"ClusterRole " + role + ":view", "ClusterRole " + role + ":edit",
		}, kindsAndNames(objects), c.values)

		spec := only[appsv1.Deployment](t, objects, "Deployment").Spec
		selector := map[string]string{"app.kubernetes.io/name": c.label, "app.kubernetes.io/instance": releaseName}
		assert.Equal(t, selector, spec.Selector.MatchLabels)
		assert.Equal(t, selector, spec.Template.Labels)
		assert.Nil(t, spec.Template.Spec.AutomountServiceAccountToken)
		assert.Equal(t, name, spec.Template.Spec.ServiceAccountName)
		assert.Equal(t, name+"-endpoints", spec.Template.Spec.Volumes[0].ConfigMap.Name)
		assert.Equal(t, scrapeJob, only[corev1.Service](t, objects, "Service").Labels["app.kubernetes.io/component"])
	}
}

// helm upgrade --reuse-values gives the chart none of the values that are newer than the release. So does a null.
func TestHelmRendersTheSameWithoutItsNewerValues(t *testing.T) {
	t.Parallel()
	h := newHelm(t, shared, "ops")
	assert.Equal(t, h.render(everyObject), h.render(everyObject, `{enabled: null, nameOverride: null,
fullnameOverride: null, commonLabels: null, commonAnnotations: null, serviceAccount: null, rbac: null}`))
}

func TestHelmCommonLabelsReachAllButSelectors(t *testing.T) {
	t.Parallel()
	objects := newHelm(t, shared, "ops").render(everyObject,
		`{commonLabels: {team: platform, app.kubernetes.io/instance: other}, commonAnnotations: {owner: us}}`)
	require.NotEmpty(t, objects)
	for _, object := range objects {
		assert.Subset(t, object.GetLabels(), map[string]string{
			"team": "platform", "app.kubernetes.io/instance": releaseName, "helm.sh/chart": "stackshift-0.0.0",
		}, object.GetName())
		assert.Equal(t, "us", object.GetAnnotations()["owner"], object.GetName())
	}
	spec := only[appsv1.Deployment](t, objects, "Deployment").Spec
	assert.Equal(t, "platform", spec.Template.Labels["team"])
	assert.Subset(t, spec.Template.Labels, spec.Selector.MatchLabels)
	assert.NotContains(t, spec.Selector.MatchLabels, "team")
}

func TestHelmServiceAccountAndRBACValues(t *testing.T) {
	t.Parallel()
	h := newHelm(t, shared, "ops")

	objects := h.render(`serviceAccount: {name: robot, labels: {a: b}, annotations: {c: d}, automount: false}`)
	account := only[corev1.ServiceAccount](t, objects, "ServiceAccount")
	assert.Equal(t, []string{"robot", "b", "d"}, []string{account.Name, account.Labels["a"], account.Annotations["c"]})
	assert.Equal(t, new(false), account.AutomountServiceAccountToken)
	assert.Equal(t, new(true), podOf(t, objects).AutomountServiceAccountToken)

	objects = h.render(`{serviceAccount: {create: false, name: robot}, rbac: {aggregate: false}}`)
	assert.ElementsMatch(t,
		[]string{"Deployment stackshift", "ClusterRole ops:stackshift", "ClusterRoleBinding ops:stackshift"},
		kindsAndNames(objects))
	assert.Equal(t, "robot", podOf(t, objects).ServiceAccountName)
	assert.Equal(t, "robot", only[rbacv1.ClusterRoleBinding](t, objects, "ClusterRoleBinding").Subjects[0].Name)

	assert.ElementsMatch(t, []string{"Deployment stackshift", "ServiceAccount stackshift"},
		kindsAndNames(h.render(`rbac: {create: false}`)))
}

func TestHelmChartWorksAsADependency(t *testing.T) {
	t.Parallel()
	h := newHelm(t, shared, "ops")
	assert.Empty(t, h.render(everyObject, "enabled: false"))

	parent := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(parent, "charts/stackshift"), os.DirFS(h.chart)))
	require.NoError(t, os.WriteFile(filepath.Join(parent, "Chart.yaml"), []byte(`
apiVersion: v2
name: platform
version: 1.0.0
dependencies: [{name: stackshift, version: 0.0.0, condition: stackshift.enabled}]`), 0o600))
	values := temporaryFile(t, `{global: {region: north}, stackshift: `+leastValues+`}`)
	render := func(enabled string) []string {
		objects, err := manifest.Parse([]byte(h.run("template", "platform", parent, "--values="+values,
			"--set=stackshift.crds.install=false,stackshift.nameOverride=stackshift,stackshift.enabled="+enabled)))
		require.NoError(t, err)
		return kindsAndNames(objects)
	}
	assert.Contains(t, render("true"), "Deployment platform-stackshift")
	assert.Empty(t, render("false"))
}

func TestHelmNotesAndKubeVersion(t *testing.T) {
	t.Parallel()
	h := newHelm(t, shared, "ops")
	values := []string{`{crds: {install: false}, fullnameOverride: mover, watchNamespace: shop}`}

	_, notes, _ := strings.Cut(h.run(h.with(values, "install", "--dry-run=client", releaseName)...), "\nNOTES:\n")
	assert.Contains(t, notes, "kubectl --namespace ops rollout status deployment/mover\n")
	assert.Contains(t, notes, "kubectl get stacksets --namespace shop\n")

	h.run(h.with(values, "template", "--kube-version=1.25.3-gke.100", releaseName)...)
	_, err := h.try(h.with(values, "template", "--kube-version=1.24.9", releaseName)...)
	assert.ErrorContains(t, err, "kubeVersion")
}
