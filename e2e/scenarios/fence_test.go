package scenarios

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func isFence(r apiproxy.Request) bool { return bytes.Contains(r.Body, []byte(zv1.AnnotationFence)) }

// segmentCalls names each call about a segment, leaving out repeats.
func segmentCalls(requests []apiproxy.Request) (calls []string) {
	for _, r := range requests {
		if stack, isSegment := strings.CutSuffix(r.Name, "-traffic-segment"); isSegment && isFence(r) {
			calls = append(calls, "fence "+stack)
		} else if isSegment {
			calls = append(calls, r.Verb+" "+stack)
		}
	}
	return slices.Compact(calls)
}

func TestWriteWithALostReplyIsLookedUpBeforeTheNext(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app")
	a.ship("v2")
	requests := s.requestsFromNow(concerning("ingresses"))
	s.daemon.API.Inject(apiproxy.LoseReply(), onlyFirst(apiproxy.Request.IsRouteWrite))

	a.underLoad(func() { a.switchTo(weights{"v1": 50, "v2": 50}) })

	assert.Equal(t, []string{"patch app-v2", "get app-v2", "patch app-v1"}, segmentCalls(requests()),
		"a write that was made needs no fence")
}

// v1's shrinking is stuck on its way when the user takes the switch back. Were it to land
// after v2 is emptied, half of the requests would have no route.
func TestLateWriteIsFencedBeforeAnyOtherSegmentWrite(t *testing.T) {
	s := newScenario(t)
	a := s.deploy("app")
	a.ship("v2")
	shrinking := writesTo("ingresses", "app-v1-traffic-segment")
	routeWrites := s.requestsFromNow(apiproxy.Request.IsRouteWrite)
	land := make(chan struct{})
	s.daemon.API.Inject(apiproxy.LandLate(land), onlyFirst(shrinking))
	allowFence := s.daemon.API.Inject(apiproxy.Refuse(http.StatusForbidden), isFence)

	a.underLoad(func() {
		a.update(traffic(weights{"v1": 50, "v2": 50}))
		s.awaitRequests(1, isFence)
		a.update(traffic(weights{"v1": 100}))
		s.eventually(func(t *assert.CollectT) {
			set := a.stackSet(t)
			assert.Equal(t, set.Generation, set.Status.ObservedGeneration)
		})
		require.Equal(t, weights{"v1": 100, "v2": 50}, segmentWidths(a), "nothing moves until the fence stands")

		allowFence()
		a.await(zv1.ConditionReady)
		require.Equal(t, []string{"patch app-v2", "patch app-v1", "fence app-v1", "patch app-v2"},
			segmentCalls(routeWrites()))

		close(land)
		s.eventually(func(t *assert.CollectT) { assert.NotZero(t, routeWrites()[1].Verdict) })
		assert.Equal(t, http.StatusConflict, routeWrites()[1].Verdict, "the late write")
		a.assertServed(weights{"v1": 100})
	})
}
