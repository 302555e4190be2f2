package scenarios

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/stackshift-io/stackshift/e2e/manual"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	"github.com/stackshift-io/stackshift/e2e/sandbox/controlplane"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// newPlanUser has the least rights that docs/reference/plan.md names, and the given verbs on StackSets,
// in the scenario's namespace alone.
func (s *scenario) newPlanUser(verbs ...string) *cliUser {
	s.t.Helper()
	u := s.newCLIUser()
	verbs = append([]string{"get", "list"}, verbs...)
	identity, err := s.cluster.NewIdentity(patiently(s.t), s.namespace, []rbacv1.PolicyRule{
		{APIGroups: []string{zv1.GroupName}, Resources: []string{"stacksets"}, Verbs: verbs},
		{
			APIGroups: []string{"", zv1.GroupName, "apps", "autoscaling", "networking.k8s.io"}, Verbs: []string{"list"},
			Resources: []string{"stacks", "deployments", "services", "horizontalpodautoscalers", "ingresses"},
		},
	})
	require.NoError(s.t, err)
	u.api, err = apiproxy.Start(apiproxy.Options{Upstream: identity, Revision: s.cluster.Revision})
	require.NoError(s.t, err)
	s.t.Cleanup(u.api.Close)
	require.NoError(s.t, controlplane.WriteKubeconfig(u.kubeconfig(), u.api.Config()))
	config, err := clientcmd.LoadFromFile(u.kubeconfig())
	require.NoError(s.t, err)
	config.Contexts[config.CurrentContext].Namespace = s.namespace
	require.NoError(s.t, clientcmd.WriteToFile(*config, u.kubeconfig()))
	return u
}

// saveExample puts an example into the user's folder, with hosts of the scenario's own.
// The edits are further pairs of old and new text.
func (u *cliUser) saveExample(name string, edits ...string) string {
	u.t.Helper()
	raw, err := os.ReadFile(u.cluster.Path("docs/examples/" + name))
	require.NoError(u.t, err)
	edits = append(edits, ".example.org", "."+u.namespace+"."+sandbox.ClusterDomain)
	text := strings.NewReplacer(edits...).Replace(string(raw))
	require.NoError(u.t, os.WriteFile(filepath.Join(u.home, name), []byte(text), 0o600))
	return name
}

func (u *cliUser) applySaved(name string) {
	u.t.Helper()
	objects, err := manifest.Read(filepath.Join(u.home, name))
	require.NoError(u.t, err)
	require.NoError(u.t, u.cluster.Apply(patiently(u.t), u.namespace, objects...))
}

// plannedWrites returns the controller's writes in a plan, each as ACTION RESOURCE NAME.
func (u *cliUser) plannedWrites(name string) (writes []string) {
	u.t.Helper()
	var report struct {
		Items []struct {
			Changes []struct{ Action, Kind, Name string }
		}
	}
	output := u.expect("kubectl stackset plan -o json -f "+name+" --cluster-domain="+sandbox.ClusterDomain, 0)
	require.NoError(u.t, json.Unmarshal([]byte(output), &report), output)
	require.Len(u.t, report.Items, 1)
	for _, c := range report.Items[0].Changes {
		writes = append(writes, c.Action+" "+strings.Replace(strings.ToLower(c.Kind)+"s", "sss", "sses", 1)+" "+c.Name)
	}
	return writes
}

// netWrites folds the daemon's accepted writes as a plan does.
func netWrites(requests []apiproxy.Request) []string {
	writes := sets.New[string]()
	for _, r := range requests {
		if object := " " + r.Resource + " " + r.Name; r.Commit != nil && !writes.Has("create"+object) {
			writes.Insert(strings.Replace(r.Verb, "patch", "update", 1) + object)
		}
	}
	return sets.List(writes)
}

