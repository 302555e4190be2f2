package receiver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/stackshift-io/stackshift/controller/outbound"
)

const (
	// maxReplyBytes is how much of a reply is read, after decompression.
	maxReplyBytes = 64 << 10
	plainJSON     = "application/json; charset=utf-8"
)

// try is one attempt to deliver a message, with the secrets as they were when it began.
type try struct {
	*Receiver
	secrets secrets
	message message
}

// reply is what came of one request. Its Result goes by the status alone, and a format may know better.
type reply struct {
	Result
	// status is 0 if there was no reply.
	status int
	// body may be cut short, and may repeat a secret.
	body []byte
}

// post is the only way out. It uses no http.Client, so that nothing can follow a redirect or quote the URL.
func (t *try) post(ctx context.Context, target *url.URL, contentType string, payload any) reply {
	body, err := json.Marshal(payload)
	if err != nil {
		return reply{Result: Result{Problem: "the message cannot be written as JSON", Final: true}}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(body))
	if err != nil {
		return reply{Result: Result{Problem: "the receiver's URL cannot be used"}}
	}
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("User-Agent", "stackset-controller")
	if t.secrets.token != "" {
		request.Header.Set("Authorization", "Bearer "+t.secrets.token)
	}
	response, err := t.transport.RoundTrip(request)
	if err != nil {
		return reply{Result: unanswered(ctx, err)}
	}
	defer response.Body.Close()

	// A status stands even if the rest of the reply is lost. A format that needs the body finds it unreadable.
	body, _ = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	result := resultOf(response.StatusCode)
	result.RetryAfter = outbound.RetryAfter(response.Header, time.Now())
	// A server that names a time for the next try does not refuse for good.
	result.Final = result.Final && result.RetryAfter == 0
	return reply{Result: result, status: response.StatusCode, body: body}
}

// resultOf takes only 413 and 422 as final. Services also answer 400, 404
// and 410 to a wrong key, a workflow that is off, or a webhook that was replaced.
func resultOf(status int) Result {
	switch status / 100 {
	case 2:
		return Result{}
	case 3:
		return Result{Problem: fmt.Sprintf("the reply is a redirect (HTTP %d), which is never followed", status)}
	}
	return Result{
		Problem: strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status))),
		Final:   status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity,
	}
}

// unanswered never passes on the text of an error from elsewhere, which may quote an address or a reply.
func unanswered(ctx context.Context, err error) Result {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return Result{Problem: fmt.Sprintf("no reply within %s", timeLimit)}
	}
	result := Result{Problem: outbound.Explain(err, "receiver")}
	if problem, ok := errors.AsType[*outbound.FieldError](err); ok {
		result.Detail = problem.Error()
	}
	return result
}
