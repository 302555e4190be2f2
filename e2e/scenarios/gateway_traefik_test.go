package scenarios

import (
	"flag"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox/binaries"
	"github.com/stackshift-io/stackshift/e2e/sandbox/gateway"
	"github.com/stackshift-io/stackshift/e2e/sandbox/netns"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestThroughTraefik(t *testing.T) {
	t.Parallel()
	binaries.Traefik.Need(t)
	if !netns.Entered() {
		rerunInNetworkNamespace(t)
		return
	}
	for file, run := range gatewayExamples {
		t.Run(file, func(t *testing.T) { run(t, newTraefikScenario(t).deployGatewayExample(file)) })
	}
	for name, run := range map[string]func(*testing.T, *scenario){
		"switch by hand":  traefikFollowsASwitchByHand,
		"abort":           traefikFollowsAnAbort,
		"experiment arms": traefikWeighsExperimentArms,
		"groups":          traefikReachesGroups,
		"adoption":        traefikTakesOverFromSkipper,
		"rejected route":  traefikRejectsARoute,
		"mirror":          traefikIsGivenNoMirrorOrPin,
	} {
		t.Run(name, func(t *testing.T) { run(t, newTraefikScenario(t)) })
	}
	t.Run("ready-made templates", traefikTemplatesTellGoodFromBad)
	t.Run("default timing", traefikLosesNothingWithAllDefaults)
}

// rerunInNetworkNamespace has a second process run the test, with the subtests that -run selects.
func rerunInNetworkNamespace(t *testing.T) {
	t.Helper()
	binaries.SkipFor(t, netns.Check(t.Context()))
	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	args := []string{"-test.v", "-test.run=^" + t.Name() + "$/" + subtests}
	child, err := netns.Command(t.Context(), args...)
	require.NoError(t, err)
	var output strings.Builder
	both := io.MultiWriter(&output, t.Output())
	child.Stdout, child.Stderr = both, both
	require.NoError(t, child.Run())
	require.Contains(t, output.String(), "--- PASS: "+t.Name()+"/", "no scenario ran")
}

// newTraefikScenario has a Traefik of its own, which takes its requests.
func newTraefikScenario(t *testing.T) *scenario {
	t.Helper()
	s := newGroupScenario(t, switchTTLFlag)
	s.useGateway(s.cluster.StartGateway(patiently(t), s.namespace))
	return s
}

// useGateway sends the scenario's requests through a Traefik that has just been started.
func (s *scenario) useGateway(traefik *gateway.Traefik, err error) {
	t := s.t
	t.Helper()
	require.NoError(t, err)
	t.Cleanup(func() {
		if traefik.Close(); t.Failed() {
			t.Logf("Traefik's last log lines:\n%s", traefik.Log())
		}
	})
	s.front = traefik
}

// viaTraefik drains for longer than other scenarios do, as Traefik acknowledges a route before it follows it.
func viaTraefik(set *zv1.StackSet) {
	swapToHTTPRoute(set)
	set.Spec.StackLifecycle.DrainSeconds = new(int32(5))
}

// throughSkipper returns the app as the clients see it that have not moved to the gateway.
func (a *app) throughSkipper() *app {
	s := *a.scenario
	s.front = s.cluster.Router
	return &app{scenario: &s, name: a.name, host: a.host}
}

func traefikFollowsASwitchByHand(t *testing.T, s *scenario) {
	a := s.deploy("app", viaTraefik, replicas(4), annotatedWith(zv1.AnnotationPrescale, "yes"), scaleDownAfter(1),
		func(set *zv1.StackSet) { set.Spec.TrafficPrecision = 1 })

	a.underLoad(func() {
		a.update(version("v2"), replicas(1), traffic(weights{"v1": 24.5, "v2": 75.5}))
		a.awaitWeights(weights{"v1": 24.5, "v2": 75.5})
		assert.GreaterOrEqual(t, s.deployment(t, "app-v2").Status.ReadyReplicas, int32(3), "prescaled")
		a.assertServed(weights{"v1": 24.5, "v2": 75.5})

		a.switchTo(weights{"v2": 100})
		a.assertServed(weights{"v2": 100})
		a.awaitReplicas("v1", 0)
	})
	s.assertRests()
}

func traefikFollowsAnAbort(_ *testing.T, s *scenario) {
	const oddValue = "a.*`)||Path(`/"
	a := s.deployReleased(`steps: [{approve: true, match: [{cookies: [{name: odd, value: '`+oddValue+`'}]}, `+
		`{cookies: [{name: group, regex: '^staff.*1'}, {name: beta, value: "on"}]}]}, `+
		`{weight: 50, approve: true, match: [{headers: [{name: x-team, regex: 'qa|^dev$'}]}]}]`,
		viaTraefik, replicas(2))

	a.underLoad(func() {
		a.update(version("v2"))
		a.awaitApprovalOf("v2", 1)
		for cookies, version := range map[string]string{
			`group=staff-01; beta=on`: "v2", `a=b; beta=on; c=d; group="staff1"`: "v2", "odd=" + oddValue: "v2",
			`group=staff; n=1; beta=on`: "v1", `group=staff1`: "v1", `a=group=staff1; beta=on`: "v1", `odd=ab`: "v1",
		} {
			a.assertAnswers(version, http.Header{"Cookie": {cookies}})
		}

		a.give(release.Approve, "v2")
		a.awaitApprovalOf("v2", 2)
		a.assertServed(weights{"v1": 50, "v2": 50})
		a.assertAnswers("v2", http.Header{"X-Team": {"web-qa-1"}})
		a.assertAnswers("v2", http.Header{"X-Team": {"dev"}})

		a.give(release.Abort, "v2")

		a.awaitPhase(zv1.PhaseAborted, "v1")
		a.assertAnswers("v1", http.Header{"X-Team": {"dev"}})
		a.assertAnswers("v1", nil)
		a.awaitReplicas("v2", 0)
	})
	s.assertRests()
}

func traefikWeighsExperimentArms(t *testing.T, s *scenario) {
	a := s.deployReleased(`steps: [{experiment: {duration: 1h, `+
		`arms: [{name: baseline, from: Stable, weight: 10}, {name: canary, from: Candidate, weight: 30}]}}]`,
		viaTraefik)

	a.underLoad(func() {
		a.update(version("v2"))
		run := a.awaitStepRun()
		wanted := weights{"v1": 60}
		for i, weight := range []zv1.Weight{10, 30} {
			wanted[s.stack(t, run.Status.Arms[i].Stack).Labels[zv1.LabelStackVersion]] = weight
		}
		a.assertServed(wanted)

		a.give(release.Abort, "v2")

		s.awaitArmsGone(run)
		a.assertAnswers("v1", nil)
	})
	s.awaitNames(httpRoutes, "app", "app-v1", "app-v2", gateway.MarkerRoute)
}

func traefikReachesGroups(_ *testing.T, s *scenario) {
	a := s.deployReleased(`steps: [{weight: 50, approve: true}]`, viaTraefik, replicas(2), scaleDownAfter(1),
		s.grouped(`size: 2`))

	a.underLoad(func() {
		a.update(version("v2"))
		a.awaitApprovalOf("v2", 1)
		a.assertServed(weights{"v1": 50, "v2": 50})

		a.give(release.Approve, "v2")

		a.awaitStable("v2")
		s.awaitNames(pods, "app-v2-0", "app-v2-0-1", "app-v2-1", "app-v2-1-1")
	})
}

// The Stacks were made before the StackSet had an httpRoute.
func traefikTakesOverFromSkipper(t *testing.T, s *scenario) {
	a := s.create("app")
	skipper := a.throughSkipper()
	skipper.awaitServing()
	a.ship("v2")
	a.switchTo(weights{"v1": 40, "v2": 60})

	skipper.underLoad(func() {
		a.update(addHTTPRoute)
		a.awaitServing()
		a.assertServed(weights{"v1": 40, "v2": 60})
	})
	a.underLoad(func() {
		a.update(dropIngress)
		s.awaitNames(ingresses)
		a.switchTo(weights{"v1": 100})
		a.assertServed(weights{"v1": 100})
	})

	segmentDeleted := s.lastChange(ingresses, "app-v1-traffic-segment", isDeletion)
	outlived := segmentDeleted.At.Sub(s.lastChange(httpRoutes, "app", isCreation).At)
	assert.GreaterOrEqual(t, outlived, switchTTL)
	s.assertRests()
}

// Traefik would accept either route. It would answer every request with status 500, or set no cookie.
func traefikIsGivenNoMirrorOrPin(_ *testing.T, s *scenario) {
	a := s.deployReleased(`steps: [{mirror: 30, approve: true}]`, viaTraefik)

	a.underLoad(func() {
		a.update(version("v2"))
		a.assertRefused("spec.release.steps[0]", "mirror", "Traefik")
		a.update(s.releasePlan(`{sticky: {}, steps: [{weight: 30, approve: true}]}`))
		a.assertRefused("spec.release.sticky", "Traefik")
	})
}

func traefikRejectsARoute(t *testing.T, s *scenario) {
	a := s.deployReleased(`steps: [{weight: 20, wait: 1ms}]`, viaTraefik)

	a.underLoad(func() {
		a.update(s.routed(`parentRefs: [{name: public, sectionName: http}, {name: public, sectionName: absent}]`),
			version("v2"))

		a.awaitStall("", zv1.ReasonRouteRejected, "public (absent) rejects HTTPRoute app: NoMatchingParent")
		a.awaitStack("v2", zv1.ConditionReady)
		// The route may have changed for the ready Stack, and Traefik's new rejection must not come during the rest.
		require.NoError(t, s.front.Sync(patiently(t)))
		s.assertRests()
		assert.Equal(t, "app-v1", a.stackSet(t).Status.Release.Stable)
		assert.LessOrEqual(t, a.routedWeights(t)["v2"], zv1.Weight(20))

		a.update(s.routed(`parentRefs: [{name: public, sectionName: http}]`))
		a.awaitStable("v2")
		a.assertAnswers("v2", nil)
	})
}
