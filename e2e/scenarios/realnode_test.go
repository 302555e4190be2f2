package scenarios

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/realnode"
	"github.com/stackshift-io/stackshift/e2e/sandbox/userns"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestOnARealNode(t *testing.T) {
	t.Parallel()
	binaries.Helm.Need(t)
	binaries.Traefik.Need(t)
	if !userns.IsChild() {
		binaries.SkipFor(t, sandbox.CheckRealNode(t.Context()))
		rerunWithRealNode(t)
		return
	}
	in := install(t)

	// These two take the controller away, so they run before the parallel ones, and one at a time.
	t.Run("chart upgrade", func(t *testing.T) { releaseOutlivesAChartUpgrade(t, in) })
	t.Run("loss of the leader", func(t *testing.T) { releaseOutlivesItsLeaders(t, in) })

	metrics := in.startExternalMetrics(t)
	parallel := func(name string, run func(*testing.T, *scenario)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, in.newScenario(t))
		})
	}
	parallel("job analysis", jobsTryTheCandidateByItsService)
	parallel("sticky", containersKeepTheirBrowsers)
	parallel("import", aLiveDeploymentIsImported)
	parallel("health", crashingContainersLoseTheirTraffic)
	parallel("shared service", callersFollowASplitByPodCount)
	parallel("gRPC through Traefik", grpcCallsFollowTheWeights)
	parallel("workers", func(t *testing.T, s *scenario) { workersAreReleasedUnderAnAutoscaler(t, s, metrics) })
	parallel("CloneSet", func(t *testing.T, s *scenario) { aCloneSetIsReleasedInPlace(t, s, metrics) })
	parallel("Helm chart", aChartIsReleasedInPlace)
	parallel("groups", workersFindTheirLeaderByDNS)
	parallel("drain", groupsAreDrainedUnderLoad)
	parallel("drain without a hook", groupsWithoutAHookAreDrained)
	for name, run := range map[string]func(*testing.T, *scenario, edit){
		"canary":     containersAreReleasedAsCanary,
		"abort":      containersAreAborted,
		"blue-green": containersAreReleasedAsBlueGreen,
	} {
		parallel(name+" through Skipper", func(t *testing.T, s *scenario) { run(t, s, func(*zv1.StackSet) {}) })
		parallel(name+" through Traefik", func(t *testing.T, s *scenario) {
			s.startTraefik()
			run(t, s, swapToHTTPRoute)
		})
	}
}

func containersAreReleasedAsCanary(_ *testing.T, s *scenario, routing edit) {
	a := s.deployContainers(`{keepPrevious: 1s, steps: [{weight: 25, approve: true}, {weight: 60, wait: 1s}]}`,
		routing, replicas(3))

	a.underLoad(func() {
		a.update(version("v2"))
		a.awaitApprovalOf("v2", 1)
		a.assertServed(weights{"v1": 75, "v2": 25})

		a.give(release.Approve, "v2")

		a.awaitStable("v2")
		a.assertAnswers("v2", nil)
		a.awaitReplicas("v2", 3)
		a.awaitTerminated("v1")
	})
}

func containersAreAborted(_ *testing.T, s *scenario, routing edit) {
	a := s.deployContainers(`steps: [{weight: 50, approve: true}]`, routing, replicas(2))

	a.underLoad(func() {
		a.update(version("v2"))
		a.awaitApprovalOf("v2", 1)
		a.assertServed(weights{"v1": 50, "v2": 50})

		a.give(release.Abort, "v2")

		a.awaitPhase(zv1.PhaseAborted, "v1")
		a.awaitTerminated("v2")
		a.assertAnswers("v1", nil)
	})
}

func containersAreReleasedAsBlueGreen(t *testing.T, s *scenario, routing edit) {
	a := s.deployContainers(`{keepPrevious: 1s, steps: [{replicas: 100%, approve: true}]}`, routing, replicas(2))

	preview := a.underLoad(func() {
		a.update(version("v2"))
		a.awaitApprovalOf("v2", 1)
		assert.EqualValues(t, 2, a.deployment(t, "app-v2").Status.ReadyReplicas)
	})
	assert.NotContains(t, preview.Served, "v2")

	a.underLoad(func() {
		a.give(release.Approve, "v2")

		a.awaitStable("v2")
		a.assertAnswers("v2", nil)
		a.awaitTerminated("v1")
	})
}

// The Job's request goes through CoreDNS and kube-proxy. It wants v2 to answer, so v3 fails.
func jobsTryTheCandidateByItsService(t *testing.T, s *scenario) {
	s.applyTemplate("smoke", fmt.Sprintf(`metrics: [{name: smoke, job: {backoffLimit: 0, template: {spec: {
  restartPolicy: Never,
  containers: [{name: smoke, image: %q, args: ["http://$(CANDIDATE_SERVICE):8080", v2]}]}}}}]`, realnode.AppImage))
	a := s.deployContainers(`steps: [{replicas: 1, analysis: [{template: smoke}]}]`)

	counts := a.underLoad(func() {
		a.update(version("v2"))
		a.awaitEnd("v2", zv1.ReasonPromoted)
		a.awaitStable("v2")

		a.update(version("v3"))
		a.awaitEnd("v3", zv1.ReasonAnalysisFailed)
		a.awaitPhase(zv1.PhaseAborted, "v2")
	})

	assert.NotContains(t, counts.Served, "v3")
	assert.Len(t, created[*batchv1.Job](s), 2)
	assert.Contains(t, s.describePods(t), `version "v3", not "v2"`, "the Job must fail for the answer that it got")
}

// A pod is ready only while its leader answers under $LWS_LEADER_ADDRESS, which it must do before it is ready itself.
func workersFindTheirLeaderByDNS(t *testing.T, s *scenario) {
	a := s.deployContainers(`{keepPrevious: 1s, steps: [{weight: 50, approve: true}]}`, s.grouped(`size: 3`),
		func(set *zv1.StackSet) {
			set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers[0].ReadinessProbe = probeOf("/leader")
		})

	a.underLoad(func() {
		a.update(version("v2"))
		a.awaitApprovalOf("v2", 1)
		a.assertServed(weights{"v1": 50, "v2": 50})
		a.give(release.Approve, "v2")
		a.awaitStable("v2")
		a.awaitTerminated("v1")
	})
	// If the audit log were misread, the checker would judge nothing.
	assert.Equal(t, []string{"create", "patch", "delete"}, s.controllerVerbs(pods, "app-v1-0"))

	// A crash restarts the whole group, whose new leader has the old one's name and another address.
	before := s.podIdentities(t)
	worker := s.pod(t, "app-v2-0-1").Status.ContainerStatuses[0]
	require.NoError(t, s.cluster.Node.Crash(patiently(t), worker.ContainerID))
	s.awaitReplaced(before, "app-v2-0", "app-v2-0-1", "app-v2-0-2")
	s.awaitGroups("app-v2", 1)
	a.awaitServing()
}
