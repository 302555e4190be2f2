package scenarios

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/e2e/manual"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// importRules lets a user list, and nothing else.
func importRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"list"}}}
}

func (s *scenario) applyText(text string) {
	s.t.Helper()
	objects, err := manifest.Parse([]byte(text))
	require.NoError(s.t, err, text)
	require.NoError(s.t, s.cluster.Apply(patiently(s.t), s.namespace, objects...))
}

// standInCRD accepts anything, and no controller acts on it.
func standInCRD(group, version, kind, scope string) string {
	return fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[5]ss.%[1]s, annotations: {api-approved.kubernetes.io: "unapproved, a stand-in"}}
spec:
  group: %[1]s
  scope: %[4]s
  names: {kind: %[3]s, plural: %[5]ss}
  versions:
    - name: %[2]s
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`, group, version, kind, scope, strings.ToLower(kind))
}

// omitted returns the lines of an import that list a field or an object.
func omitted(output string) []string {
	return regexp.MustCompile(`(?m)^# - \w+/[-\w]+( \S+)?: .*`).FindAllString(output, -1)
}

func TestCLIImportsEachKind(t *testing.T) {
	t.Parallel()
	newNamespace(t, shared).applyText(standInCRD("argoproj.io", "v1alpha1", "Rollout", "Namespaced") +
		standInCRD("argoproj.io", "v1alpha1", "AnalysisTemplate", "Namespaced") +
		standInCRD("argoproj.io", "v1alpha1", "ClusterAnalysisTemplate", "Cluster") +
		standInCRD("rollouts.kruise.io", "v1alpha1", "Rollout", "Namespaced") +
		standInCRD("leaderworkerset.x-k8s.io", "v1", "LeaderWorkerSet", "Namespaced"))

	for _, test := range []struct{ sample, workload, set string }{
		{"deployment", "deployment/web", "web"},
		{"httproute", "deploy/api", "api-stackset"},
		{"cloneset", "cloneset/worker", "worker"},
		{"leaderworkerset", "lws/llm", "llm"},
		{"canary", "rollout/pay", "pay"},
		{"bluegreen", "rollout/cart", "cart"},
		{"kruise-batches", "--all", "tiles"},
	} {
		t.Run(test.sample, func(t *testing.T) {
			t.Parallel()
			cluster := shared
			if test.sample == "httproute" {
				cluster = newCluster(t, sandbox.Options{EditCRDs: withGatewayCRDs(t.Context(), "httproutes")})
			}
			s := newNamespace(t, cluster)
			silent := serve(t, http.NotFoundHandler())
			endpoints := endpointsFlag(t,
				endpoint{Name: "prometheus-monitoring", URL: silent}, endpoint{Name: "judge-example-org", URL: silent})
			// A cluster's templates need rights beyond the namespace.
			s.start(s.newDaemon(sandbox.DaemonOptions{Rules: exampleRules(t, s.cluster), Args: []string{
				"--namespace=" + s.namespace, groupsFlag, endpoints,
			}}))
			stem := "cmd/internal/importer/testdata/" + test.sample
			s.applyText(s.repositoryFile(stem + ".yaml"))
			golden := s.repositoryFile(stem + ".golden")
			if test.sample == "cloneset" {
				// Kruise removes the names of pods that are gone, so only the file has this field.
				s.awaitNoPodsToDelete("worker")
				golden = strings.Replace(golden, "# - CloneSet/worker spec.scaleStrategy.podsToDelete", "", 1)
			}
			live := s.newCLIUserWith(importRules()).expect("kubectl stackset import "+test.workload+" 2>/dev/null", 0)
			assert.NotContains(t, live, "hunter2")
			// What the API server adds is not listed. Only in files is an unrelated Secret seen.
			assert.Equal(t, omitted(strings.Replace(golden, "# - Secret/", "", 1)), omitted(live))

			if test.sample == "httproute" {
				s.playGateway()
			}
			s.offerService(live)
			s.applyText(live)
			a := &app{scenario: s, name: test.set}
			a.awaitStack("v1", zv1.ConditionReady)
			if plan := a.stackSet(t).Spec.Release; plan != nil {
				// The steps and their templates are checked when a release starts.
				a.await(zv1.ConditionReady)
				a.update(version("v2"))
				a.awaitStack("v2", zv1.ConditionReady)
				releasedApp{a}.awaitStatus(func(t *assert.CollectT, status *zv1.ReleaseStatus) {
					if len(plan.Steps) == 0 {
						assert.Equal(t, test.set+"-v2", status.Stable)
					} else {
						assert.EqualValues(t, 1, status.Step)
					}
				})
			}
			s.awaitPasses(2)
			assert.Nil(t, meta.FindStatusCondition(a.stackSet(t).Status.Conditions, zv1.ConditionStalled))
		})
	}
}

