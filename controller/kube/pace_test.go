package kube

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	"k8s.io/client-go/rest"

	"github.com/stackshift-io/stackshift/core/model"
)

func TestTheRateLimitYieldsOnlyToFlowControl(t *testing.T) {
	for name, c := range map[string]struct {
		yields  bool
		schema  string
		limited bool
	}{
		"a server with flow control": {true, "uid", false},
		"a server without":           {true, "", true},
		"a limit that was asked for": {false, "uid", true},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(flowcontrolv1.ResponseHeaderMatchedFlowSchemaUID, c.schema)
			w.Header().Set("Content-Type", "application/json")
			_, _ = w.Write([]byte(`{}`))
		}))
		defer server.Close()
		// The second request would have to wait for days, which the client knows without waiting.
		config := &rest.Config{Host: server.URL, QPS: 1e-6, Burst: 1}
		if c.yields {
			YieldToFlowControl(config)
		}
		client, err := NewClient(config)
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		key := model.Key{Kind: model.KindStack, Namespace: "a", Name: "b"}
		_, first := client.Get(ctx, key)
		if _, second := client.Get(ctx, key); first != nil || (second != nil) != c.limited {
			t.Errorf("%s: the requests end with %v and %v", name, first, second)
		}
	}
}
