package formats

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/PagerDuty/go-pagerduty"
	"github.com/atc0005/go-teams-notify/v2/adaptivecard"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"github.com/slack-go/slack"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/receiver"
	"github.com/stackshift-io/stackshift/core/model"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	key = "0123456789abcdef0123456789abcdef"
	// markup is what a tenant might put into the name of a metric or an image.
	markup  = "<!channel> <at>all</at> [log in](https://example.org) *a* & b"
	command = "kubectl stackset history checkout -n shop"
)

var happened = time.Date(2026, 3, 1, 2, 30, 0, 0, time.UTC)

// sent returns the requests by which a receiver is told of an occasion.
func sent(t *testing.T, config receiver.Config, occasion zv1.Occasion) (requests []*http.Request) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		request := r.Clone(t.Context())
		request.Body = io.NopCloser(bytes.NewReader(body))
		requests = append(requests, request)
		_, _ = io.WriteString(w, `{"ok": true}`)
	}))
	defer server.Close()
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "key"), []byte(key), 0o600))
	config.Name, config.URL, config.Cluster = "ops", server.URL, "eu-1"
	r, problems := receiver.New(config, folder)
	require.Empty(t, problems)

	result := r.Send(t.Context(), "8f1c", model.Delivery{
		ID: "8f1c-3", Receiver: "ops", Namespace: "shop", StackSet: "checkout", Thread: "1700000000.000100",
		Notification: zv1.Notification{
			Sequence: 3, Occasion: occasion, Time: metav1.NewTime(happened), Stack: "checkout-v2", Version: "v2",
			Stable: "checkout-v1", Attempt: 1, Step: 2, Reason: zv1.ReasonAnalysisFailed, Message: markup, Command: command,
		},
	})
	require.Empty(t, result.Problem)
	return requests
}

func decode[T any](t *testing.T, request *http.Request, strict bool) (value T) {
	t.Helper()
	assert.Equal(t, "application/json; charset=utf-8", request.Header.Get("Content-Type"))
	decoder := json.NewDecoder(request.Body)
	if strict {
		decoder.DisallowUnknownFields()
	}
	require.NoError(t, decoder.Decode(&value))
	return value
}

func TestTheSDKOfCloudEventsReadsEachOccasion(t *testing.T) {
	for _, occasion := range model.Occasions() {
		request := sent(t, receiver.Config{Type: receiver.CloudEvents, TokenFile: "key"}, occasion)[0]
		event, err := cehttp.NewEventFromHTTPRequest(request)
		require.NoError(t, err)
		require.NoError(t, event.Validate())

		assert.Equal(t, "Bearer "+key, request.Header.Get("Authorization"))
		assert.Equal(t, []string{
			"1.0", "8f1c-3", "/apis/zalando.org/v1/namespaces/shop/stacksets/checkout",
			"io.stackshift.stackset." + strings.ToLower(string(occasion)), "checkout-v2",
		}, []string{event.SpecVersion(), event.ID(), event.Source(), event.Type(), event.Subject()})
		assert.True(t, happened.Equal(event.Time()))
		assert.JSONEq(t, `{
			"cluster": "eu-1", "namespace": "shop", "stackSet": "checkout", "uid": "8f1c", "sequence": 3,
			"occasion": "`+string(occasion)+`", "stack": "checkout-v2", "version": "v2", "stable": "checkout-v1",
			"attempt": 1, "step": 2, "reason": "AnalysisFailed", "message": "`+markup+`", "command": "`+command+`"
		}`, string(event.Data()))
	}
}

