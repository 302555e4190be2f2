package scenarios

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackshift-io/stackshift/e2e/compat"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	"github.com/stackshift-io/stackshift/e2e/sandbox/kruise"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// TestUpgrade gives this checkout's CRDs and daemon the cluster that each release left behind.
func TestUpgrade(t *testing.T) {
	t.Parallel()
	for _, release := range recordedReleases(t) {
		t.Run(release.Name(), func(t *testing.T) {
			t.Parallel()
			s := restoreRelease(t, release)
			recorded := s.standing()

			s.startForUpgrade(binary(t))
			s.awaitOnlyMeasurements()
			s.editEveryStackSetHarmlessly()
			s.awaitOnlyMeasurements()

			s.assertOnlyRecordsWritten()
			takenOver := s.standing()
			assert.Equal(t, recorded.pods, takenOver.pods, "no pod restarts")
			assert.Equal(t, recorded.weights, takenOver.weights, "no weight moves")
			assert.Equal(t, recorded.releases, takenOver.releases, "no release begins, moves on or ends")
			if t.Failed() {
				return
			}

			if release.Name() == "086ed14" {
				s.assertOlderAttemptOnlyWarns("ingress")
			}
			s.finishReleases()

			// This shows that the three comparisons above would have seen a change.
			finished := s.standing()
			assert.NotEqual(t, recorded.pods, finished.pods)
			assert.NotEqual(t, recorded.weights, finished.weights)
			assert.NotEqual(t, recorded.releases, finished.releases)
		})
	}
}

// restoreRelease returns a running cluster that holds a release's recording, and has no daemon yet.
func restoreRelease(t *testing.T, release compat.Release) *scenario {
	t.Helper()
	// Kubernetes' own controllers start last. They would replace or collect the parts of a half-restored cluster.
	cluster := newCluster(t, sandbox.Options{APIServerOnly: true, EditCRDs: withGatewayCRDs(t.Context(), "httproutes")})
	s := newUpgradeScenario(t, cluster)
	lines, err := release.Read(compat.SnapshotFile)
	require.NoError(t, err)
	objects, err := compat.DecodeSnapshot(lines, time.Now())
	require.NoError(t, err)
	s.restoreObjects(objects)
	for _, object := range objects {
		if object.GroupVersionKind().Group == zv1.GroupName {
			s.assertOpensWhole(object)
		}
	}

	const autoscaling = true
	require.NoError(t, cluster.StartControllerManager(patiently(t), autoscaling))
	kubelets, err := nodes.Start(t.Context(), cluster.Kube, true)
	require.NoError(t, err)
	t.Cleanup(kubelets.Close)
	cloneSets, err := kruise.Start(t.Context(), cluster.Kube, cluster.Dynamic)
	require.NoError(t, err)
	t.Cleanup(cloneSets.Close)
	s.playGateway()
	return s
}

