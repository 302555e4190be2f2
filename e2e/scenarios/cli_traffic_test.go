package scenarios

import (
	"encoding/json"
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestCLITrafficCommand(t *testing.T) {
	a := newScenario(t).deploy("my-app")
	u := a.newCLIUser()
	a.ship("v2")

	u.expect("traffic my-app v2 50", 1, "use one of my-app-v1, my-app-v2")
	u.expect("traffic my-app my-app-v9", 1, "has no Stack")
	u.expect("traffic my-app my-app-v1 50", 1, "nowhere to go")
	u.expect("traffic --namespace=default my-app", 1, "namespace default has no StackSet")
	for _, weight := range []string{"NaN", "101", "-5", "''"} {
		u.expect("traffic my-app my-app-v2 "+weight, 1, "use a number from 0 to 100")
	}
	u.expect("traffic my-app my-app-v1 100", 0)
	assert.Empty(t, u.api.Writes())

	assert.Equal(t, "STACK        DESIRED TRAFFIC    ACTUAL TRAFFIC\n"+
		"my-app-v1    50.0%              100.0%\n"+
		"my-app-v2    50.0%              0.0%\n", u.expect("traffic --backend-weights-key=x my-app my-app-v2 50", 0))
	a.awaitWeights(weights{"v1": 50, "v2": 50})

	u.expect("traffic my-app my-app-v2 12.5", 0, "rounds 12.5 to 12")
	a.awaitWeights(weights{"v1": 88, "v2": 12})
}

func TestCLIEditKeepsAConcurrentOne(t *testing.T) {
	a := newScenario(t).deploy("app")
	u := a.newCLIUser("watch")
	a.ship("v2")
	a.ship("v3")

	release := make(chan struct{})
	u.api.Inject(apiproxy.HoldUntil(release), verbs("patch"))
	r := u.begin("kubectl stackset traffic app v3 40 --wait")
	a.eventually(func(t *assert.CollectT) { assert.NotEmpty(t, u.api.Writes()) })
	a.switchTo(weights{"v1": 50, "v2": 50})
	close(release)

	r.expect(0)
	assert.Equal(t, weights{"v1": 30, "v2": 30, "v3": 40}, a.actualWeights(t))
	writes := u.api.Writes()
	assert.Equal(t, http.StatusConflict, writes[0].Status)
	var patch map[string]map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(writes[len(writes)-1].Body, &patch))
	assert.Len(t, patch, 2)
	assert.Len(t, patch["metadata"], 1)
	assert.Len(t, patch["spec"], 1)
}

func TestCLIWaitNeedsAFreshStatus(t *testing.T) {
	a := newScenario(t).deploy("app")
	u := a.newCLIUser() // It may not watch, and so polls.
	a.ship("v2")
	require.NoError(t, a.daemon.Stop(patiently(t)))

	// The status has these very weights, but from before both edits.
	a.update(traffic(weights{"v2": 100}))
	u.expect("kubectl stackset traffic app v1 100 --wait --timeout 1s", 4, "has not acted on the latest change")

	a.update(version("v3"), func(set *zv1.StackSet) { set.Spec.TrafficPrecision = 1 })
	r := u.begin("kubectl stackset traffic app v3 0.5 --wait")
	u.awaitOutput(r, "waiting:")
	a.start(a.daemon)
	r.expect(0)
	assert.Equal(t, weights{"v1": 99.5, "v3": 0.5}, a.actualWeights(t))
}

func TestCLIWaitEndsEarly(t *testing.T) {
	a := newScenario(t).deploy("app")
	u := a.newCLIUser("watch")
	a.ship("v2")

	lift := a.daemon.API.Inject(apiproxy.Refuse(http.StatusForbidden), writesTo("ingresses", "app-v1-traffic-segment"))
	u.expect("kubectl stackset traffic app v2 50 --wait", 3, "stalled", "app-v1-traffic-segment")
	lift()
	u.expect("kubectl stackset traffic app v2 100 --wait", 0)

	a.update(version("v3"), podFault(nodes.NeverStart))
	interrupted := u.begin("kubectl stackset traffic app v3 10 --wait")
	u.awaitOutput(interrupted, "pods it needs")
	require.NoError(t, interrupted.cmd.Process.Signal(os.Interrupt))
	interrupted.expect(130, "the request stands")

	overtaken := u.begin("kubectl stackset traffic app v3 20 --wait")
	u.awaitOutput(overtaken, "pods it needs")
	a.update(traffic(weights{"v2": 100}))
	overtaken.expect(5, "changed meanwhile")

	a.update(version("v4"), podFault(""), func(set *zv1.StackSet) {
		set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers[0].Name = "Not a name"
	})
	u.expect("kubectl stackset traffic app v4 10 --wait", 3, "stalled", "app-v4")
	// The broken Stack keeps the StackSet stalled, but holds up no rollback.
	u.expect("kubectl stackset traffic app v1 100 --wait", 0)
	a.await(zv1.ConditionStalled)
}
