package receiver

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestEachKindSaysWhichVersionWhyAndTheCommand(t *testing.T) {
	for name := range samples {
		f := newFixture(t, name, accept)
		f.config.Cluster = "eu-1"
		expect(t, name, f.send(aborted).Problem, "")
		body := f.received()[0].body
		for _, part := range []string{
			"shop", "eu-1", "v2", "AnalysisFailed", "error-rate is 0.2", "kubectl stackset status app -n shop",
			"2023-11-14T22:13:20Z",
		} {
			if !strings.Contains(body, part) {
				t.Errorf("%s lacks %q: %s", name, part, body)
			}
		}
	}
}

func TestRepliesThatEveryKindTakesAlike(t *testing.T) {
	for _, c := range []struct {
		reply http.HandlerFunc
		want  Result
	}{
		{answer(400, secret), Result{Problem: "HTTP 400 Bad Request"}},
		{answer(401, secret), Result{Problem: "HTTP 401 Unauthorized"}},
		{answer(404, secret), Result{Problem: "HTTP 404 Not Found"}},
		{answer(410, secret), Result{Problem: "HTTP 410 Gone"}},
		{answer(413, secret), Result{Problem: "HTTP 413 Request Entity Too Large", Final: true}},
		{answer(422, secret), Result{Problem: "HTTP 422 Unprocessable Entity", Final: true}},
		{answer(413, "", "Retry-After", "1"), Result{Problem: "HTTP 413 Request Entity Too Large", RetryAfter: time.Second}},
		{answer(429, "", "Retry-After", "60"), Result{Problem: "HTTP 429 Too Many Requests", RetryAfter: time.Minute}},
		{answer(503, "", "Retry-After", "60"), Result{Problem: "HTTP 503 Service Unavailable", RetryAfter: time.Minute}},
		{
			answer(307, "", "Location", "/"+secret),
			Result{Problem: "the reply is a redirect (HTTP 307), which is never followed"},
		},
		{
			func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
			Result{Problem: "the connection was closed before the reply was complete"},
		},
		{endless, Result{Problem: "HTTP 500 Internal Server Error"}},
	} {
		for name := range samples {
			f := newFixture(t, name, c.reply)
			expect(t, name, f.send(aborted), c.want)
			expect(t, name+": requests", len(f.received()), 1)
		}
	}
}

func endless(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusInternalServerError)
	for {
		if _, err := io.WriteString(w, secret); err != nil {
			return
		}
	}
}

func TestVendorsCodesTellABadMessageFromABadCredential(t *testing.T) {
	code := func(text string) http.HandlerFunc { return answer(200, `{"ok": false, "error": "`+text+`"}`) }
	const invalidEvent = `{"status": "invalid event", "message": "Event object is invalid", "errors": `
	for _, c := range []struct {
		sample string
		reply  http.HandlerFunc
		want   Result
	}{
		{"webhook", answer(200, "ok"), Result{}},
		{"webhook", answer(400, "invalid_payload"), Result{Problem: "Slack answers invalid_payload", Final: true}},
		{"webhook", answer(404, "no_service\n"), Result{Problem: "Slack answers no_service"}},
		{"token", accept, Result{Thread: "1700000000.000100"}},
		{"token", answer(200, `{"ok": true, "ts": "`+secret+`"}`), Result{}},
		{"token", code("invalid_auth"), Result{Problem: "Slack answers invalid_auth"}},
		{"token", code("not_in_channel"), Result{Problem: "Slack answers not_in_channel"}},
		{"token", code("invalid_blocks"), Result{Problem: "Slack answers invalid_blocks", Final: true}},
		{"token", code(secret), Result{Problem: "Slack has not posted the message"}},
		{"token", answer(200, "<html>"), Result{Problem: "the reply is not one of Slack's Web API"}},
		{"teams", answer(202, ""), Result{}},
		{"pager", answer(400, "Invalid routing key"), Result{Problem: "PagerDuty does not accept the routing key"}},
		{
			"pager", answer(400, invalidEvent+`["Length of 'routing_key' is incorrect"]}`),
			Result{Problem: "PagerDuty does not accept the routing key"},
		},
		{
			"pager", answer(400, invalidEvent+`["`+secret+`"]}`),
			Result{Problem: "PagerDuty finds the event invalid", Final: true},
		},
	} {
		expect(t, c.sample, newFixture(t, c.sample, c.reply).send(aborted), c.want)
	}
}

