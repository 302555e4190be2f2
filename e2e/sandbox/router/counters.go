package router

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// Count is what the router has proxied since it started.
type Count struct {
	Requests int `json:"requests"`
	// Errors counts those that got a status of 500 or more, or no answer.
	Errors int `json:"errors"`
	// ErrorRate is left out until there is a request, so that an analysis sees no data instead of a 0.
	ErrorRate *float64 `json:"errorRate,omitempty"`
}

// counters counts by pod address, which is never reused, and adds up by Service only when asked.
// So a request counts even if it came before the pod's Service was known. The zero value is ready.
type counters struct {
	mu        sync.Mutex
	byPod     map[string]Count
	byService map[types.NamespacedName]sets.Set[string]
}

type countingTransport struct {
	counters *counters
	next     http.RoundTripper
}

func (t countingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	t.counters.add(request.URL.Hostname(), err != nil || response.StatusCode >= http.StatusInternalServerError)
	return response, err
}

func (c *counters) add(pod string, failed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byPod == nil {
		c.byPod = map[string]Count{}
	}
	count := c.byPod[pod]
	if count.Requests++; failed {
		count.Errors++
	}
	c.byPod[pod] = count
}

// learn never forgets a pod, so a Service's counts never fall.
func (c *counters) learn(item any) {
	slice, is := item.(*discoveryv1.EndpointSlice)
	if !is {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byService == nil {
		c.byService = map[types.NamespacedName]sets.Set[string]{}
	}
	service := types.NamespacedName{Namespace: slice.Namespace, Name: slice.Labels[discoveryv1.LabelServiceName]}
	for _, endpoint := range slice.Endpoints {
		c.byService[service] = c.byService[service].Clone().Insert(endpoint.Addresses...)
	}
}

func (c *counters) of(service types.NamespacedName) (sum Count) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for pod := range c.byService[service] {
		sum.Requests += c.byPod[pod].Requests
		sum.Errors += c.byPod[pod].Errors
	}
	if sum.Requests > 0 {
		sum.ErrorRate = new(float64(sum.Errors) / float64(sum.Requests))
	}
	return sum
}

func (c *counters) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{namespace}/{service}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		service := types.NamespacedName{Namespace: r.PathValue("namespace"), Name: r.PathValue("service")}
		_ = json.NewEncoder(w).Encode(c.of(service)) // The client has left.
	})
	return mux
}

// Counters returns a handler that answers GET /NAMESPACE/SERVICE with a Count in JSON.
// It knows the pods that a Service has at any time from the call until the context ends.
func (r *Router) Counters(ctx context.Context, kube kubernetes.Interface) (http.Handler, error) {
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(kube.DiscoveryV1().RESTClient(), "endpointslices",
			metav1.NamespaceAll, func(*metav1.ListOptions) {}),
		ObjectType: &discoveryv1.EndpointSlice{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    r.counted.learn,
			UpdateFunc: func(_, item any) { r.counted.learn(item) },
		},
	})
	go informer.RunWithContext(ctx)
	if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		return nil, fmt.Errorf("read the EndpointSlices: %w", ctx.Err())
	}
	return r.counted.handler(), nil
}
