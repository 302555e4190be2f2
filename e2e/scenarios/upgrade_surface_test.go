package scenarios

import (
	"bytes"
	"fmt"
	"net/http"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackshift-io/stackshift/e2e/compat"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/controlplane"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const pluginSurfaceFile = "json.txt"

var releaseToRecord = compat.RecordingFlags()

// TestRunningSurface runs upgradeApps, and checks that the daemon and the plugin show all that each release showed
// for them. With -record it runs a release's binaries instead, and stores what they show and the cluster they leave.
func TestRunningSurface(t *testing.T) {
	t.Parallel()
	if releaseToRecord.Name != "" {
		recordRunningSurface(t)
		return
	}
	build := presentBuild(t)
	s := runUpgradeAppsWith(t, build)
	today := s.daemonSurface()
	today[pluginSurfaceFile] = s.pluginKeys(build)

	for _, release := range recordedReleases(t) {
		for file, lines := range today {
			released, err := release.Read(file)
			require.NoError(t, err)
			assert.Empty(t, compat.Missing(released, lines), "gone from %s of %s", file, release.Name())
		}
	}
}

func recordRunningSurface(t *testing.T) {
	t.Helper()
	release := releaseToRecord.Into(shared.Path("."))
	s := runUpgradeAppsWith(t, releaseToRecord.Build)
	surface := s.daemonSurface()

	// The daemon is stopped, so that the lists are of one moment.
	require.NoError(t, s.daemon.Stop(patiently(t)))
	lines, err := compat.EncodeSnapshot(s.snapshot(), time.Now())
	require.NoError(t, err)
	require.NoError(t, release.Write(compat.SnapshotFile, lines))

	s.start(s.daemon)
	surface[pluginSurfaceFile] = s.pluginKeys(releaseToRecord.Build)
	for file, lines := range surface {
		slices.Sort(lines)
		require.NoError(t, release.Write(file, slices.Compact(lines)))
	}
}

// runUpgradeAppsWith runs the apps in a new cluster, on a build's own CRDs and daemon.
func runUpgradeAppsWith(t *testing.T, build compat.Build) *scenario {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(build.Checkout, "docs/install/crds/*.yaml"))
	require.NoError(t, err)
	ownCRDs, err := manifest.Read(paths...)
	require.NoError(t, err)
	require.NotEmpty(t, ownCRDs)
	withOwnCRDs := func(crds sandbox.CRDs) (sandbox.CRDs, error) {
		others := slices.DeleteFunc(crds, func(crd *unstructured.Unstructured) bool {
			return slices.ContainsFunc(ownCRDs, func(own *unstructured.Unstructured) bool {
				return own.GetName() == crd.GetName()
			})
		})
		return withGatewayCRDs(t.Context(), "httproutes")(slices.Concat(ownCRDs, others))
	}
	cluster := newCluster(t, sandbox.Options{Autoscaling: true, EditCRDs: withOwnCRDs})

	s := newUpgradeScenario(t, cluster)
	// Until the account exists, every pod is forbidden.
	s.eventually(func(t *assert.CollectT) {
		get(s.t.Context(), t, cluster.Kube.CoreV1().ServiceAccounts(s.namespace), "default")
	})
	s.playGateway()
	s.startForUpgrade(build.Command("stackset-controller"))
	s.runUpgradeApps()
	return s
}

// daemonSurface returns lines by the name of a release's file.
func (s *scenario) daemonSurface() map[string][]string {
	s.t.Helper()
	return map[string][]string{
		"http.txt":    slices.Concat(s.servedPaths(), s.servedMetrics()),
		"objects.txt": slices.Concat(s.writtenKeys(), s.generatedNames(), s.normalEvents()),
	}
}

func (s *scenario) servedPaths() (lines []string) {
	s.t.Helper()
	for _, target := range []string{
		"/healthz", "/readyz", "/metrics",
		"/debug/pprof/", "/debug/pprof/heap", "/debug/pprof/profile?seconds=1", "/debug/pprof/trace?seconds=0.01",
	} {
		status, _, err := s.daemon.Get(patiently(s.t), target)
		require.NoError(s.t, err)
		if status == http.StatusOK {
			lines = append(lines, "GET "+target)
		}
	}
	return lines
}

// servedMetrics leaves out the metrics of Go and of the process, which are the client library's.
func (s *scenario) servedMetrics() (lines []string) {
	s.t.Helper()
	_, body, err := s.daemon.Get(patiently(s.t), "/metrics")
	require.NoError(s.t, err)
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(body))
	require.NoError(s.t, err)
	for name, family := range families {
		if !strings.HasPrefix(name, "stackset_") {
			continue
		}
		lines = append(lines, fmt.Sprintf("metric %s %s", name, strings.ToLower(family.GetType().String())))
		for _, label := range family.GetMetric()[0].GetLabel() {
			lines = append(lines, fmt.Sprintf("metric %s label %s", name, label.GetName()))
		}
	}
	return lines
}

