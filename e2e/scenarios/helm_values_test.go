package scenarios

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestHelmGrantsRightsOnlyForFeaturesThatAreOn(t *testing.T) {
	t.Parallel()
	h := newHelm(t, shared, "stackshift")
	least := h.render(noFeatures)
	assert.Equal(t, []string{
		"deployments", "events", "horizontalpodautoscalers", "ingresses", "pods", "services",
		"stacks", "stacks/status", "stacksets", "stacksets/status",
	}, resourcesIn(rights(t, least)))

	for _, c := range []struct{ values, flag, resources string }{
		{
			"features: {analysis: true}", "--enable-analysis-support",
			"clusterstackanalysistemplates jobs stackanalysistemplates stackexperiments stackexperiments/status",
		},
		{"features: {cloneSets: true}", "--enable-cloneset-support", "clonesets"},
		{"features: {disruptionBudgets: true}", "--enable-pdb-support", "poddisruptionbudgets"},
		{"features: {virtualServices: true}", "--enable-virtualservice-support", "virtualservices"},
		{"features: {httpRoutes: true}", "--enable-httproute-support", "httproutes"},
		{"features: {grpcRoutes: true}", "--enable-grpcroute-support", "grpcroutes"},
		{"features: {routeGroups: true}", "--enable-routegroup-support", "routegroups"},
		{"features: {gangs: true}", "--enable-gang-support", "podgroups"},
		{"features: {groups: true}", "--enable-group-support", "controllerrevisions persistentvolumeclaims pods"},
		{"features: {workloadRefs: true}", "--enable-workloadref-support", "replicasets scaledobjects"},
		{"features: {configMaps: true}", "--enable-configmap-support", "configmaps"},
		{"features: {secrets: true}", "--enable-secret-support", "secrets"},
		{"features: {credentials: true}", "--enable-pcs-support", "platformcredentialssets"},
		{"leaderElection: {enabled: true}", "--leader-elect", "leases"},
	} {
		objects := h.render(noFeatures, c.values)
		before := rights(t, least)
		added := slices.DeleteFunc(rights(t, objects), func(r right) bool { return slices.Contains(before, r) })
		assert.Equal(t, strings.Fields(c.resources), resourcesIn(added), c.values)
		assert.Contains(t, podOf(t, objects).Containers[0].Args, c.flag)
		assert.NotContains(t, podOf(t, least).Containers[0].Args, c.flag)
	}
}

func TestHelmAndKustomizeInstallTheSame(t *testing.T) {
	t.Parallel()
	chart := newHelm(t, shared, "kube-system").render(allFeatures)
	base := kustomize(t, `
resources: [../stackshift/docs/install]
components: [`+strings.Join(components(t), ", ")+`]`)

	assert.ElementsMatch(t, rights(t, base), rights(t, chart))
	want, got := podOf(t, base), podOf(t, chart)
	assert.Subset(t, got.Containers[0].Args, want.Containers[0].Args[1:])
	assert.Equal(t, want.SecurityContext, got.SecurityContext)
	container := got.Containers[0]
	container.Image, container.ImagePullPolicy, container.Args = want.Containers[0].Image, "", want.Containers[0].Args
	assert.Equal(t, want.Containers[0], container)
}

func TestHelmReleaseForOneNamespaceIsClusterWideOnlyOnRequest(t *testing.T) {
	t.Parallel()
	h := newHelm(t, shared, "stackshift")
	for _, object := range h.render(allFeatures, blockOf(t, "guides/sharding.md", "watchNamespace:")) {
		assert.Contains(t, []string{"shop", "stackshift"}, object.GetNamespace(), object.GetKind())
	}
	asked := rights(t, h.render("{watchNamespace: shop, analysis: {clusterTemplates: true}}"))
	clusterWide := slices.DeleteFunc(asked, func(r right) bool { return r.namespace != "" })
	assert.Equal(t, []string{"clusterstackanalysistemplates"}, resourcesIn(clusterWide))
}

