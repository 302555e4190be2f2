package scenarios

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const grpcExample = "33-grpc-canary.yaml"

// deployGRPCExample runs the example with the real node's application. The scenario's requests are then gRPC calls.
func (s *scenario) deployGRPCExample(edits ...edit) releasedApp {
	s.t.Helper()
	s.startTraefik()
	s.grpc = true
	objects, err := manifest.Read(s.cluster.Path("docs/examples/" + grpcExample))
	require.NoError(s.t, err)
	sets, err := manifest.OfKind[zv1.StackSet](objects, "StackSet")
	require.NoError(s.t, err)
	example := sets[0]
	asExample := func(set *zv1.StackSet) { set.Spec = example.Spec }
	a := s.create(example.Name, append([]edit{asExample, inContainers}, edits...)...)
	a.host = string(example.Spec.GRPCRoute.Hostnames[0])
	return releasedApp{a}
}

func grpcCallsFollowTheWeights(t *testing.T, s *scenario) {
	a := s.deployGRPCExample(func(set *zv1.StackSet) {
		set.Spec.Release.KeepPrevious = &metav1.Duration{Duration: time.Second}
	})
	a.awaitServing()
	counts := a.underLoad(func() {
		a.update(version("v2"))
		a.awaitApprovalOf("v2", 1)
		a.assertAnswers("v2", http.Header{"X-Beta": {"1"}})
		a.assertAnswers("v1", http.Header{"X-Beta": {"11"}})
		a.assertAnswers("v1", nil)
		assert.Equal(t, map[string]int{"v2": 5}, a.sample(t, "stock-v2."+sandbox.ClusterDomain, 5).Served)

		a.give(release.Approve, "v2")
		a.awaitApprovalOf("v2", 2)
		a.assertServed(weights{"v1": 75, "v2": 25})

		a.give(release.Approve, "v2")
		a.awaitStable("v2")
		a.assertAnswers("v2", nil)
		a.awaitTerminated("v1")
	})
	t.Logf("Calls under load: %s", counts)
}
