package scenarios

import (
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const exampleSyncedAnnotation = "zalando.org/skipper-filter"

// exampleClaims holds, for each file in docs/examples, what the manual says comes of it.
var exampleClaims = map[string]func(*assert.CollectT, *app){
	"01-stackset.yaml": func(t *assert.CollectT, a *app) {
		assert.Equal(t, weights{"v1": 100}, a.actualWeights(t))
	},
	"02-second-version.yaml": func(t *assert.CollectT, a *app) {
		assert.Equal(t, weights{"v1": 80, "v2": 20}, a.actualWeights(t))
	},
	"03-fine-weights.yaml": func(t *assert.CollectT, a *app) {
		assert.Equal(t, "TrafficSegment(0.995, 1.000)",
			a.ingress(t, "my-app-v2-traffic-segment").Annotations["zalando.org/skipper-predicate"])
	},
	"04-prescaling.yaml": func(t *assert.CollectT, a *app) {
		assert.Equal(t, weights{"v3": 100}, a.actualWeights(t))
		assert.Equal(t, new(int32(6)), a.hpa(t, "my-app-v3").Spec.MinReplicas, "three pods each of v1 and v2 served before")
	},
	"05-routegroup.yaml": func(t *assert.CollectT, a *app) {
		assert.Equal(t, map[string]int{"v1": 1}, a.sample(t, "shop.example.org", 1).Served)
	},
	"06-autoscaling.yaml": func(t *assert.CollectT, a *app) {
		assert.Len(t, a.hpa(t, "search-v1").Spec.Metrics, 2)
	},
	"38-own-metrics.yaml": func(t *assert.CollectT, a *app) {
		metrics := a.hpa(t, "resizer-v1").Spec.Metrics
		require.Len(t, metrics, 3)
		assert.Equal(t, "v1", metrics[0].External.Metric.Selector.MatchLabels["version"])
		assert.Equal(t, "resizer-v1", metrics[1].Object.DescribedObject.Name)
	},
	"39-disruptions.yaml": func(t *assert.CollectT, a *app) {
		budget := get(a.t.Context(), t, a.cluster.Kube.PolicyV1().PodDisruptionBudgets(a.namespace), "tickets-1-4-2")
		assert.EqualValues(t, 1, budget.Status.DisruptionsAllowed)
	},
	"07-configuration.yaml": func(t *assert.CollectT, a *app) {
		core := a.cluster.Kube.CoreV1()
		assert.Len(t, get(a.t.Context(), t, core.ConfigMaps(a.namespace), "billing-v1-rates").OwnerReferences, 1)
		assert.Len(t, get(a.t.Context(), t, core.Secrets(a.namespace), "billing-v1-database").OwnerReferences, 1)
		assert.Contains(t, a.names(t, corev1.SchemeGroupVersion.WithResource("configmaps")), "billing-v1-settings")
		assert.Contains(t, a.names(t, zv1.SchemeGroupVersion.WithResource("platformcredentialssets")), "billing-v1-tokens")
	},
	"08-external-ingress.yaml": func(t *assert.CollectT, a *app) {
		assert.Equal(t, weights{"v1": 100}, a.actualWeights(t))
		assert.NotContains(t, a.names(t, ingresses), "ledger-v1-traffic-segment")
	},
	"09-synchronised-annotations.yaml": func(t *assert.CollectT, a *app) {
		const edited = `setResponseHeader("X-Frame-Options", "SAMEORIGIN")`
		a.update(func(set *zv1.StackSet) { set.Spec.Ingress.Metadata.Annotations[exampleSyncedAnnotation] = edited })
		assert.Equal(t, edited, a.ingress(t, "portal-v1-traffic-segment").Annotations[exampleSyncedAnnotation])
	},
	"36-route-edits.yaml": func(t *assert.CollectT, a *app) {
		a.update(func(set *zv1.StackSet) { set.Spec.Ingress.Hosts = []string{"library.example.org", "books.example.org"} })
		assert.Equal(t, map[string]int{"v1": 1}, a.sample(t, "books.example.org", 1).Served)
	},
	"10-forwarding.yaml": func(t *assert.CollectT, a *app) {
		assert.Equal(t, "forward", a.ingress(t, "archive-v1-traffic-segment").Annotations["zalando.org/skipper-backend"])
		assert.NotContains(t, a.names(t, deployments), "archive-v1")
	},
	"11-central-mode.yaml": func(t *assert.CollectT, a *app) {
		assert.JSONEq(t, `{"wiki-v1": 100}`, a.ingress(t, "wiki").Annotations["zalando.org/backend-weights"])
	},
	"24-groups.yaml": func(t *assert.CollectT, a *app) {
		assert.Equal(t, map[string]int{"v1": 10}, a.sample(t, "llm.example.org", 10).Served)
		assert.Equal(t, []corev1.EnvVar{
			{Name: "LWS_LEADER_ADDRESS", Value: "llm-v1-1.llm-v1." + a.namespace},
			{Name: "LWS_GROUP_SIZE", Value: "2"},
			{Name: "LWS_WORKER_INDEX", Value: "1"},
		}, a.pod(t, "llm-v1-1-1").Spec.Containers[0].Env)
		assert.Equal(t, []string{"weights-llm-v1-0", "weights-llm-v1-0-1", "weights-llm-v1-1", "weights-llm-v1-1-1"},
			a.names(t, volumeClaims))
	},
	"50-groups-drain.yaml": func(t *assert.CollectT, a *app) {
		budget := get(a.t.Context(), t, a.cluster.Kube.PolicyV1().PodDisruptionBudgets(a.namespace), "speech-v1")
		assert.Equal(t, []int32{5, 1}, []int32{budget.Spec.MinAvailable.IntVal, budget.Status.DisruptionsAllowed})
	},
	"40-workers.yaml": func(t *assert.CollectT, a *app) {
		assert.Equal(t, []zv1.PodShare{{StackName: "mailer-v1", Pods: 4, Share: 100}}, a.stackSet(t).Status.Shares)
	},
	"41-scale.yaml": func(t *assert.CollectT, a *app) {
		assert.EqualValues(t, 2, a.stackSet(t).Status.Replicas)
		assert.Equal(t, "StackSet", a.hpa(t, "thumbnails").Spec.ScaleTargetRef.Kind)
	},
	// The guides go on from here, and make the pods of these two fail.
	"29-health-and-watch.yaml": func(t *assert.CollectT, a *app) {
		assert.Equal(t, map[string]int{"v1": 1}, a.sample(t, "orders.example.org", 1).Served)
		assert.NotNil(t, a.stackSet(t).Spec.Release.Watch)
	},
	"31-shared-service.yaml": func(t *assert.CollectT, a *app) {
		assert.Equal(t, []zv1.PodShare{{StackName: "stock-v1", Pods: 4, Share: 100}}, a.stackSet(t).Status.Shares)
	},
	"30-failover.yaml": func(t *assert.CollectT, a *app) {
		assert.Equal(t, map[string]int{"v1": 1}, a.sample(t, "prices.example.org", 1).Served)
		assert.True(t, a.stackSet(t).Spec.Failover)
	},
}

// exampleReleases holds, for each file with a plain release,
// what the manual says of v2 at each step that waits for approval.
var exampleReleases = map[string]map[int32]func(*assert.CollectT, *app){
	"12-canary.yaml": {2: func(t *assert.CollectT, a *app) {
		assert.Equal(t, weights{"v1": 50, "v2": 50}, a.actualWeights(t))
		assert.EqualValues(t, 2, a.stack(t, "checkout-v2").Status.ReadyReplicas)
	}},
	"13-blue-green.yaml": {1: func(t *assert.CollectT, a *app) {
		assert.EqualValues(t, 4, a.stack(t, "catalog-v2").Status.ReadyReplicas)
		assert.Equal(t, map[string]int{"v1": 20}, a.sample(t, a.host, 20).Served)
		assert.Equal(t, map[string]int{"v2": 1}, a.sample(t, "catalog-v2."+sandbox.ClusterDomain, 1).Served)
	}},
	"14-cloneset-batches.yaml": {1: exampleBatch(1), 3: exampleBatch(4)},
	"15-header-preview.yaml": {1: func(t *assert.CollectT, a *app) {
		assert.Equal(t, map[string]int{"v1": 20}, a.sample(t, a.host, 20).Served)
		for _, header := range []http.Header{{"X-Beta": {"1"}}, {"Cookie": {"group=staff"}}} {
			target := a.cluster.Target(a.host)
			target.Header = header
			counts, err := load.Sample(patiently(a.t), target, 20)
			require.NoError(t, err)
			assert.Equal(t, map[string]int{"v2": 20}, counts.Served, header)
		}
	}},
	"16-shadow-traffic.yaml": {1: func(t *assert.CollectT, a *app) {
		assert.Contains(t, a.ingress(t, "quotes-v2-traffic-tap").Annotations["zalando.org/skipper-predicate"],
			"TrafficSegment(0.00, 0.10)")
		assert.Equal(t, map[string]int{"v1": 100}, a.sample(t, a.host, 100).Served)
	}},
	"37-sticky.yaml":          {1: exampleSticky, 2: exampleSticky},
	"25-groups-release.yaml":  {1: exampleGroups(1, 5), 2: exampleGroups(3, 5)},
	"49-groups-no-spare.yaml": {1: exampleGroups(1, 4), 2: exampleGroups(3, 4)},
}

func exampleGroups(moved int32, racks int) func(*assert.CollectT, *app) {
	return func(t *assert.CollectT, a *app) {
		assert.Equal(t, weights{"v1": zv1.Weight(100 - 25*moved), "v2": zv1.Weight(25 * moved)}, a.actualWeights(t))
		assert.Equal(t, moved, a.stack(t, "chat-v2").Status.ReadyReplicas)
		assert.LessOrEqual(t, len(a.names(t, pods)), 2*racks, "a group of two on each rack")
	}
}

func exampleBatch(size int32) func(*assert.CollectT, *app) {
	return func(t *assert.CollectT, a *app) {
		assert.Equal(t, weights{"v1": 100}, a.actualWeights(t))
		assert.Empty(t, a.names(t, deployments))
		for name, pinned := range map[string]int32{"ranker-v1": 4, "ranker-v2": size} {
			hpa := a.hpa(t, name).Spec
			assert.Equal(t, []int32{pinned, pinned, pinned},
				[]int32{*hpa.MinReplicas, hpa.MaxReplicas, a.stack(t, name).Status.ReadyReplicas}, name)
		}
	}
}

func TestExamplesOfReleasesReachASecondVersion(t *testing.T) {
	t.Parallel()
	for file, claims := range exampleReleases {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			s := newNamespace(t, shared)
			s.start(s.newDaemon(sandbox.DaemonOptions{
				Namespace: s.namespace,
				Rules:     exampleRules(t, s.cluster),
				Args:      []string{groupsFlag},
			}))
			a := s.applyExample(s.cluster.Path("docs/examples/" + file))
			a.host = a.stackSet(t).Spec.Ingress.Hosts[0]
			a.awaitServing()

			a.update(version("v2"))
			for _, step := range slices.Sorted(maps.Keys(claims)) {
				s.eventually(func(t *assert.CollectT) {
					status := a.stackSet(t).Status.Release
					require.Equal(t, zv1.ReasonAwaitingApproval, status.Reason)
					require.Equal(t, step, status.Step)
					claims[step](t, a)
				})
				patch := fmt.Appendf(nil,
					`{"metadata": {"annotations": {%q: "approve attempt=1 step=%d"}}}`, zv1.AnnotationCommand, step)
				_, err := s.cluster.Zalando.ZalandoV1().Stacks(s.namespace).Patch(t.Context(), a.name+"-v2", types.MergePatchType,
					patch, metav1.PatchOptions{})
				require.NoError(t, err)
			}
			a.awaitWeights(weights{"v2": 100})
			a.await(zv1.ConditionReady)
			assert.Equal(t, a.name+"-v2", a.stackSet(t).Status.Release.Stable)
			assert.Equal(t, map[string]int{"v2": 20}, a.sample(t, a.host, 20).Served)
		})
	}
}

