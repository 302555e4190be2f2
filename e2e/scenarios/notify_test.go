package scenarios

import (
	"crypto/rand"
	"flag"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/stackshift-io/stackshift/core/release"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const notifyExample = "42-notifications.yaml"

var notifySeed = flag.Uint64("notify.seed", 1, "decides the kills and the failures in the scenario of notifications")

type cloudEvent struct {
	ID   string
	Data struct{ Occasion, Version, Command string }
}

type slackPost struct {
	Text   string
	Thread string `json:"thread_ts"`
}

func TestEveryOccasionArrivesInOrderThroughKillsAndFailures(t *testing.T) {
	secret, random := rand.Text(), mathrand.New(mathrand.NewPCG(*notifySeed, 1))
	events, chat := newInbox(*notifySeed), newInbox(*notifySeed+1)
	receivers := fmt.Sprintf("receivers:\n- {name: audit, type: CloudEvents, default: true, urlFile: %s}\n",
		temporaryFile(t, serve(t, events)+"/"+secret))
	slack := fmt.Sprintf("- {name: shop-chat, type: Slack, url: %q, tokenFile: %s, channel: C1, messagesPerMinute: 600}\n",
		serve(t, chat), temporaryFile(t, secret))
	pager := fmt.Sprintf("- {name: shop-pager, type: PagerDuty, url: %q, routingKeyFile: %s, messagesPerMinute: 600}\n",
		serve(t, newInbox(*notifySeed+2)), temporaryFile(t, (secret + secret)[:32]))
	file := temporaryFile(t, receivers)
	s := newScenario(t, "--notification-receivers="+file, "--debug")
	a := releasedApp{s.applyExample(s.cluster.Path("docs/examples/" + notifyExample))}
	a.awaitStable("v1")

	assert.EqualValues(t, zv1.ReasonUnknownReceiver, a.await(zv1.ConditionWarning).Reason)
	require.NoError(t, os.WriteFile(file, []byte(receivers+slack+pager), 0o600))
	s.eventually(func(t *assert.CollectT) {
		assert.Equal(t, []string{zv1.ConditionReady}, trueConditions(a.stackSet(t).Status.Observation))
	})

	for i, act := range []struct{ begin, await func() }{
		{func() { a.update(version("v2")) }, func() { a.awaitApprovalOf("v2", 1) }},
		{func() { a.command(release.Approve, "v2") }, func() { a.awaitStable("v2") }},
		{func() { a.update(version("v3")) }, func() { a.awaitApprovalOf("v3", 1) }},
		{func() { a.command(release.Abort, "v3") }, func() { a.awaitPhase(zv1.PhaseAborted, "v2") }},
		{func() { a.command(release.Rollback, "v1") }, func() { a.awaitPhase(zv1.PhaseAborted, "v1") }},
	} {
		// Each act takes three writes or more. As the inbox is closed meanwhile, a message is left for the second kill.
		events.close()
		nth, reached := nthOnward(1+random.IntN(3), func(r apiproxy.Request) bool {
			return r.IsWrite() && r.Resource != "events"
		})
		remove := s.daemon.API.Inject(apiproxy.Hang(), nth)
		act.begin()
		s.killAt(reached)
		remove()
		s.start(s.daemon)
		s.killAt(events.catchNext())
		// The daemon is dead and a message is owed.
		if i == 0 {
			before := len(arrivals[cloudEvent](t, events))
			assert.NotContains(t, dryRun(s, "--notification-receivers="+file), zv1.ReasonUnknownReceiver)
			assert.Len(t, arrivals[cloudEvent](t, events), before, "a dry run sends nothing")
		}
		s.start(s.daemon)
		act.await()
		a.awaitAllDelivered()
	}

	got := slices.Compact(arrivals[cloudEvent](t, events))
	var story []string
	ids := map[string]bool{}
	for _, event := range got {
		story, ids[event.ID] = append(story, event.Data.Occasion+" "+event.Data.Version), true
	}
	require.Equal(t,
		[]string{"Started v2", "Waiting v2", "Promoted v2", "Started v3", "Waiting v3", "Aborted v3", "RolledBack v2"}, story)
	assert.Len(t, ids, len(story))
	assert.GreaterOrEqual(t, len(arrivals[cloudEvent](t, events)), len(story)+5, "each message that was caught came again")
	assert.Equal(t, "kubectl stackset approve basket -n "+s.namespace+" --attempt 1 --step 1", got[1].Data.Command)
	assertOneThreadForEachRelease(t, arrivals[slackPost](t, chat))

	s.awaitMetric("stackset_notifications_total", model.LabelSet{"receiver": "audit", "result": "delivered"}, 1)
	s.awaitLastWrite()
	s.assertNeverShown(secret)
	a.assertRests()
}

// assertOneThreadForEachRelease takes the posts in order. The id of each is its index.
func assertOneThreadForEachRelease(t *testing.T, posts []slackPost) {
	t.Helper()
	var story []string
	var thread string
	for i, post := range posts {
		_, news, _ := strings.Cut(post.Text, ": version ")
		story = append(story, news)
		switch {
		case strings.HasSuffix(news, "is being released"):
			assert.Empty(t, post.Thread, news)
			thread = fmt.Sprint("1.", i)
		case !strings.HasSuffix(news, "is rolled back"):
			assert.Equal(t, thread, post.Thread, news)
		}
	}
	assert.Equal(t, []string{
		"v2 is being released", "v2 waits for a person", "v2 is promoted",
		"v3 is being released", "v3 waits for a person", "v3 is aborted", "v2 is rolled back",
	}, slices.Compact(story))
}

func (s *scenario) killAt(moment <-chan struct{}) {
	s.t.Helper()
	select {
	case <-moment:
		s.daemon.Kill()
	case <-patiently(s.t).Done():
		require.FailNow(s.t, "the moment for the kill has not come")
	}
}

func (a releasedApp) awaitAllDelivered() {
	a.t.Helper()
	a.eventually(func(t *assert.CollectT) {
		record := a.stackSet(t).Status.Notifications
		require.NotNil(t, record)
		assert.Empty(t, record.Pending)
	})
}