// offerService annotates a Service as the comments of an import say, if they do.
func (s *scenario) offerService(imported string) {
	s.t.Helper()
	words := regexp.MustCompile(`kubectl annotate service (\S+) (\S+)=(\S+)`).FindStringSubmatch(imported)
	if words == nil {
		return
	}
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: %q}}}`, words[2], words[3])
	_, err := s.cluster.Kube.CoreV1().Services(s.namespace).
		Patch(s.t.Context(), words[1], types.MergePatchType, patch, metav1.PatchOptions{})
	require.NoError(s.t, err)
}

func (s *scenario) awaitNoPodsToDelete(name string) {
	s.t.Helper()
	resource := schema.GroupVersionResource{Group: "apps.kruise.io", Version: "v1alpha1", Resource: "clonesets"}
	s.eventually(func(t *assert.CollectT) {
		live, err := s.cluster.Dynamic.Resource(resource).Namespace(s.namespace).Get(s.t.Context(), name, metav1.GetOptions{})
		require.NoError(t, err)
		_, named, _ := unstructured.NestedFieldNoCopy(live.Object, "spec", "scaleStrategy", "podsToDelete")
		assert.False(t, named)
	})
}

// repositoryFile also works on the real node, where there is no shared cluster.
func (s *scenario) repositoryFile(path string) string {
	s.t.Helper()
	text, err := os.ReadFile(s.cluster.Path(path))
	require.NoError(s.t, err)
	return string(text)
}

// importGuide returns the commands under a heading of the guide. Each heading has a test that runs them.
func (s *scenario) importGuide(heading string) []manual.Example {
	t := s.t
	t.Helper()
	page := s.repositoryFile("docs/guides/import.md")
	require.True(t, manual.HasOnlyExamples(page), "every block is an example")
	require.Equal(t, 3, strings.Count(page, "\n## "), "a new section needs a test")
	_, section, _ := strings.Cut(page, "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	examples := manual.Examples(section)
	require.NotEmpty(t, examples, heading)
	return examples
}

// newKubectlUser has kubectl, and is the administrator. On the real node, the writes
// of a ServiceAccount would count as the controller's.
func (s *scenario) newKubectlUser() *cliUser {
	s.t.Helper()
	if _, err := exec.LookPath("kubectl"); err != nil {
		s.t.Skip("kubectl is not on PATH")
	}
	u := s.newCLIUser()
	u.connect(s.cluster.Config())
	return u
}

// follow runs commands of the manual. kubectl fails without its kubeconfig, and does not try a default address.
func (u *cliUser) follow(examples ...manual.Example) {
	u.t.Helper()
	for _, shown := range examples {
		r := u.shell(`kubectl() { command kubectl "$@" --kubeconfig "$KUBECONFIG"; }; ` + shown.Command)
		r.finish()
		require.Equal(u.t, shown.Output, r.text(), shown.Command)
	}
}

func TestCLIImportManual(t *testing.T) {
	s := newScenario(t)
	u := s.newCLIUserWith(importRules())
	example := s.cluster.Path("docs/examples/import/shop.yaml")
	require.NoError(t, os.Symlink(example, filepath.Join(u.home, "shop.yaml")))
	s.applyText(s.repositoryFile("docs/examples/import/shop.yaml"))
	u.follow(s.importGuide("Make the manifest")...)
	assert.Empty(t, u.api.Writes())
	u.expect("kubectl stackset import deployment/absent", 2, `there is no Deployment "absent"`)
	blind := []rbacv1.PolicyRule{
		{APIGroups: []string{"apps"}, Resources: []string{"deployments"}, Verbs: []string{"list"}},
	}
	s.newCLIUserWith(blind).expect("kubectl stackset import deployment/shop", 1, "cannot list services")

	admin, trial := s.newKubectlUser(), s.importGuide("Try the pods first")
	admin.follow(trial[0])
	s.eventually(func(t *assert.CollectT) {
		assert.Equal(t, map[string]int{"v1": 5}, s.samplePath(t, "trial.example.org", "/cart").Served)
	})
	assert.NotContains(t, s.samplePath(t, "store.example.org", "/cart").Served, "v1")
	assert.NotSubset(t, s.deployment(t, "shop-v1").Spec.Template.Labels, s.service(t, "shop").Spec.Selector)
	u.expect("kubectl stackset import deployment/shop", 0, "The StackSet shop exists")
	u.expect("kubectl stackset import deployment/shop-v1", 2, "already belongs to a StackSet")
	admin.follow(trial[1:]...)
	assert.Empty(t, s.service(t, "shop").OwnerReferences)
}

func (s *scenario) samplePath(t require.TestingT, host, path string) load.Counts {
	ctx := patiently(s.t)
	require.NoError(t, s.front.Sync(ctx))
	counts, err := load.Sample(ctx, load.Target{Router: s.front.Address(), Host: host, Path: path}, 5)
	require.NoError(t, err)
	return counts
}
