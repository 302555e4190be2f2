package scenarios

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/gateway"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// These are what Traefik does not implement, or cannot be made to do.
func TestWithAPlayedGateway(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, sandbox.Options{EditCRDs: withGatewayCRDs(t.Context(), "httproutes")})
	for name, run := range map[string]func(*testing.T, *scenario, *playedGateway){
		"mirror":            mirrorHasItsPercentage,
		"too many backends": tooManyBackendsKeepTheWeights,
		"silence":           silenceHoldsAllButTheAbort,
		"two parents":       everyParentMustAcknowledge,
		"sticky":            pinsPassTheCRD,
		meshExample:         exampleMeshCanary,
		"defaults":          defaultsCauseNoWrites,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newNamespace(t, cluster)
			s.start(s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace}))
			run(t, s, s.playGateway())
		})
	}
}

// deployBehindGateway is deployReleased for an httpRoute, and sends no request.
func (s *scenario) deployBehindGateway(plan string, edits ...edit) releasedApp {
	s.t.Helper()
	a := s.createReleased("app", plan, append([]edit{swapToHTTPRoute}, edits...)...)
	a.awaitStable("v1")
	a.await(zv1.ConditionReady)
	return a
}

func (a releasedApp) assertMirrors(version string, percent int32) {
	a.t.Helper()
	filters := a.httpRoute(a.t, a.name).Spec.Rules[0].Filters
	require.Len(a.t, filters, 1)
	assert.EqualValues(a.t, a.name+"-"+version, filters[0].RequestMirror.BackendRef.Name)
	assert.Equal(a.t, &percent, filters[0].RequestMirror.Percent)
}

func mirrorHasItsPercentage(t *testing.T, s *scenario, _ *playedGateway) {
	a := s.deployBehindGateway(`steps: [{mirror: 30, approve: true}, ` +
		`{match: [{cookies: [{name: group, value: "a; b=c"}]}], approve: true}]`)

	a.update(version("v2"))
	a.assertRefused("spec.release.steps[1]", "match[0] tests the cookie group", "no cookie can have")
	assert.EqualValues(t, 1, a.httpRoute(t, "app").Generation)

	a.update(s.releasePlan(`steps: [{mirror: 30, approve: true}, {approve: true}]`))
	a.awaitApprovalOf("v2", 1)
	a.assertMirrors("v2", 30)
	assert.Equal(t, weights{"v1": 100}, a.routedWeights(t))
	s.assertRests()

	a.give(release.Approve, "v2")
	a.awaitApprovalOf("v2", 2)
	assert.Empty(t, a.httpRoute(t, "app").Spec.Rules[0].Filters)
}

func pinsPassTheCRD(t *testing.T, s *scenario, _ *playedGateway) {
	a := s.deployBehindGateway(`{sticky: {}, steps: [{weight: 30, approve: true}]}`)
	a.update(version("v2"))
	a.awaitApprovalOf("v2", 1)
	rules := a.httpRoute(t, "app").Spec.Rules
	require.Len(t, rules, 3)
	added := rules[0].BackendRefs[1].Filters[0].ResponseHeaderModifier.Add[0]
	pin, _, _ := strings.Cut(added.Value, ";")
	assert.Regexp(t, rules[2].Matches[0].Headers[0].Value, pin)
	assert.NotRegexp(t, rules[1].Matches[0].Headers[0].Value, pin)
	s.assertRests()
}

func tooManyBackendsKeepTheWeights(t *testing.T, s *scenario, _ *playedGateway) {
	a := s.create("app", swapToHTTPRoute, keepIdleStacks(20))
	a.awaitWeights(weights{"v1": 100})
	wanted := weights{"v1": 20}
	for i := 2; i <= 17; i++ {
		name := fmt.Sprint("v", i)
		wanted[name] = 5
		a.update(version(name))
		s.eventually(func(t *assert.CollectT) { s.stack(t, "app-"+name) })
	}

	a.update(traffic(wanted))
	a.awaitStall("", zv1.ReasonLimitExceeded, "16 Stacks")
	assert.Equal(t, weights{"v1": 100}, a.routedWeights(t))

	wanted["v1"], wanted["v2"] = 0, 25
	a.switchTo(wanted)
	assert.Equal(t, wanted.withoutZeros(), a.routedWeights(t))
}

// Each rest lasts over three seconds, which is longer than the step's wait and the drain.
func silenceHoldsAllButTheAbort(t *testing.T, s *scenario, g *playedGateway) {
	a := s.deployBehindGateway(`steps: [{weight: 20, wait: 1ms}, {weight: 50, approve: true}]`)
	g.silence(gateway.Name)

	a.update(version("v2"))
	a.awaitRouted(weights{"v1": 80, "v2": 20})
	s.assertRests()
	status := a.stackSet(t).Status.Release
	assert.EqualValues(t, 1, status.Step)
	assert.Nil(t, status.StepRoutedAt)

	a.give(release.Abort, "v2")
	a.awaitRouted(weights{"v1": 100})
	s.assertRests()
	assert.Equal(t, new(int32(1)), s.deployment(t, "app-v2").Spec.Replicas, "the gateway may still send it requests")

	g.silence()
	a.awaitPhase(zv1.PhaseAborted, "v1")
	a.awaitReplicas("v2", 0)
}

func everyParentMustAcknowledge(t *testing.T, s *scenario, g *playedGateway) {
	a := s.deployBehindGateway(`steps: [{weight: 20, wait: 1ms}]`,
		s.routed(`parentRefs: [{name: public}, {name: internal, namespace: infra, port: 80}]`))
	g.silence("internal")

	a.update(version("v2"))
	a.awaitRouted(weights{"v1": 80, "v2": 20})
	s.assertRests()
	assert.Equal(t, weights{"v1": 80, "v2": 20}, a.routedWeights(t))
	assert.Contains(t, a.await(zv1.ConditionReconciling).Message,
		"Gateway infra/internal port 80 has yet to acknowledge HTTPRoute app")

	g.silence()
	a.awaitStable("v2")
	assert.Equal(t, weights{"v2": 100}, a.routedWeights(t))
}

// The rules leave out every field that has a default.
func defaultsCauseNoWrites(t *testing.T, s *scenario, _ *playedGateway) {
	a := s.deployBehindGateway(
		`steps: [{weight: 10, mirror: 5, match: [{headers: [{name: x-beta, value: "1"}]}], approve: true}]`,
		s.routed(`rules: [
  {timeouts: {request: 10s, backendRequest: 2s}},
  {matches: [
    {},
    {path: {value: /api}, headers: [{name: x-a, value: b}], queryParams: [{name: a, value: b}]},
    {method: POST}]},
  {matches: [{path: {value: /old}}], filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]},
  {matches: [{path: {value: /audited}}], filters: [
    {type: RequestMirror, requestMirror: {backendRef: {name: audit, port: 80}, fraction: {numerator: 1}}},
    {type: CORS, cors: {allowOrigins: ["*"]}}]}]`))
	s.assertRests()
	before := a.httpRoute(t, "app")
	assert.EqualValues(t, 1, before.Generation)
	assert.Equal(t, new(gwv1.Duration("10s")), before.Spec.Rules[0].Timeouts.Request)

	a.update(version("v2"))
	a.awaitApprovalOf("v2", 1)
	assert.Len(t, a.httpRoute(t, "app").Spec.Rules, 8)
	s.assertRests()

	a.give(release.Abort, "v2")
	a.awaitPhase(zv1.PhaseAborted, "v1")
	assert.Equal(t, before.Spec, a.httpRoute(t, "app").Spec)
}
