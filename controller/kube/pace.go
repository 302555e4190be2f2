package kube

import (
	"context"
	"net/http"
	"sync/atomic"

	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
)

// YieldToFlowControl lifts the rate limits of a config's clients once a reply shows that the API server
// has priority and fairness. That knows the server's load, and queues or turns away what is too much.
func YieldToFlowControl(config *rest.Config) {
	lifted := &atomic.Bool{}
	config.RateLimiter = &yieldingLimit{flowcontrol.NewTokenBucketRateLimiter(config.QPS, config.Burst), lifted}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return &flowControlDetector{next, lifted} })
}

// newLimit returns a rate limit as a config describes it, with a bucket of its own, or nil for none.
func newLimit(config *rest.Config) flowcontrol.RateLimiter {
	if config.QPS <= 0 {
		return nil
	}
	bucket := flowcontrol.NewTokenBucketRateLimiter(config.QPS, config.Burst)
	if yielding, is := config.RateLimiter.(*yieldingLimit); is {
		return &yieldingLimit{bucket, yielding.lifted}
	}
	return bucket
}

type yieldingLimit struct {
	flowcontrol.RateLimiter
	lifted *atomic.Bool
}

// Wait is the one method that a client calls.
func (l *yieldingLimit) Wait(ctx context.Context) error {
	if l.lifted.Load() {
		return nil
	}
	return l.RateLimiter.Wait(ctx)
}

type flowControlDetector struct {
	next  http.RoundTripper
	found *atomic.Bool
}

func (d *flowControlDetector) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := d.next.RoundTrip(request)
	if err == nil && response.Header.Get(flowcontrolv1.ResponseHeaderMatchedFlowSchemaUID) != "" {
		d.found.Store(true)
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport, to close its connections.
func (d *flowControlDetector) WrappedRoundTripper() http.RoundTripper { return d.next }
