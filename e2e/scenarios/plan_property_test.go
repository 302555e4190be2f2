package scenarios

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
)

var (
	planSeed     = flag.Uint64("plan.seed", 1, "the seed of TestPlanAgreesWithTheAPIServer")
	planMixtures = flag.Int("plan.mixtures", 20, "how many random mixtures of traits it tries, up to 9,000")
)

// Whatever plan --offline passes, the API server accepts with all its objects. Whatever it refuses,
// the API server refuses too, or else a rule in docs/reference/plan.md does.
func TestPlanAgreesWithTheAPIServer(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, sandbox.Options{APIServerOnly: true, EditCRDs: withGatewayCRDs(t.Context(), "httproutes")})
	// No pod is admitted without it, and no controller manager is there to make it.
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	_, err := cluster.Kube.CoreV1().ServiceAccounts("default").Create(t.Context(), account, metav1.CreateOptions{})
	require.NoError(t, err)

	g := newManifestGenerator(t, *planSeed)
	cases := make([]generatedCase, len(g.variants)+*planMixtures)
	for i := range cases {
		cases[i] = g.generate(i)
	}
	verdicts, rules := planOffline(t, cases), ownRulesOfPlan(t)
	server := dryRunServer{t: t, cluster: cluster, kinds: map[string]int{}, accepted: map[string]bool{}}
	var passed, byOwnRule int
	for _, c := range cases {
		verdict := verdicts[c.name]
		about := fmt.Sprintf("-plan.seed %d, %s", *planSeed, recode[json.RawMessage](t, c.objects))
		if len(verdict.problems) == 0 {
			passed++
			assert.NotEmpty(t, verdict.objects, "the plan makes nothing: %s", about)
			assert.NoError(t, server.offer(slices.Concat(verdict.objects, c.manifests())), "the plan passes %s", about)
			// If the objects written by hand were refused regardless, no refusal of the plan's would be questioned.
			if passed%10 == 0 {
				assert.False(t, server.refusesByHand(c), "the objects written by hand are refused: %s", about)
			}
			continue
		}
		if server.refusesByHand(c) {
			continue
		}
		byOwnRule++
		for _, problem := range verdict.problems {
			documented := slices.ContainsFunc(rules, func(rule string) bool { return strings.Contains(problem, rule) })
			assert.True(t, documented, "only the plan refuses, and by no documented rule: %s\n%s", problem, about)
		}
	}

	t.Logf("of %d cases, %d passed and %d broke a rule of the plan's own; accepted: %v",
		len(cases), passed, byOwnRule, server.kinds)
	assert.Greater(t, passed, len(cases)/5, "cases that pass")
	assert.Greater(t, len(cases)-passed-byOwnRule, len(cases)/5, "cases that both refuse")
	for kind := range plannedVersions {
		assert.Contains(t, server.kinds, kind, "no case has led to this kind")
	}
}

func (c generatedCase) manifests() []candidate {
	var all []candidate
	for _, object := range c.objects {
		manifest := unstructured.Unstructured{Object: object}
		all = append(all, candidate{manifest.GetKind(), manifest.GetName(), object})
	}
	return all
}

// planVerdict is what the plan says about one case.
type planVerdict struct {
	problems []string
	objects  []candidate
}

// planOffline plans all cases in one process. Nothing is planned while
// any manifest breaks its schema, so those that do are taken out, and the rest are tried again.
func planOffline(t *testing.T, cases []generatedCase) map[string]*planVerdict {
	t.Helper()
	plugin, err := shared.Build(t.Context(), "kubectl-stackset")
	require.NoError(t, err)
	folder, verdicts := t.TempDir(), map[string]*planVerdict{}
	for _, c := range cases {
		verdicts[c.name] = &planVerdict{}
		list := recode[json.RawMessage](t, jsonObject{"apiVersion": "v1", "kind": "List", "items": c.objects})
		require.NoError(t, os.WriteFile(filepath.Join(folder, c.name+".json"), list, 0o600))
	}
	verdictOf := func(file string) *planVerdict {
		name := strings.TrimSuffix(filepath.Base(file), ".json")
		require.Contains(t, verdicts, name)
		return verdicts[name]
	}
	var report planReport
	for len(report.Items) == 0 {
		report = runPlan(t, plugin, folder)
		require.NotZero(t, len(report.Items)+len(report.Problems))
		for _, problem := range report.Problems {
			verdict := verdictOf(problem.File)
			verdict.problems = append(verdict.problems, problem.Path+" "+problem.Message)
			require.NoError(t, os.RemoveAll(filepath.Join(folder, filepath.Base(problem.File))))
		}
	}
	for _, item := range report.Items {
		verdict := verdictOf(item.File)
		for _, change := range item.Changes {
			// The other changes are to the manifests' own objects.
			if change.Action == "create" {
				made := candidate{change.Kind, change.Name, objectOfDiff(t, change.Diff)}
				verdict.objects = slices.Concat(verdict.objects, []candidate{made}, podsOf(t, made))
			}
		}
	}
	return verdicts
}