// assertOpensWhole checks that the installed CRD prunes nothing from a stored object, and would admit it today.
func (s *scenario) assertOpensWhole(stored *unstructured.Unstructured) {
	s.t.Helper()
	name := stored.GetKind() + " " + stored.GetName()
	read, err := s.clientFor(stored).Get(s.t.Context(), stored.GetName(), metav1.GetOptions{})
	require.NoError(s.t, err)
	read.SetResourceVersion("")
	assert.Equal(s.t, stored.Object, read.Object, "%s, as the API server reads it", name)

	// An update would not do: the API server lets a value that did not change break a rule.
	read.SetName(stored.GetName() + "-again")
	_, err = s.clientFor(stored).Create(s.t.Context(), read, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	assert.NoError(s.t, err, "creating %s", name)
}

// editEveryStackSetHarmlessly raises a limit that is far off. Only a new generation
// makes the daemon compare a spec with the hashes of it that the release stored.
func (s *scenario) editEveryStackSetHarmlessly() {
	s.t.Helper()
	for _, set := range s.listStackSets(s.t) {
		s.patchObject(stackSetResource, set.Name, `{"spec": {"stackLifecycle": {"limit": 20}}}`)
	}
	s.eventually(func(t *assert.CollectT) {
		for _, set := range s.listStackSets(t) {
			assert.Equal(t, set.Generation, set.Status.ObservedGeneration, set.Name)
		}
	})
}

// upgradeStanding is what an upgrade must leave alone.
type upgradeStanding struct {
	pods identities
	// weights and releases are by the StackSet's name.
	weights  map[string][]zv1.ActualTraffic
	releases map[string]*zv1.ReleaseStatus
}

func (s *scenario) standing() upgradeStanding {
	s.t.Helper()
	standing := upgradeStanding{
		pods:     s.podIdentities(s.t),
		weights:  map[string][]zv1.ActualTraffic{},
		releases: map[string]*zv1.ReleaseStatus{},
	}
	for _, set := range s.listStackSets(s.t) {
		standing.weights[set.Name] = set.Status.Traffic
		standing.releases[set.Name] = set.Status.Release
	}
	return standing
}

func (s *scenario) listStackSets(t require.TestingT) []zv1.StackSet {
	list, err := s.cluster.Zalando.ZalandoV1().StackSets(s.namespace).List(s.t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	return list.Items
}

// finishReleases does what each StackSet waits for, until one Stack of each has all traffic.
// It goes by the statuses and not by upgradeApps, as an earlier release was recorded with fewer apps.
func (s *scenario) finishReleases() {
	s.t.Helper()
	for _, pod := range s.listPods(s.t) {
		if pod.Annotations[nodes.FaultAnnotation] == nodes.NeverFinish {
			s.directPod(pod.Name, nodes.FaultAnnotation, "")
		}
	}
	winners := map[string]string{}
	for _, set := range s.listStackSets(s.t) {
		winners[set.Name] = s.chooseWinner(&set)
	}
	s.eventually(func(t *assert.CollectT) {
		for _, set := range s.listStackSets(t) {
			if verb := awaitedCommand(set.Status.Release); verb != "" {
				s.annotateCommand(verb, set.Status.Release)
			}
			assert.Contains(t, trueConditions(set.Status.Observation), zv1.ConditionReady,
				"%s: %+v", set.Name, set.Status.Conditions)
			assert.Equal(t, []string{winners[set.Name]}, servingStacks(&set), set.Name)
		}
	})
	s.eventually(func(t *assert.CollectT) {
		for _, experiment := range s.experiments(t) {
			assert.Equal(t, zv1.VerdictSuccessful, experiment.Status.Phase, experiment.Name)
		}
	})
}

// chooseWinner returns the Stack that is to end up with all traffic. Without a release, it asks for that itself.
func (s *scenario) chooseWinner(set *zv1.StackSet) string {
	s.t.Helper()
	if set.Status.Release != nil {
		return set.Status.Release.Target
	}
	winner := set.Name + "-" + set.Spec.StackTemplate.Spec.Version
	s.patchObject(stackSetResource, set.Name,
		fmt.Sprintf(`{"spec": {"traffic": [{"stackName": %q, "weight": 100}]}}`, winner))
	return winner
}

// awaitedCommand returns the verb that moves a release on, or "" if it needs none.
func awaitedCommand(status *zv1.ReleaseStatus) string {
	switch {
	case status == nil:
		return ""
	case status.Phase == zv1.PhaseAborted:
		return "retry"
	case status.Reason == zv1.ReasonAwaitingApproval:
		return "approve"
	case status.Reason == zv1.ReasonWaiting:
		return "promote"
	default:
		return ""
	}
}

func servingStacks(set *zv1.StackSet) (names []string) {
	for _, entry := range set.Status.Traffic {
		if entry.Weight > 0 {
			names = append(names, entry.StackName)
		}
	}
	return names
}

// assertOnlyRecordsWritten allows, beside statuses and events, one write to each StackSet that now has a record of
// its releases, and one to each pod of a group, which a drain must then accept. The checker holds them to metadata.
func (s *scenario) assertOnlyRecordsWritten() {
	s.t.Helper()
	recorded := map[string]bool{}
	for _, set := range s.listStackSets(s.t) {
		recorded[set.Name] = set.Annotations[zv1.AnnotationReleaseRecord] != ""
	}
	unowned := map[string]bool{}
	for _, pod := range s.listPods(s.t) {
		unowned[pod.Name] = pod.Labels[zv1.LabelGroupIndex] != ""
		assert.NotNil(s.t, metav1.GetControllerOf(&pod), "the controller of %s", pod.Name)
	}
	others := slices.DeleteFunc(s.objectWrites(), func(r apiproxy.Request) bool {
		if r.Resource == "pods" && unowned[r.Name] {
			unowned[r.Name] = r.Status == http.StatusConflict
			return true
		}
		isRecord := r.Resource == "stacksets" && recorded[r.Name]
		if isRecord && r.Status != http.StatusConflict {
			recorded[r.Name] = false
		}
		return isRecord
	})
	assert.Empty(s.t, last(40, others), "writes other than statuses, events and records")
}
