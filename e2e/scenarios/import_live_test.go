package scenarios

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox/load"
	"github.com/stackshift-io/stackshift/e2e/sandbox/realnode"
)

// The guide's commands move the example from a Deployment to a StackSet, under load on both
// paths of its Ingress and from a pod that dials its Service.
func aLiveDeploymentIsImported(t *testing.T, s *scenario) {
	u := s.newKubectlUser()
	// Each pod answers with its name, which tells the new ones from the old.
	s.applyText(strings.NewReplacer(
		"image: shop:1.4", "image: "+realnode.AppImage+
			"\n          env: [{name: VERSION, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]",
		"readinessProbe:", "readinessProbe:\n            periodSeconds: 1\n            timeoutSeconds: 15",
	).Replace(s.repositoryFile("docs/examples/import/shop.yaml")))
	const host = "store.example.org"
	s.eventually(func(t *assert.CollectT) {
		require.EqualValues(t, 2, s.deployment(t, "shop").Status.ReadyReplicas)
		assert.Empty(t, s.samplePath(t, host, "/cart").Failures)
	})
	address := s.service(t, "shop").Spec.ClusterIP
	c := s.startCaller("http://shop")
	// kube-proxy has followed once a run of calls has no error.
	s.eventually(func(t *assert.CollectT) {
		counts, _ := c.next(20)
		assert.Equal(t, []string{"old"}, generations(counts))
	})
	start := c.answers(t)
	generators := map[string]*load.Generator{}
	for _, path := range []string{"/cart", "/search"} {
		generator, err := load.Start(t.Context(), load.Target{Router: s.front.Address(), Host: host, Path: path}, 25)
		require.NoError(t, err)
		defer generator.Stop()
		generators[path] = generator
	}

	u.follow(s.importGuide("Move the traffic over")...)
	s.eventually(func(t *assert.CollectT) {
		assert.Len(t, s.names(t, pods), 3, "only the new pods and the caller are left")
	})
	last, _ := c.next(40)
	assert.Equal(t, []string{"new"}, generations(last))

	calls, total := c.since(t, start)
	assert.Equal(t, []string{"new", "old"}, generations(calls), "no call fails")
	t.Logf("%d calls by the Service", total)
	for path, generator := range generators {
		counts := generator.Stop()
		assert.Empty(t, counts.Failures, path)
		assert.Equal(t, []string{"new", "old"}, generations(counts.Served), path)
		t.Logf("%d requests for %s", counts.Total(), path)
	}
	assert.Equal(t, address, s.service(t, "shop").Spec.ClusterIP)
}

// generations sorts the pods of the example that have answered into new and old. Any other answer is an error.
func generations(answers map[string]int) (found []string) {
	for answer := range answers {
		switch {
		case strings.HasPrefix(answer, "shop-v1-"):
			answer = "new"
		case strings.HasPrefix(answer, "shop-"):
			answer = "old"
		}
		found = append(found, answer)
	}
	slices.Sort(found)
	return slices.Compact(found)
}
