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

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	predicateKey  = "zalando.org/skipper-predicate"
	segmentSuffix = "-traffic-segment"
)

var segmentPattern = regexp.MustCompile(`TrafficSegment\(([0-9.]+), *([0-9.]+)\)`)

// Routes follows the segments of a fleet through a watch, as a router might.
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
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(f.Kube.NetworkingV1().RESTClient(), "ingresses", f.Namespace,
			func(*metav1.ListOptions) {}),
		ObjectType: &networkingv1.Ingress{},
		Handler:    cache.ResourceEventHandlerFuncs{AddFunc: r.see, UpdateFunc: func(_, item any) { r.see(item) }},
	})
	go informer.RunWithContext(ctx)
	if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		return nil, fmt.Errorf("read the Ingresses in %s: %w", f.Namespace, ctx.Err())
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
	ingress, is := item.(*networkingv1.Ingress)
	if !is {
		return
	}
	share, isSegment := SegmentShare(ingress)
	version, err := strconv.Atoi(strings.TrimPrefix(ingress.Labels[zv1.LabelStackVersion], "v"))
	if !isSegment || err != nil {
		return
	}
	name := ingress.Labels[zv1.LabelStackSet]

	r.mutex.Lock()
	defer r.mutex.Unlock()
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

// Switch asks for all of a StackSet's traffic to go to another version, and then calls follow, if that is not nil.
// It returns the time from just before the edit is sent until the watch shows the last of the segments as asked.
func (r *Routes) Switch(ctx context.Context, name string, version int, follow func() error) (time.Duration, error) {
	return r.timed(ctx, name, version, func() error {
		err := r.fleet.patch(ctx, name,
			fmt.Sprintf(`{"spec":{"traffic":[{"stackName":%q,"weight":100}]}}`, stackName(name, version)))
		if err == nil && follow != nil {
			err = follow()
		}
		return err
	})
}

// timed returns the time from just before ask is called until the version has all the traffic.
func (r *Routes) timed(ctx context.Context, name string, version int, ask func() error) (time.Duration, error) {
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

// MoveSegments makes the two writes that a switch takes at the least, as a controller would.
func (f Fleet) MoveSegments(ctx context.Context, name string, from, to int) error {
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
