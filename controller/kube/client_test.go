package kube

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/stackshift-io/stackshift/core/analysis/job"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/groups"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestPriorityRequestsHaveARateLimitOfTheirOwn(t *testing.T) {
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
	}{{plain, true}, {plain, false}, {WithPriority(plain), true}, {WithPriority(plain), false}} {
		_, err := client.Get(try.ctx, model.Key{Kind: model.KindStackSet, Namespace: "ns", Name: "app"})
		if (err == nil) != try.sent {
			t.Errorf("request %d gives %v, want it sent: %t", i, err, try.sent)
		}
	}
}

func TestListsAndWatchesAskForTheirPathAndLabel(t *testing.T) {
	asked := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.URL.Path + " " + r.FormValue("labelSelector")
		http.NotFound(w, r)
	}))
	defer server.Close()
	client, err := NewClient(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	for kind, want := range map[model.Kind]string{
		model.KindExperiment:      "/apis/zalando.org/v1/namespaces/shop/stackexperiments ",
		model.KindTemplate:        "/apis/zalando.org/v1/namespaces/shop/stackanalysistemplates ",
		model.KindClusterTemplate: "/apis/zalando.org/v1/clusterstackanalysistemplates ",
		job.Kind:                  "/apis/batch/v1/namespaces/shop/jobs " + v1.LabelExperiment,
		groups.KindPod:            "/api/v1/namespaces/shop/pods " + v1.LabelGroupIndex,
		groups.KindClaim:          "/api/v1/namespaces/shop/persistentvolumeclaims " + v1.LabelClaimOf,
		groups.KindRevision:       "/apis/apps/v1/namespaces/shop/controllerrevisions " + v1.LabelRevision,
		model.KindService:         "/api/v1/namespaces/shop/services ",
	} {
		_, err := client.List(t.Context(), kind, "shop", func(model.Object) {})
		if have := <-asked; have != want || !apierrors.IsNotFound(err) {
			t.Errorf("asked for %q and got %v, want %q and not found", have, err, want)
		}
		_, err = client.Watch(t.Context(), kind, "shop", metav1.ListOptions{})
		if have := <-asked; have != want || !apierrors.IsNotFound(err) {
			t.Errorf("watched %q and got %v, want %q and not found", have, err, want)
		}
	}
}

func TestAnErrorKeepsTheRetryAfterHeader(t *testing.T) {
	for contentType, body := range map[string]string{
		"text/plain":       "Too many requests, please try again later.",
		"application/json": `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": 429}`,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType)
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(http.StatusTooManyRequests)
			_, _ = w.Write([]byte(body))
		}))
		t.Cleanup(server.Close)
		client, err := NewClient(&rest.Config{Host: server.URL})
		if err != nil {
			t.Fatal(err)
		}
		key := model.Key{Kind: model.KindStack, Namespace: "ns", Name: "app"}
		_, patching := client.Patch(t.Context(), key, []byte("{}"))
		for _, err := range []error{patching, client.Delete(t.Context(), key, "uid", "1")} {
			if seconds, _ := apierrors.SuggestsClientDelay(err); seconds != 7 {
				t.Errorf("as %s, the error %v asks for %d seconds, want 7", contentType, err, seconds)
			}
		}
	}
}