type planReport struct {
	Problems []struct{ File, Path, Message string }
	Items    []struct {
		File    string
		Changes []struct {
			Kind, Name, Action string
			Diff               []string
		}
	}
}

func runPlan(t *testing.T, plugin, folder string) planReport {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), plugin,
		"plan", "--offline", "--cluster-domain", "example.org", "-o", "json", "-f", folder).Output()
	if exit, ended := errors.AsType[*exec.ExitError](err); ended {
		require.Equal(t, 2, exit.ExitCode(), "%s", exit.Stderr)
	} else {
		require.NoError(t, err)
	}
	return recode[planReport](t, json.RawMessage(output))
}

// ownRulesOfPlan returns the parts of messages that the manual gives for rules which the API server does not have.
func ownRulesOfPlan(t *testing.T) []string {
	t.Helper()
	page, err := os.ReadFile(shared.Path("docs/reference/plan.md"))
	require.NoError(t, err)
	_, section, _ := strings.Cut(string(page), "## Rules that the API server does not have\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var rules []string
	for _, row := range regexp.MustCompile("(?m)\\| `([^`]+)` \\|$").FindAllStringSubmatch(section, -1) {
		rules = append(rules, row[1])
	}
	require.NotEmpty(t, rules)
	return rules
}

// plannedVersions has the apiVersion of each kind that a case may lead to.
var plannedVersions = map[string]string{
	"StackSet": "zalando.org/v1", "Stack": "zalando.org/v1", "StackExperiment": "zalando.org/v1",
	"StackAnalysisTemplate": "zalando.org/v1", "RouteGroup": "zalando.org/v1", "PlatformCredentialsSet": "zalando.org/v1",
	"Pod": "v1", "Service": "v1", "ConfigMap": "v1", "PersistentVolumeClaim": "v1",
	"Deployment": "apps/v1", "CloneSet": "apps.kruise.io/v1alpha1", "Job": "batch/v1",
	"HorizontalPodAutoscaler": "autoscaling/v2", "Ingress": "networking.k8s.io/v1",
	"HTTPRoute": "gateway.networking.k8s.io/v1", "ControllerRevision": "apps/v1",
}

// dryRunServer asks the API server whether it would create objects.
type dryRunServer struct {
	t       *testing.T
	cluster *sandbox.Cluster
	// kinds counts the objects that it has accepted.
	kinds map[string]int
	// accepted spares it the many objects that differ from an earlier one only in the number of their case.
	accepted map[string]bool
}

var caseName = regexp.MustCompile(`\bn\d{4}`)

// offer returns the first refusal of an object. Any other error ends the test.
func (s dryRunServer) offer(candidates []candidate) error {
	s.t.Helper()
	for _, c := range candidates {
		object := &unstructured.Unstructured{Object: recode[jsonObject](s.t, c.body)}
		kind := schema.FromAPIVersionAndKind(plannedVersions[c.kind], c.kind)
		object.SetGroupVersionKind(kind)
		object.SetName(c.name)
		text := caseName.ReplaceAllString(string(recode[json.RawMessage](s.t, object)), "")
		if s.accepted[text] {
			s.kinds[c.kind]++
			continue
		}
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		_, err := s.cluster.Dynamic.Resource(resource).Namespace("default").
			Create(s.t.Context(), object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
			return err
		}
		require.NoError(s.t, err, "%s %s", c.kind, c.name)
		s.accepted[text] = true
		s.kinds[c.kind]++
	}
	return nil
}

// refusesByHand reports whether the API server refuses the objects that a case stands for, or its manifests.
func (s dryRunServer) refusesByHand(c generatedCase) bool {
	s.t.Helper()
	s.kinds = map[string]int{} // Only what the plan has made is counted.
	var objects []candidate
	for _, manifest := range c.objects {
		objects = append(objects, byHand(s.t, manifest)...)
	}
	return s.offer(append(objects, c.manifests()...)) != nil
}