func TestHelmValuesReachThePod(t *testing.T) {
	t.Parallel()
	endpoints := "analysis:\n  " + strings.ReplaceAll(readFile(t, "docs/examples/controller/endpoints.yaml"), "\n", "\n  ")
	objects := newHelm(t, shared, "stackshift").render(blockOf(t, "guides/install.md", "clusterDomains:"), endpoints, `
imagePullSecrets: [{name: pull}]
controllerID: "7"
namespacedStackHosts: true
tolerations: [{key: system, operator: Exists}]
priorityClassName: high
podLabels: {team: platform, app.kubernetes.io/name: other}
podAnnotations: {note: "{{ text }}"}
extraEnv: [{name: NO_PROXY, value: .svc}]`)

	deployment := only[appsv1.Deployment](t, objects, "Deployment")
	template := deployment.Spec.Template
	pod, container := template.Spec, template.Spec.Containers[0]
	assert.Equal(t, new(int32(2)), deployment.Spec.Replicas)
	assert.Equal(t, "registry.example.org/stackset-controller:v1.0.0", container.Image)
	assert.Subset(t, container.Args,
		[]string{"--cluster-domain=apps.example.org", "--controller-id=7", "--log-format=json", "--namespaced-stack-hosts"})
	assert.Equal(t, []corev1.EnvVar{{Name: "NO_PROXY", Value: ".svc"}}, container.Env)
	assert.Equal(t, map[string]string{"kubernetes.io/os": "linux"}, pod.NodeSelector)
	assert.Equal(t, []string{"pull", "system", "high"},
		[]string{pod.ImagePullSecrets[0].Name, pod.Tolerations[0].Key, pod.PriorityClassName})
	assert.Subset(t, template.Labels, deployment.Spec.Selector.MatchLabels)
	assert.Equal(t, []string{"platform", "{{ text }}"}, []string{template.Labels["team"], template.Annotations["note"]})
	var mounted []string
	for _, mount := range container.VolumeMounts {
		assert.Empty(t, mount.SubPath, "a subPath hides edits")
		mounted = append(mounted, strings.TrimPrefix(mount.MountPath, "/etc/stackshift"))
	}
	assert.Equal(t, []string{"", "/aws", "/gateway", "/long-term", "/tests", "/thanos"}, mounted)
}

func TestHelmKeepsThePodOverAnEditOfEndpoints(t *testing.T) {
	t.Parallel()
	h := newHelm(t, shared, "stackshift")
	const a = `{name: a, url: "http://a", bearerTokenFile: a/key}`
	const b = `{name: b, url: "http://b", headerFiles: {K: b/key}}`
	pod := func(endpoints string) corev1.PodTemplateSpec {
		return only[appsv1.Deployment](t, h.render("analysis: {endpoints: ["+endpoints+"]}"), "Deployment").Spec.Template
	}
	assert.Equal(t, pod(a+","+b), pod(b+","+a+`, {name: c, url: "http://c", oauth2: {google: {keyFile: a/json}}}`))
}

// A container does not start if a file is to be mounted in a folder that is itself a read-only mount.
func TestHelmLeavesRoomForAUsersFileBesideTheEndpoints(t *testing.T) {
	t.Parallel()
	objects := newHelm(t, shared, "stackshift").render(`
analysis: {endpoints: [{name: a, url: "https://a", tls: {caFile: /etc/stackshift/ca.pem}}]}
extraVolumes: [{name: ca, configMap: {name: ca}}]
extraVolumeMounts: [{name: ca, mountPath: /etc/stackshift/ca.pem, subPath: ca.pem}]`)

	pod := only[appsv1.Deployment](t, objects, "Deployment").Spec.Template
	assert.Equal(t, []corev1.VolumeMount{
		{Name: "ca", MountPath: "/etc/stackshift/ca.pem", SubPath: "ca.pem"},
		{Name: "endpoints", MountPath: "/etc/stackshift/endpoints.yaml", SubPath: "endpoints.yaml", ReadOnly: true},
	}, pod.Spec.Containers[0].VolumeMounts)
	assert.NotEmpty(t, pod.Annotations["checksum/endpoints"])
}