func TestCLIPlanMatchesWhatTheDaemonDoes(t *testing.T) {
	s := newScenario(t)
	u := s.newPlanUser("create", "patch")
	a := &app{scenario: s, name: "my-app"}
	// The pods of v2 never start, so the daemon stops where the plan does.
	const podTemplate, stackTemplate = "      podTemplate:\n", "  stackTemplate:\n"
	const fault = "        metadata: {annotations: {" + nodes.FaultAnnotation + ": " + nodes.NeverStart + "}}\n"
	neverStarts := []string{podTemplate, podTemplate + fault}
	scaledInPlace := []string{"replicas: 3", "replicas: 2", stackTemplate, stackTemplate + "    onChange: Update\n"}
	for _, step := range []struct {
		name, version, condition string
		edits                    []string
	}{
		{"01-stackset.yaml", "v1", zv1.ConditionReady, nil},
		// The reason why comes seconds later. Its write to the StackSet must not pass for one of the next plan.
		{"02-second-version.yaml", "v2", zv1.ConditionPodTrouble, neverStarts},
		{"02-second-version.yaml", "v2", zv1.ConditionPodTrouble, slices.Concat(scaledInPlace, neverStarts)},
	} {
		name := u.saveExample(step.name, step.edits...)
		since, before := s.cluster.Revision(), len(s.objectWrites())
		planned := u.plannedWrites(name)
		require.NotEmpty(t, planned)
		changes, err := s.history.Changes(patiently(t))
		require.NoError(t, err)
		for _, change := range changes {
			assert.False(t, change.Revision > since && change.Resource == "stacksets", "the plan has stored %s", change)
			assert.False(t, slices.ContainsFunc(u.api.Writes(), change.CausedBy), "the plan has stored %s", change)
		}

		u.applySaved(name)
		a.awaitStack(step.version, step.condition)
		a.awaitStatuses()
		assert.ElementsMatch(t, planned, netWrites(s.objectWrites()[before:]), step.name)
		// Neither the schema's defaults nor the controller's spec.traffic are a change.
		u.expect("kubectl stackset plan -f "+name, 0, "keep StackSet", "0 to create, 0 to change, 0 to delete")
	}
	for _, write := range u.api.Writes() {
		assert.Equal(t, "stacksets", write.Resource)
	}
}

func TestCLIPlanMergesAsKubectlDoes(t *testing.T) {
	s := newScenario(t)
	writer, reader := s.newPlanUser("create", "patch"), s.newPlanUser()
	name := writer.saveExample("01-stackset.yaml")
	writer.applySaved(name)
	(&app{scenario: s, name: "my-app"}).await(zv1.ConditionReady)
	const (
		plan    = "kubectl stackset plan -f 01-stackset.yaml"
		noLimit = "    limit: 5\n"
		removal = "- spec.stackLifecycle.limit: 5"
	)

	// A field goes only if the same applier had set it.
	writer.saveExample(name, noLimit, "")
	writer.expect(plan, 0, "keep StackSet")
	writer.expect(plan+" --server-side --field-manager=sandbox", 0, removal)
	lastApplied, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {
		Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: `{"spec": {"stackLifecycle": {"limit": 5}}}`},
	}})
	require.NoError(t, err)
	s.patchObject(stackSetResource, "my-app", string(lastApplied))

	for _, u := range []*cliUser{writer, reader} {
		u.saveExample(name, noLimit, "")
		output := u.expect(plan, 0, removal, "0 to create, 1 to change")
		assert.Equal(t, u == reader, strings.Contains(output, "note: you may not apply StackSet"), output)
		u.saveExample(name, "limit: 5", "limit: 0")
		u.expect(plan, 2, "01-stackset.yaml:18: spec.stackLifecycle.limit: should be greater than or equal to 1")
		// The Stack stays as it is, so only the next version would meet this.
		u.saveExample(name, "containerPort: 8080", "containerPort: 81")
		u.expect(plan, 2, "becomes Warning (TemplateIgnored)", "at the next version: ")
		u.saveExample("21-experiment-step.yaml", "template: compare", "template: compare\n              clusterScope: true")
		u.expect("kubectl stackset plan -f 21-experiment-step.yaml", 0,
			"note: you may not read ClusterStackAnalysisTemplate compare")
	}
	reader.expect(plan+" -n default", 1, "cannot read the cluster")
}

func TestCLIPlanManual(t *testing.T) {
	s := newScenario(t)
	u := s.newPlanUser("create", "patch")
	u.applySaved(u.saveExample("12-canary.yaml"))
	u.saveExample("18-latency.yaml")
	u.saveExample("20-analysis.yaml")
	a := releasedApp{&app{scenario: s, name: "checkout"}}
	a.awaitStable("v1")
	a.await(zv1.ConditionReady)
	s.awaitLastWrite()

	page := readFile(t, "docs/guides/plan.md")
	require.True(t, manual.HasOnlyExamples(page), "every block is an example")
	for _, example := range manual.Examples(page) {
		r := u.shell(example.Command)
		assert.Zero(t, r.finish(), example.Command)
		assert.Equal(t, example.Output, strings.ReplaceAll(r.text(), s.namespace, "shop"), example.Command)
	}
}
