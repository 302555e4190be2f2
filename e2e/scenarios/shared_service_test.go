package scenarios

import (
	"encoding/json"
	"maps"
	"math"
	"net"
	"net/http"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox/realnode"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// caller is a pod on the real node that dials a Service by its name, without end.
type caller struct {
	*scenario
	address string
}

func (s *scenario) startCaller(url string) caller {
	s.t.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "caller"}}
	pod.Spec.Containers = []corev1.Container{
		{Name: "caller", Image: realnode.AppImage, Args: []string{url}, ReadinessProbe: probeOf("/")},
	}
	_, err := s.cluster.Kube.CoreV1().Pods(s.namespace).Create(s.t.Context(), pod, metav1.CreateOptions{})
	require.NoError(s.t, err)
	s.eventually(func(t *assert.CollectT) {
		pod = s.pod(t, pod.Name)
		require.NotEmpty(t, pod.Status.ContainerStatuses)
		assert.True(t, pod.Status.ContainerStatuses[0].Ready)
	})
	return caller{s, net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(appPort))}
}

// answers counts all so far, by version or by error.
func (c caller) answers(t require.TestingT) (counts map[string]int) {
	request, err := http.NewRequestWithContext(patiently(c.t), http.MethodGet, "http://"+c.address, http.NoBody)
	require.NoError(t, err)
	response, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	require.NoError(t, json.NewDecoder(response.Body).Decode(&counts))
	return counts
}

// since returns the answers that have come after some earlier counts, and their number.
func (c caller) since(t require.TestingT, before map[string]int) (counts map[string]int, total int) {
	counts = c.answers(t)
	for answer := range counts {
		if counts[answer] -= before[answer]; counts[answer] == 0 {
			delete(counts, answer)
		}
		total += counts[answer]
	}
	return counts, total
}

// next waits for at least n further answers.
func (c caller) next(n int) (counts map[string]int, total int) {
	c.t.Helper()
	before := c.answers(c.t)
	c.eventually(func(t *assert.CollectT) {
		counts, total = c.since(t, before)
		assert.GreaterOrEqual(t, total, n)
	})
	return counts, total
}

// awaitOnly waits until kube-proxy has followed, so that just some versions answer a run of calls.
func (c caller) awaitOnly(versions ...string) {
	c.t.Helper()
	for deadline := patiently(c.t); deadline.Err() == nil; {
		if counts, _ := c.next(40); slices.Equal(slices.Sorted(maps.Keys(counts)), versions) {
			return
		}
	}
	c.t.Fatalf("the answers are %v, and never only from %v", c.answers(c.t), versions)
}

func callersFollowASplitByPodCount(t *testing.T, s *scenario) {
	a := s.createReleased("app", `{keepPrevious: 1h, steps: [{replicas: 1, approve: true}, {weight: 25, approve: true}]}`,
		replicas(4), inContainers, func(set *zv1.StackSet) {
			set.Spec.Routing, set.Spec.Service = zv1.Routing{}, &zv1.SharedService{Split: zv1.SplitReplicas}
		})
	a.update(inContainers) // The plan has shortened the drain time.
	a.await(zv1.ConditionReady)
	address := get(t.Context(), t, s.cluster.Kube.CoreV1().Services(s.namespace), "app").Spec.ClusterIP
	c := s.startCaller("http://app:8080")
	c.awaitOnly("v1")
	start := c.answers(t)
	toQuarter := func(stable, candidate string) {
		before := c.answers(t)
		a.update(version(candidate))
		a.awaitApprovalOf(candidate, 1)
		c.next(40)
		unweighted, _ := c.since(t, before)
		assert.Equal(t, []string{stable}, slices.Sorted(maps.Keys(unweighted)), "ready pods at weight 0 get no call")

		a.give(release.Approve, candidate)
		a.awaitApprovalOf(candidate, 2)
		// The shares are written after the record of the step.
		a.eventually(func(t *assert.CollectT) {
			assert.Equal(t, []zv1.PodShare{
				{StackName: "app-" + stable, Pods: 3, Share: 75}, {StackName: "app-" + candidate, Pods: 1, Share: 25},
			}, a.stackSet(t).Status.Shares)
		})
		c.awaitOnly(stable, candidate)
		counts, total := c.next(300)
		assert.Len(t, counts, 2)
		assert.InDelta(t, float64(total)/4, counts[candidate], 5*math.Sqrt(float64(total)*3/16), "%v", counts)
	}

	toQuarter("v1", "v2")
	a.give(release.Approve, "v2")
	a.awaitStable("v2")
	c.awaitOnly("v2")

	toQuarter("v2", "v3") // The pods of v1 are still ready.
	a.give(release.Abort, "v3")
	c.awaitOnly("v2")
	a.awaitTerminated("v3")

	all, total := c.since(t, start)
	assert.Equal(t, []string{"v1", "v2", "v3"}, slices.Sorted(maps.Keys(all)), "no call fails")
	assert.Equal(t, address, get(t.Context(), t, s.cluster.Kube.CoreV1().Services(s.namespace), "app").Spec.ClusterIP)
	t.Logf("%d calls: %v", total, all)
}