func TestAServerThatIsGoneOrSilent(t *testing.T) {
	f := newFixture(t, "teams", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	expect(t, "silent", f.Send(ctx, "uid", aborted), Result{Problem: "no reply within 15s"})
	f.server.Close()
	expect(t, "gone", f.send(aborted), Result{Problem: "the connection was refused"})
}

func TestSecretsAreReadForEachTry(t *testing.T) {
	f := newFixture(t, "events", accept)
	f.send(aborted)
	f.write("url", "not a URL "+secret)
	broken := f.send(aborted)
	expect(t, "problem", broken.Problem, "the receiver's urlFile cannot be used")
	expect(t, "final", broken.Final, false)

	// A signed query must arrive as it was written.
	const signed = "/run?sv=1.0&sp=%2Ftriggers%2Fmanual&sig=a-b_c%3d"
	f.write("url", f.server.URL+signed)
	f.write("secret", "rotated")
	f.send(aborted)
	var sent []string
	for _, request := range f.received() {
		sent = append(sent, request.uri, request.authorization)
	}
	expect(t, "requests", sent, []string{"/" + secret, "Bearer " + secret, signed, "Bearer rotated"})
}

func TestSlackAnswersInTheThreadOrElseBesideIt(t *testing.T) {
	f := newFixture(t, "token", accept, accept, answer(200, `{"ok": false, "error": "thread_not_found"}`), accept)
	for _, occasion := range []v1.Occasion{v1.OccasionPromoted, v1.OccasionWaiting, v1.OccasionUnhealthy} {
		d := delivery(occasion, "")
		d.Thread = "1.2"
		expect(t, string(occasion), f.send(d).Problem, "")
	}
	var posts []slackPost
	for _, request := range f.received() {
		post := decode[slackPost](t, request.body)
		posts = append(posts, slackPost{Channel: post.Channel, Thread: post.Thread, Broadcast: post.Broadcast})
	}
	expect(t, "posts", posts, []slackPost{
		{Channel: "#releases", Thread: "1.2"},
		{Channel: "#releases", Thread: "1.2", Broadcast: true},
		{Channel: "#releases", Thread: "1.2", Broadcast: true},
		{Channel: "#releases"},
	})
}

func TestPagerDutyPagesOnlyForTrouble(t *testing.T) {
	const (
		page    = "/v2/enqueue trigger stackshift/uid/release"
		resolve = "/v2/enqueue resolve stackshift/uid/release"
		change  = "/v2/change/enqueue"
	)
	for _, c := range []struct {
		occasion v1.Occasion
		reason   v1.Reason
		want     []string
	}{
		{v1.OccasionStarted, "", []string{resolve, change}},
		{v1.OccasionWaiting, v1.ReasonAwaitingApproval, []string{change}},
		{v1.OccasionUnhealthy, v1.ReasonUnhealthy, []string{page}},
		{v1.OccasionUnhealthy, v1.ReasonPodEvicted, []string{change}},
		{v1.OccasionAborted, v1.ReasonAnalysisFailed, []string{page}},
		{v1.OccasionAborted, v1.ReasonAbortedByCommand, []string{resolve, change}},
		{v1.OccasionAborted, v1.ReasonSuperseded, []string{resolve, change}},
		{v1.OccasionRolledBack, v1.ReasonUnhealthy, []string{page}},
		{v1.OccasionRolledBack, v1.ReasonRolledBack, []string{resolve, change}},
		{v1.OccasionStalled, v1.ReasonOverdue, []string{"/v2/enqueue trigger stackshift/uid/stall"}},
		{v1.OccasionPromoted, v1.ReasonPromoted, []string{resolve, "/v2/enqueue resolve stackshift/uid/stall", change}},
		{"Newer", "", []string{change}},
	} {
		for _, path := range []string{"", "/v2/enqueue"} {
			f := newFixture(t, "pager", accept)
			f.write("url", f.server.URL+path)
			f.send(delivery(c.occasion, c.reason))
			var events []string
			for _, request := range f.received() {
				event := decode[pagerDutyEvent](t, request.body)
				expect(t, "key", event.RoutingKey, secret)
				events = append(events, strings.TrimSpace(request.uri+" "+event.Action+" "+event.DedupKey))
			}
			expect(t, string(c.occasion)+" "+string(c.reason), events, c.want)
		}
	}
}

func TestLongTextsKeepToTheVendorsLimits(t *testing.T) {
	long := aborted
	text := strings.Repeat("<ü&", 5000)
	long.Notification.Message, long.Notification.Command = text, text
	body := func(sample string) string {
		f := newFixture(t, sample, accept)
		f.send(long)
		return f.received()[0].body
	}
	within := func(what, text string, limit int) {
		if len(text) > limit || strings.ContainsRune(text, utf8.RuneError) {
			t.Errorf("%s has %d bytes, of %d at most, or a broken character", what, len(text), limit)
		}
	}
	for _, block := range decode[slackPost](t, body("webhook")).Blocks {
		within("a block of Slack", block.Text.Text, 3000)
	}
	within("a card of Teams", body("teams"), 28000)
	within("a summary of PagerDuty", decode[pagerDutyEvent](t, body("pager")).Payload.Summary, 1024)
}

func TestThePaceIsTheTypesUnlessItIsGiven(t *testing.T) {
	for want, config := range map[time.Duration]Config{
		0: {Type: CloudEvents}, time.Second: {Type: Slack}, 15 * time.Second: {Type: Teams},
		2 * time.Second: {Type: PagerDuty}, time.Second / 2: {Type: Teams, MessagesPerMinute: new(120)},
	} {
		expect(t, string(config.Type), (&Receiver{config: config}).Pace(), want)
	}
}

func decode[T any](t *testing.T, body string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(body), &value); err != nil {
		t.Fatal(err)
	}
	return value
}