func TestHelmShipsTheAlertsAndTheDashboard(t *testing.T) {
	t.Parallel()
	objects := newHelm(t, shared, "stackshift").render(blockOf(t, "guides/monitoring.md", "metrics:"))
	ofKind := func(kind string) *unstructured.Unstructured {
		return objects[slices.IndexFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetKind() == kind })]
	}
	spec := func(kind string) string {
		assert.Equal(t, "main", ofKind(kind).GetLabels()["release"])
		text, err := yaml.Marshal(ofKind(kind).Object["spec"])
		require.NoError(t, err)
		return string(text)
	}

	assert.YAMLEq(t, readFile(t, alertsPath), spec("PrometheusRule"))
	assert.JSONEq(t, readFile(t, dashboardPath), only[corev1.ConfigMap](t, objects, "ConfigMap").Data["stackshift.json"])
	var monitor struct {
		JobLabel  string
		Selector  struct{ MatchLabels map[string]string }
		Endpoints []struct {
			Port        string
			HonorLabels bool
		}
	}
	require.NoError(t, yaml.UnmarshalStrict([]byte(spec("ServiceMonitor")), &monitor))
	service := only[corev1.Service](t, objects, "Service")
	assert.Subset(t, service.Labels, monitor.Selector.MatchLabels)
	assert.Equal(t, scrapeJob, service.Labels[monitor.JobLabel])
	assert.Equal(t, service.Spec.Ports[0].Name, monitor.Endpoints[0].Port)
	assert.True(t, monitor.Endpoints[0].HonorLabels)
	assert.Subset(t, only[appsv1.Deployment](t, objects, "Deployment").Spec.Template.Labels, service.Spec.Selector)
}

func TestHelmRefusesBadValuesByName(t *testing.T) {
	t.Parallel()
	h := newHelm(t, shared, "stackshift")
	for values, want := range map[string]string{
		`clusterDomains: []`:                "clusterDomains is empty: give the domain",
		`clusterDomains: ["*.a.org"]`:       "/clusterDomains/0",
		`image: {repository: ""}`:           "image.repository is empty",
		`image: {repository: "a/b:v1"}`:     "/image/repository",
		`features: {routegroups: true}`:     "'routegroups' not allowed",
		`features: {secrets: "false"}`:      "/features/secrets",
		`fullnameOverride: My_Name`:         "/fullnameOverride",
		`commonLabels: {tier: 1}`:           "/commonLabels/tier",
		`serviceAccount: {title: a}`:        "'title' not allowed",
		`replicas: 2`:                       "'replicas' not allowed",
		`watchNamespace: "a,b"`:             "/watchNamespace",
		`extraArgs: [--namespace=shop]`:     "extraArgs has --namespace=shop: remove it; set watchNamespace",
		`extraArgs: [--no-leader-elect]`:    "set leaderElection.enabled",
		`extraArgs: [--enable-pcs-support]`: "set features.credentials",

		`analysis: {endpoints: [{name: a, url: "http://a", bearerTokenFile: tok}]}`: "/analysis/endpoints/0/bearerTokenFile",

		`{features: {analysis: false}, analysis: {endpoints: [{name: a, url: "http://a"}]}}`: "features.analysis is off",
	} {
		_, err := h.try(h.with([]string{values}, "template", "--set=crds.install=false", releaseName)...)
		assert.ErrorContains(t, err, want, values)
	}
}

func TestHelmValuesAreAllInTheManual(t *testing.T) {
	var values map[string]json.RawMessage
	require.NoError(t, yaml.Unmarshal([]byte(readFile(t, chartPath+"/values.yaml")), &values))
	page := readFile(t, "docs/reference/installation.md")
	require.NotEmpty(t, values)
	for name := range values {
		named := strings.Contains(page, "`"+name+"`") || strings.Contains(page, "`"+name+".")
		assert.True(t, named, "docs/reference/installation.md lacks the value %s", name)
	}
}
