package fleet

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	gwv1 "sigs.k8s.io/gateway-api/apis/v1"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	predicateKey  = "zalando.org/skipper-predicate"
	segmentSuffix = "-traffic-segment"
)

var segmentPattern = regexp.MustCompile(`TrafficSegment\(([0-9.]+), *([0-9.]+)\)`)

// Routes follows the segments or HTTPRoutes of a fleet through a watch, as a router might.
type Routes struct {
	fleet Fleet

	mutex sync.Mutex
	// shares holds, by StackSet and version, the part of the requests that a segment matches, if it is not 0.
	shares  map[string]map[int]float64
	waiting map[string]waiter
}

type waiter struct {
	version int
	written chan time.Time
}

// WatchRoutes returns once the present segments are known. It follows them until the context ends.
func (f Fleet) WatchRoutes(ctx context.Context) (*Routes, error) {
	r := &Routes{fleet: f, shares: map[string]map[int]float64{}, waiting: map[string]waiter{}}
	options := cache.InformerOptions{
		ListerWatcher: f.ofStacks(f.Kube.NetworkingV1().RESTClient(), "ingresses"),
		ObjectType:    &networkingv1.Ingress{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: r.see, UpdateFunc: func(_, item any) { r.see(item) }},
	}
	if f.HTTPRoutes {
		options.ListerWatcher = f.ofStacks(f.Gateway.GatewayV1().RESTClient(), "httproutes")
		options.ObjectType = &gwv1.HTTPRoute{}
	}
	_, informer := cache.NewInformerWithOptions(options)
	go informer.RunWithContext(ctx)
	if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		return nil, fmt.Errorf("read the routes in %s: %w", f.Namespace, ctx.Err())
	}
	return r, nil
}

// SegmentShare returns the part of the requests that an Ingress matches, if it is a traffic segment.
func SegmentShare(ingress *networkingv1.Ingress) (share float64, isSegment bool) {
	bounds := segmentPattern.FindStringSubmatch(ingress.Annotations[predicateKey])
	if bounds == nil {
		return 0, false
	}
	lo, loErr := strconv.ParseFloat(bounds[1], 64)
	hi, hiErr := strconv.ParseFloat(bounds[2], 64)
	return hi - lo, loErr == nil && hiErr == nil
}

func (r *Routes) see(item any) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	switch route := item.(type) {
	case *networkingv1.Ingress:
		if share, isSegment := SegmentShare(route); isSegment {
			r.note(route.Labels[zv1.LabelStackSet], strings.TrimSuffix(route.Name, segmentSuffix), share)
		}
	case *gwv1.HTTPRoute:
		if route.Name != route.Labels[zv1.LabelStackSet] {
			return
		}
		backends, sum := route.Spec.Rules[0].BackendRefs, 0.0
		for _, backend := range backends {
			sum += float64(*backend.Weight)
		}
		delete(r.shares, route.Name)
		for _, backend := range backends {
			r.note(route.Name, string(backend.Name), float64(*backend.Weight)/sum)
		}
	}
}

// note records the share of a Stack of a StackSet, and tells whoever waits for it.
func (r *Routes) note(name, stack string, share float64) {
	version, _ := strconv.Atoi(strings.TrimPrefix(stack, name+"-v")) // The fleet has no other names.
	if r.shares[name] == nil {
		r.shares[name] = map[int]float64{}
	}
	if r.shares[name][version] = share; share == 0 {
		delete(r.shares[name], version)
	}
	if w, waits := r.waiting[name]; waits && r.serving(name) == w.version {
		w.written <- time.Now()
		delete(r.waiting, name)
	}
}

// serving returns the version that has all of a StackSet's traffic while no other has any, or 0.
func (r *Routes) serving(name string) int {
	for version, share := range r.shares[name] {
		if share == 1 && len(r.shares[name]) == 1 {
			return version
		}
	}
	return 0
}

// Serving returns the version that has all of a StackSet's traffic.
func (r *Routes) Serving(name string) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if version := r.serving(name); version != 0 {
		return version, nil
	}
	return 0, fmt.Errorf("no one Stack has the traffic of StackSet %s: the shares by version are %v", name, r.shares[name])
}

// Switch asks for all of a StackSet's traffic to go to another version, and returns the time that takes.
func (r *Routes) Switch(ctx context.Context, name string, version int) (time.Duration, error) {
	return r.Timed(ctx, name, version, func() error { return r.fleet.AskForTraffic(ctx, name, version) })
}

// AskForTraffic is the user's edit that starts a switch.
func (f Fleet) AskForTraffic(ctx context.Context, name string, version int) error {
	const edit = `{"spec":{"traffic":[{"stackName":%q,"weight":100}]}}`
	return f.patch(ctx, name, fmt.Sprintf(edit, stackName(name, version)))
}

// Timed returns the time from just before ask is called until the watch shows that the version has all the traffic.
func (r *Routes) Timed(ctx context.Context, name string, version int, ask func() error) (time.Duration, error) {
	written := make(chan time.Time, 1)
	r.mutex.Lock()
	r.waiting[name] = waiter{version, written}
	r.mutex.Unlock()

	began := time.Now()
	err := ask()
	if err == nil {
		select {
		case at := <-written:
			return at.Sub(began), nil
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return 0, fmt.Errorf("switch to %s: %w", stackName(name, version), err)
}

// MoveRoutes makes the writes that a switch takes at the least, as a controller would: two segments, or one HTTPRoute.
func (f Fleet) MoveRoutes(ctx context.Context, name string, from, to int) error {
	if f.HTTPRoutes {
		const backend = `{"name":%q,"port":%d,"weight":%d}`
		patch := fmt.Appendf(nil, `{"spec":{"rules":[{"backendRefs":[`+backend+`,`+backend+`]}]}}`,
			stackName(name, from), port, 0, stackName(name, to), port, 100)
		_, err := f.Gateway.GatewayV1().HTTPRoutes(f.Namespace).Patch(ctx, name, types.MergePatchType, patch,
			metav1.PatchOptions{})
		return err
	}
	set := func(version int, predicate string) error {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, predicateKey, predicate)
		_, err := f.Kube.NetworkingV1().Ingresses(f.Namespace).Patch(ctx, stackName(name, version)+segmentSuffix,
			types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	}
	if err := set(to, "TrafficSegment(0.00, 1.00)"); err != nil {
		return err
	}
	return set(from, "TrafficSegment(0.00, 0.00)")
}
