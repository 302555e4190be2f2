package scenarios

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackshift-io/stackshift/controller/testing/invariants"
	"github.com/stackshift-io/stackshift/core/release"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const istioExample = "35-istio-canary.yaml"

var virtualServices = schema.GroupVersionResource{
	Group: "networking.istio.io", Version: "v1", Resource: "virtualservices",
}

func (a *app) virtualService(t require.TestingT) map[string]any {
	object, err := a.cluster.Dynamic.Resource(virtualServices).Namespace(a.namespace).
		Get(a.t.Context(), a.name, metav1.GetOptions{})
	require.NoError(t, err)
	return object.Object
}

// Istio does not run, so the checker's reading of the stored object stands in for a sidecar.
func TestIstiosCRDKeepsAllThatAReleaseWrites(t *testing.T) {
	s := newScenario(t, "--istio-push-time=1s")
	s.checker.IstioPushTime = time.Second
	a := releasedApp{s.applyExample(s.cluster.Path("docs/examples/" + istioExample))}
	answer := func(cookie string) invariants.Answer {
		return invariants.ReadVirtualService(a.virtualService(t)).Serve("/", http.Header{"Cookie": {cookie}})
	}
	type percents = map[string]float64
	a.await(zv1.ConditionReady)
	a.update(func(set *zv1.StackSet) { set.Spec.StackLifecycle.DrainSeconds = new(int32(0)) }, version("v2"))

	a.awaitApprovalOf("v2", 1)
	assert.Equal(t, percents{"reviews-v2": 100}, answer("a=b; group=staff").Shares)
	assert.Equal(t, percents{"reviews-v1": 100}, answer("group=staffer").Shares)
	assert.Equal(t, percents{"reviews-v2": 10}, answer("").Mirrors)

	a.give(release.Approve, "v2")
	a.awaitApprovalOf("v2", 2)
	const pin = "reviews-version=reviews-v2.1"
	assert.Equal(t, percents{"reviews-v1": 80, "reviews-v2": 20}, answer("").Shares)
	assert.Contains(t, answer("").Cookies["reviews-v2"], pin+";")
	assert.Equal(t, percents{"reviews-v2": 100}, answer(pin).Shares)

	a.give(release.Abort, "v2")
	a.awaitPhase(zv1.PhaseAborted, "v1")
	assert.Equal(t, percents{"reviews-v1": 100}, answer(pin).Shares)

	const rule = `"match": [{"uri": {"regex": "/a.*"}, "headers": {"a": {}, "b": {"exact": "c"}, "d": {"prefix": "e"}}}],
		"rewrite": {"uri": "/", "authority": "a.test"}, "retries": {"attempts": 2, "perTryTimeout": "1s", "retryOn": "503"}`
	const scope = `"hosts": ["*.example.org"], "gateways": ["edge/public"]`
	awaitEdited := func() {
		s.eventually(func(t *assert.CollectT) {
			stored, err := json.Marshal(a.virtualService(t)["spec"])
			require.NoError(t, err)
			assert.JSONEq(t, `{`+scope+`, "http": [{"name": "weights", `+rule+`, "route": [{"weight": 100, "destination":
				{"host": "reviews-v1.`+s.namespace+`.svc.cluster.local", "port": {"number": 8080}}}]}]}`, string(stored))
		})
	}
	s.patchObject(stackSetResource, a.name, `{"spec": {"virtualService": {`+scope+`, "rules": [{`+rule+`}]}}}`)
	awaitEdited()
	s.patchObject(virtualServices, a.name, `[{"op": "add", "path": "/spec/exportTo", "value": ["."]},
		{"op": "add", "path": "/spec/http/0/fault", "value": {"abort": {"httpStatus": 500}}}]`)
	awaitEdited()

	s.eventually(func(t *assert.CollectT) {
		annotations := invariants.ReadVirtualService(a.virtualService(t)).Annotations
		assert.NotContains(t, annotations, zv1.AnnotationEarlierBackends, "the push is under way")
		assert.Zero(t, a.stack(t, "reviews-v2").Status.Replicas)
	})
	s.assertRests()
}