// applyExample applies a file that holds one StackSet. Unknown fields are refused.
func (s *scenario) applyExample(path string) *app {
	s.t.Helper()
	objects, err := manifest.Read(path)
	require.NoError(s.t, err)
	sets, err := manifest.OfKind[zv1.StackSet](objects, "StackSet")
	require.NoError(s.t, err)
	require.Len(s.t, sets, 1)
	require.NoError(s.t, s.cluster.Apply(patiently(s.t), s.namespace, objects...))
	return &app{scenario: s, name: sets[0].Name}
}

// The files are applied in the order of their names, as some are later states of the first.
func TestExamplesOfTheManualBecomeReady(t *testing.T) {
	t.Parallel()
	s := newNamespace(t, shared)
	s.start(s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace, Rules: exampleRules(t, s.cluster), Args: []string{
		"--enable-routegroup-support", "--enable-configmap-support", "--enable-secret-support", groupsFlag,
		"--enable-pcs-support", "--enable-forward-support", "--sync-ingress-annotation=" + exampleSyncedAnnotation,
	}}))
	s.checker.SyncedAnnotations = []string{exampleSyncedAnnotation}
	paths, err := filepath.Glob(s.cluster.Path("docs/examples/*.yaml"))
	require.NoError(t, err)

	var applied []string
	for _, path := range paths {
		file := filepath.Base(path)
		if exampleReleases[file] != nil || isAnalysisExample(file) || gatewayExamples[file] != nil {
			continue
		}
		if slices.Contains([]string{grpcExample, meshExample, istioExample, notifyExample, gangExample}, file) {
			continue // The scenarios of their routers, of notifications and of gangs apply them.
		}
		t.Log("Applying", file)
		require.Contains(t, exampleClaims, file)
		a := s.applyExample(path)
		a.await(zv1.ConditionReady)
		s.eventually(func(t *assert.CollectT) {
			set := a.stackSet(t)
			stack := s.stack(t, model.StackName(set.Name, set.Spec.StackTemplate.Spec.Version))
			assert.Equal(t, []string{zv1.ConditionReady}, trueConditions(set.Status.Observation))
			wanted := []string{zv1.ConditionReady}
			if stack.Spec.Group != nil {
				wanted = append(wanted, zv1.ConditionAvailable)
			}
			assert.Equal(t, wanted, trueConditions(stack.Status.Observation))
			exampleClaims[file](t, a)
		})
		applied = append(applied, file)
	}
	assert.Equal(t, slices.Sorted(maps.Keys(exampleClaims)), applied)
}

// exampleRules returns the rights of the base and of the components that the examples need.
func exampleRules(t *testing.T, cluster *sandbox.Cluster) (rules []rbacv1.PolicyRule) {
	t.Helper()
	for _, dir := range []string{
		".", "components/configmaps", "components/secrets", "components/credentials", "components/groups",
	} {
		objects, err := manifest.Read(cluster.Path(filepath.Join("docs/install", dir, "rbac.yaml")))
		require.NoError(t, err)
		roles, err := manifest.OfKind[rbacv1.ClusterRole](objects, "ClusterRole")
		require.NoError(t, err)
		require.Len(t, roles, 1, dir)
		rules = append(rules, roles[0].Rules...)
	}
	return rules
}
