package scenarios

import (
	"math"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/stackshift-io/stackshift/core/release"
)

func onIngressAndRouteGroup(t *testing.T, plan string, test func(*testing.T, releasedApp)) {
	t.Parallel()
	for kind, edits := range map[string][]edit{"Ingress": nil, "RouteGroup": {swapToRouteGroup}} {
		t.Run(kind, func(t *testing.T) { test(t, newScenario(t, routeGroupsFlag).deployReleased(plan, edits...)) })
	}
}

func TestReleaseMatchesRequests(t *testing.T) {
	const plan = `
steps:
- approve: true
  match:
  - headers: [{name: x-beta, value: '1.0'}]
  - headers: [{name: x-text, value: '") && Weight(999'}]
  - headers: [{name: x-text, value: 'a\"b\\c/d\n é ` + "`" + ` -> <shunt>; \'}]
  - headers: [{name: x-pattern, regex: '^/a\/"\d+\\$'}]
  - cookies: [{name: group, regex: '^staff$|"\) && True\(\) && Cookie\("x'}]
  - cookies: [{name: path, value: '/a/(b)*&&'}]
    headers: [{name: x-also, value: 'yes'}]
  - headers: [{name: x-both, regex: '^a'}, {name: X-BOTH, regex: 'z$'}]
- {approve: true}`
	requests := []struct{ header, value, version string }{
		{"X-Beta", `1.0`, "v2"},
		{"X-Beta", `1x0`, "v1"},
		{"X-Beta", `11.0`, "v1"},
		{"X-Other", `1.0`, "v1"},
		{"X-Text", `") && Weight(999`, "v2"},
		{"X-Text", ``, "v1"},
		{"X-Text", `a\"b\\c/d\n é ` + "`" + ` -> <shunt>; \`, "v2"},
		{"X-Text", `a"b\c/d\n é ` + "`" + ` -> <shunt>; \`, "v1"},
		{"X-Pattern", `/a/"42\`, "v2"},
		{"X-Pattern", `/a/"d\`, "v1"},
		{"Cookie", `other=1; group=staff`, "v2"},
		{"Cookie", `group=staffer`, "v1"},
		{"Cookie", `Group=staff`, "v1"},
		{"Cookie", `path=/a/(b)*&&`, "v1"},
		{"X-Also", `yes`, "v1"},
		{"X-Both", `a-z`, "v2"},
		{"X-Both", `a-`, "v1"},
		{"X-Both", `-z`, "v1"},
	}
	onIngressAndRouteGroup(t, plan, func(t *testing.T, a releasedApp) {
		counts := a.underLoad(func() {
			a.update(version("v2"))
			a.awaitApprovalOf("v2", 1)
			for _, request := range requests {
				a.assertAnswers(request.version, http.Header{request.header: {request.value}})
			}
			a.assertAnswers("v2", http.Header{"Cookie": {`path=/a/(b)*&&`}, "X-Also": {"yes"}})
			a.assertAnswers("v1", http.Header{"Cookie": {`path=/a/bb&&`}, "X-Also": {"yes"}})
			a.assertRests()

			a.give(release.Approve, "v2")
			a.awaitApprovalOf("v2", 2)
			a.assertAnswers("v1", http.Header{"X-Beta": {"1.0"}})
			a.assertNoTrial()
		})
		assert.Equal(t, counts.Total(), counts.Served["v1"])
	})
}

func TestReleaseMirrorsRequests(t *testing.T) {
	const n, share = 500, 0.3
	onIngressAndRouteGroup(t, `steps: [{mirror: 30, approve: true}, {approve: true}]`, func(t *testing.T, a releasedApp) {
		received := func(version, path string) int { return a.cluster.Received(a.namespace, version, path) }
		sendTo := func(path string) {
			target := a.cluster.Target(a.host)
			target.Path = path
			assert.Equal(t, map[string]int{"v1": n}, a.send(target, n).Served)
		}
		before := received("v1", "/")

		counts := a.underLoad(func() {
			a.update(version("v2"))
			a.awaitApprovalOf("v2", 1)
			sendTo("/during")
			a.assertRests()

			a.give(release.Approve, "v2")
			a.awaitApprovalOf("v2", 2)
			a.assertNoTrial()
			sendTo("/after")
		})

		assert.InDelta(t, n*share, received("v2", "/during"), 6*math.Sqrt(n*share*(1-share)))
		assert.Zero(t, received("v2", "/after"))
		assert.Equal(t, n, received("v1", "/during"))
		// The steady load also ran while the routes came and went.
		assert.Equal(t, counts.Total(), counts.Served["v1"])
		assert.Equal(t, counts.Total(), received("v1", "/")-before)
	})
}
