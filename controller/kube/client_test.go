package kube

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/stackshift-io/stackshift/core/world"
)

func TestExpressRequestsHaveARateLimitOfTheirOwn(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"metadata":{"name":"app"}}`))
	}))
	defer server.Close()
	// The second token is a day away, and the limiter refuses at once a wait that would outlast the context.
	client, err := NewClient(&rest.Config{Host: server.URL, QPS: 0.00001, Burst: 1})
	if err != nil {
		t.Fatal(err)
	}
	plain, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	for i, try := range []struct {
		ctx  context.Context
		sent bool
	}{{plain, true}, {plain, false}, {Express(plain), true}, {Express(plain), false}} {
		if _, err := client.Get(try.ctx, world.Key{Kind: world.KindStackSet, Namespace: "ns", Name: "app"}); (err == nil) != try.sent {
			t.Errorf("request %d gives %v, want it sent: %t", i, err, try.sent)
		}
	}
}
