package scenarios

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/daemon"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
)

const (
	chartPath   = "docs/install/chart"
	releaseName = "stackshift"

	leastValues = `{clusterDomains: [apps.example.org], image: {repository: registry.example.org/stackset-controller}}`
	noFeatures  = `features: {analysis: false, cloneSets: false, disruptionBudgets: false, httpRoutes: false, ` +
		`grpcRoutes: false, virtualServices: false}`
	allFeatures = `{leaderElection: {enabled: true}, ` +
		`features: {routeGroups: true, groups: true, serviceSplit: true, workloadRefs: true, ` +
		`gangs: true, configMaps: true, secrets: true, credentials: true}}`
)

// helm is the real program, with a home of its own.
type helm struct {
	t         *testing.T
	program   string
	cluster   *sandbox.Cluster
	chart     string
	namespace string
}

func newHelm(t *testing.T, cluster *sandbox.Cluster, namespace string) helm {
	t.Helper()
	return helm{
		t:         t,
		program:   binaries.Helm.Need(t),
		cluster:   cluster,
		chart:     cluster.Path(chartPath),
		namespace: namespace,
	}
}

func (h helm) try(args ...string) (string, error) {
	cmd := exec.CommandContext(patiently(h.t), h.program, append(args, "--namespace="+h.namespace)...)
	cmd.Env = []string{"HOME=" + h.t.TempDir(), "KUBECONFIG=" + h.cluster.Kubeconfig()}
	return outputOf(cmd)
}

func (h helm) run(args ...string) string {
	h.t.Helper()
	out, err := h.try(args...)
	require.NoError(h.t, err)
	return out
}

// with names the chart, and gives it each YAML text as a file of values, after leastValues.
func (h helm) with(values []string, args ...string) []string {
	args = append(args, h.chart)
	for _, text := range append([]string{leastValues}, values...) {
		args = append(args, "--values="+temporaryFile(h.t, text))
	}
	return args
}

// apply installs or upgrades the release.
func (h helm) apply(values ...string) {
	h.t.Helper()
	h.run(h.with(values, "upgrade", "--install", "--create-namespace", releaseName)...)
}

// render leaves out the CRDs, which take the most time.
func (h helm) render(values ...string) []*unstructured.Unstructured {
	h.t.Helper()
	objects, err := manifest.Parse([]byte(h.run(h.with(values, "template", "--set=crds.install=false", releaseName)...)))
	require.NoError(h.t, err)
	return objects
}

// only returns the one object of a kind.
func only[T any](t *testing.T, objects []*unstructured.Unstructured, kind string) *T {
	t.Helper()
	all, err := manifest.OfKind[T](objects, kind)
	require.NoError(t, err)
	require.Len(t, all, 1, kind)
	return all[0]
}

func podOf(t *testing.T, objects []*unstructured.Unstructured) corev1.PodSpec {
	t.Helper()
	return only[appsv1.Deployment](t, objects, "Deployment").Spec.Template.Spec
}

// startRelease plays the kubelet for the release's Deployment, as the sandbox runs no container:
// the daemon gets its arguments, its ServiceAccount and its mounted files.
func (s *scenario) startRelease(h helm) *daemon.Daemon {
	s.t.Helper()
	ctx := patiently(s.t)
	pod := get(ctx, s.t, s.cluster.Kube.AppsV1().Deployments(h.namespace), releaseName).Spec.Template.Spec
	root := s.mount(h.namespace, pod)
	var args []string
	for _, arg := range pod.Containers[0].Args {
		args = append(args, strings.Replace(arg, "=/", "="+root+"/", 1))
	}
	identity, err := s.cluster.ConfigFor(ctx, h.namespace, pod.ServiceAccountName)
	require.NoError(s.t, err)
	s.eventually(func(t *assert.CollectT) {
		assert.True(t, s.releaseMay(t, h, "list", "zalando.org", "stacksets", s.namespace))
	})
	d := s.newDaemon(sandbox.DaemonOptions{Identity: identity, Args: args})
	s.start(d)
	return d
}

// mount writes a pod's ConfigMaps and Secrets below a directory that stands for its root.
func (s *scenario) mount(namespace string, pod corev1.PodSpec) (root string) {
	s.t.Helper()
	root = s.t.TempDir()
	core := s.cluster.Kube.CoreV1()
	write := func(path string, data []byte) {
		require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(s.t, os.WriteFile(path, data, 0o600))
	}
	for _, mount := range pod.Containers[0].VolumeMounts {
		volume := pod.Volumes[slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })]
		if volume.ConfigMap != nil {
			require.Empty(s.t, mount.SubPath)
			for key, data := range get(s.t.Context(), s.t, core.ConfigMaps(namespace), volume.ConfigMap.Name).Data {
				write(filepath.Join(root, mount.MountPath, key), []byte(data))
			}
			continue
		}
		for key, data := range get(s.t.Context(), s.t, core.Secrets(namespace), volume.Secret.SecretName).Data {
			write(filepath.Join(root, mount.MountPath, key), data)
		}
	}
	return root
}

// releaseMay asks the API server about a right of the release's ServiceAccount.
func (s *scenario) releaseMay(t require.TestingT, h helm, verb, group, resource, namespace string) bool {
	reviews := s.cluster.Kube.AuthorizationV1().SubjectAccessReviews()
	review, err := reviews.Create(s.t.Context(), &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "system:serviceaccount:" + h.namespace + ":" + releaseName,
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Verb:      verb,
				Group:     group,
				Resource:  resource,
				Namespace: namespace,
			},
		},
	}, metav1.CreateOptions{})
	require.NoError(t, err)
	return review.Status.Allowed
}

// forbidden returns the resources about which a daemon's requests were refused for want of a right.
func forbidden(d *daemon.Daemon) (resources []string) {
	for _, request := range d.API.Requests(func(r apiproxy.Request) bool { return r.Status == http.StatusForbidden }) {
		resources = append(resources, request.Resource)
	}
	slices.Sort(resources)
	return slices.Compact(resources)
}