// writtenKeys returns the labels and annotations on each kind of object, less those that Kubernetes writes.
func (s *scenario) writtenKeys() (lines []string) {
	s.t.Helper()
	for _, object := range s.snapshot() {
		keysBySort := map[string]map[string]string{"label": object.GetLabels(), "annotation": object.GetAnnotations()}
		for sort, keys := range keysBySort {
			for key := range keys {
				if !isForeignKey(key) {
					lines = append(lines, fmt.Sprintf("%s %s %s", object.GetKind(), sort, key))
				}
			}
		}
	}
	return lines
}

func isForeignKey(key string) bool {
	unprefixed := []string{"controller-uid", "job-name", "pod-template-hash", "controller-revision-hash"}
	return slices.Contains(unprefixed, key) ||
		strings.Contains(key, "kubernetes.io/") ||
		strings.HasPrefix(key, "sandbox.stackshift.io/")
}

// generatedNames returns the names, selectors and hashes of the objects. A takeover alone would miss a change to how
// one is computed, as the daemon looks at many of them again only when it makes an object or meets an edit.
func (s *scenario) generatedNames() (lines []string) {
	s.t.Helper()
	for _, object := range s.snapshot() {
		// Their names are random, or made from a UID.
		if object.GetGenerateName() != "" || object.GetKind() == "ReplicaSet" || object.GetKind() == "Job" {
			continue
		}
		name := object.GetKind() + "/" + object.GetName()
		lines = append(lines, name+" exists")
		if selector, found, _ := unstructured.NestedMap(object.Object, "spec", "selector"); found {
			lines = append(lines, fmt.Sprintf("%s selector %v", name, selector))
		}
		for key, value := range object.GetAnnotations() {
			if strings.HasSuffix(key, "-hash") {
				lines = append(lines, fmt.Sprintf("%s %s %s", name, path.Base(key), value))
			}
		}
	}
	return lines
}

// normalEvents leaves out warnings, of which a run has more or fewer by its timing.
func (s *scenario) normalEvents() (lines []string) {
	s.t.Helper()
	events, err := s.cluster.Kube.CoreV1().Events(s.namespace).List(s.t.Context(), metav1.ListOptions{})
	require.NoError(s.t, err)
	for _, event := range events.Items {
		if event.InvolvedObject.APIVersion == zv1.APIVersion && event.Type == corev1.EventTypeNormal {
			lines = append(lines, fmt.Sprintf("%s event %s", event.InvolvedObject.Kind, event.Reason))
		}
	}
	return lines
}

// pluginKeys runs every verb that has -o json, on states that between them bring out each optional key.
// Its commands change the cluster.
func (s *scenario) pluginKeys(build compat.Build) (lines []string) {
	s.t.Helper()
	rare, err := manifest.Read("testdata/upgrade/rare-states.yaml")
	require.NoError(s.t, err)
	s.restoreObjects(rare)

	// A user who may not list pods and experiments is told so in keys of their own.
	identity, err := s.cluster.NewIdentity(patiently(s.t), "", cliRules())
	require.NoError(s.t, err)
	leastRights := filepath.Join(s.t.TempDir(), "kubeconfig")
	require.NoError(s.t, controlplane.WriteKubeconfig(leastRights, identity))
	lines = s.keysPrintedBy(build, leastRights, "status rare")

	for _, line := range []string{
		"version", "list",
		"status rare", "status experiment", "status groups", "status ignored-edit", "status aborted",
		"history rare", "history aborted",
		"handback --all --dry-run",
		"plan -f testdata/upgrade/plan.yaml", "plan -f testdata/upgrade/plan-invalid.yaml",
		"traffic experiment", "traffic groups", "wait aborted --version v2",
		"pause ingress", "resume ingress", "approve ingress", "abort central", "retry aborted", "promote external",
	} {
		lines = append(lines, s.keysPrintedBy(build, s.cluster.Kubeconfig(), line)...)
	}
	releasedApp{&app{scenario: s, name: "external"}}.awaitStable("v2")
	return append(lines, s.keysPrintedBy(build, s.cluster.Kubeconfig(), "rollback external")...)
}

// keysPrintedBy runs one line of the plugin. The exit status is ignored, as some documents report a failure.
func (s *scenario) keysPrintedBy(build compat.Build, kubeconfig, line string) []string {
	s.t.Helper()
	words := strings.Fields(line)
	cmd := exec.CommandContext(patiently(s.t), build.Command("kubectl-stackset"),
		append(words, "--kubeconfig", kubeconfig, "--namespace", s.namespace, "-o", "json")...)
	cmd.Env = []string{"HOME=" + s.t.TempDir()}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	document, runErr := cmd.Output()
	keys, err := compat.JSONKeys(document)
	require.NoError(s.t, err, "%s: %v: %s", line, runErr, &stderr)
	for i, key := range keys {
		keys[i] = words[0] + " " + key
	}
	return keys
}
