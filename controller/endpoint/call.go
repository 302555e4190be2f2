package endpoint

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/stackshift-io/stackshift/core/model"
)

const (
	// maxReplyBytes is the size of the largest reply, after decompression.
	maxReplyBytes = 1 << 20
	// heavyCost is the cost, as a reply's size times the request's DecodeCost, from which decodings take turns.
	heavyCost = 64 << 10
)

// heavyTurns bounds the memory of all heavy decodings in the process together.
var heavyTurns = make(chan struct{}, 2)

// call sends a call's request, and has the call decode the reply.
func (e *Endpoint) call(ctx context.Context, call model.Call, began time.Time) ([]any, error) {
	request, err := call.Request(began)
	if err != nil {
		return nil, err
	}
	reply, err := e.exchange(ctx, &request)
	if request.Fallback != nil && slices.Contains(request.FallbackOn, reply.Status) {
		request = *request.Fallback
		reply, err = e.exchange(ctx, &request)
	}
	if err != nil {
		return nil, err
	}

	if request.DecodeCost*len(reply.Body) >= heavyCost {
		select {
		case heavyTurns <- struct{}{}:
			defer func() { <-heavyTurns }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	values, err := call.Decode(reply)
	return values, withReason(err, reply)
}

// exchange sends one request. If only the body of the reply cannot be read, the reply has its status beside the error.
func (e *Endpoint) exchange(ctx context.Context, described *model.HTTPRequest) (model.HTTPReply, error) {
	request, err := e.newRequest(ctx, described)
	if err != nil {
		return model.HTTPReply{}, err
	}
	response, err := e.send(request)
	if err != nil {
		return model.HTTPReply{}, err
	}
	defer response.Body.Close()

	reply := model.HTTPReply{Status: response.StatusCode, Header: response.Header}
	if reply.Status == http.StatusTooManyRequests {
		return model.HTTPReply{}, &throttledError{retryAt: retryAt(response.Header, time.Now())}
	}
	if reply.Status/100 == 3 && reply.Status != http.StatusNotModified {
		return model.HTTPReply{}, redirectError(reply.Status)
	}
	if described.ReadBody == model.ReadAlways || described.ReadBody == model.ReadOnSuccess && reply.Succeeded() {
		reply.Body, err = readBody(response)
	}
	return reply, err
}

// send is the only way out, and the only place that adds credentials.
// It uses no http.Client, so that nothing can follow a redirect.
func (e *Endpoint) send(request *http.Request) (*http.Response, error) {
	if !e.contains(request.URL) {
		return nil, model.SafeError("the path leaves the endpoint's own")
	}
	if err := e.checkKeysStayHidden(request.URL); err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", cmp.Or(request.Header.Get("User-Agent"), "stackset-controller"))
	if problem := e.config.setHeaders(request.Header); problem != nil {
		return nil, problem
	}
	if err := e.identity.authenticate(request); err != nil {
		return nil, err
	}
	response, err := e.transport.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		e.identity.refused()
	}
	return response, err
}

func redirectError(status int) error {
	return model.SafeErrorf("the reply is a redirect (HTTP %d), which is never followed", status)
}

// readBody counts what the transport has decompressed.
func readBody(response *http.Response) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	if len(body) > maxReplyBytes {
		return nil, model.SafeErrorf("the reply is larger than %d MiB", maxReplyBytes>>20)
	}
	return body, err
}