func TestSlackGoReadsBlocksWithoutMarkup(t *testing.T) {
	for thread, config := range map[string]receiver.Config{
		"":                  {Type: receiver.Slack},
		"1700000000.000100": {Type: receiver.Slack, TokenFile: "key", Channel: "C0123"},
	} {
		post := decode[slack.WebhookMessage](t, sent(t, config, zv1.OccasionAborted)[0], false)

		const headline = "🔴 shop/checkout in eu-1: version v2 is aborted"
		assert.Equal(t, []string{config.Channel, thread, headline}, []string{post.Channel, post.ThreadTimestamp, post.Text})
		assert.Equal(t, thread != "", post.ReplyBroadcast)
		blocks := post.Blocks.BlockSet
		require.Len(t, blocks, 3)
		var texts []string
		for _, text := range []*slack.TextBlockObject{
			blocks[0].(*slack.SectionBlock).Text,
			blocks[1].(*slack.SectionBlock).Text,
			blocks[2].(*slack.ContextBlock).ContextElements.Elements[0].(*slack.TextBlockObject),
		} {
			require.NoError(t, text.Validate())
			texts = append(texts, text.Type+" "+text.Text)
		}
		assert.Equal(t, []string{
			"plain_text " + headline +
				"\n&lt;!channel&gt; &lt;at&gt;all&lt;/at&gt; [log in](https://example.org) *a* &amp; b",
			"mrkdwn ```" + command + "```",
			"plain_text AnalysisFailed · attempt 1 · 2026-03-01T02:30:00Z · 8f1c-3",
		}, texts)
	}
}

// The library checks the message, the card and the types of its elements. It does not know their inlines.
func TestGoTeamsNotifyAcceptsACardWithoutMarkdown(t *testing.T) {
	request := func() *http.Request { return sent(t, receiver.Config{Type: receiver.Teams}, zv1.OccasionAborted)[0] }
	message := decode[adaptivecard.Message](t, request(), false)
	require.NoError(t, message.Validate())
	require.Len(t, message.Attachments, 1)
	assert.Equal(t, adaptivecard.AttachmentContentType, message.Attachments[0].ContentType)
	assert.Empty(t, message.Attachments[0].Content.MSTeams.Entities, "a mention needs an entity")
	assert.Empty(t, request().Header.Get("Authorization"))

	type element struct {
		Type, Text string
		Inlines    []element
	}
	card := decode[struct {
		Attachments []struct{ Content struct{ Body []element } }
	}](t, request(), false).Attachments[0].Content
	plain := func(text string) element {
		run := element{Type: adaptivecard.TypeElementTextRun, Text: text}
		return element{Type: adaptivecard.TypeElementRichTextBlock, Inlines: []element{run}}
	}
	assert.Equal(t, []element{
		plain("shop/checkout in eu-1: version v2 is aborted"), plain(markup), plain(command),
		plain("AnalysisFailed · attempt 1 · 2026-03-01T02:30:00Z · 8f1c-3"),
	}, card.Body)
}

func TestGoPagerDutyReadsAnAlertItsEndAndAChange(t *testing.T) {
	config := receiver.Config{Type: receiver.PagerDuty, RoutingKeyFile: "key"}
	trigger := decode[pagerduty.V2Event](t, sent(t, config, zv1.OccasionAborted)[0], true)
	assert.Subset(t, trigger.Payload.Details, map[string]any{"command": command, "version": "v2"})
	trigger.Payload.Details = nil
	assert.Equal(t, pagerduty.V2Event{
		RoutingKey: key, Action: "trigger", DedupKey: "stackshift/8f1c/release",
		Payload: &pagerduty.V2Payload{
			Summary: "shop/checkout in eu-1: version v2 is aborted: " + markup, Source: "shop/checkout in eu-1",
			Severity: "error", Timestamp: "2026-03-01T02:30:00Z", Component: "checkout-v2", Group: "shop",
			Class: "AnalysisFailed",
		},
	}, trigger)

	requests := sent(t, config, zv1.OccasionPromoted)
	require.Len(t, requests, 3)
	assert.Equal(t, pagerduty.V2Event{RoutingKey: key, Action: "resolve", DedupKey: trigger.DedupKey},
		decode[pagerduty.V2Event](t, requests[0], true))
	change := decode[pagerduty.ChangeEvent](t, requests[2], true)
	assert.Equal(t, key, change.RoutingKey)
	assert.Contains(t, change.Payload.Summary, "version v2 is promoted")
	assert.Equal(t, "Promoted", change.Payload.CustomDetails["occasion"])
}
