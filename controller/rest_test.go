package controller

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	logtest "github.com/sirupsen/logrus/hooks/test"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/controller/metrics"
	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// restingStackSet has the word placeholder wherever its copies differ.
const restingStackSet = `
metadata: {namespace: default, name: placeholder, uid: placeholder, generation: 1, labels: {application: placeholder}}
spec:
  ingress: {hosts: [placeholder.example.org], backendPort: 8080}
  stackTemplate:
    spec:
      autoscaler: {minReplicas: 2, maxReplicas: 10, metrics: [{type: CPU, averageUtilization: 60}]}
      podTemplate:
        spec:
          containers:
            - name: app
              image: placeholder
              ports: [{containerPort: 8080}]
              resources: {requests: {cpu: 100m, memory: 128Mi}}
`

func restingOptions() *model.Options {
	return &model.Options{Kinds: builtin.Kinds(), ClusterDomains: []string{"example.org"}}
}

func restingTime() time.Time { return time.Unix(1e9, 0) }

func ignoreChange(model.Owner, snapshot.Urgency) {}

// instantServer is a fake API server that stores every write as it is, and in which pods are ready at once.
type instantServer struct {
	cache  *snapshot.Cache
	writes int
}

func (s *instantServer) Apply(_ context.Context, writes []change.Write) []change.Outcome {
	outcomes := make([]change.Outcome, len(writes))
	for i := range writes {
		s.writes++
		stored, _ := writes[i].Want.DeepCopyObject().(model.Object)
		if writes[i].Verb == change.Create {
			stored.SetUID(types.UID(fmt.Sprint("placeholder-", s.writes)))
			stored.SetGeneration(1)
		}
		if deployment, ok := stored.(*appsv1.Deployment); ok {
			size := *deployment.Spec.Replicas
			deployment.Status = appsv1.DeploymentStatus{
				ObservedGeneration: 1, Replicas: size, UpdatedReplicas: size, ReadyReplicas: size,
			}
		}
		s.cache.Put(stored)
		outcomes[i] = change.Outcome{Result: change.Applied, Object: stored}
	}
	return outcomes
}

// passOverAll plans every owner, on one goroutine, and returns the number of writes.
func passOverAll(tb testing.TB, cache *snapshot.Cache) int {
	server := &instantServer{cache: cache}
	for _, owner := range cache.Owners() {
		container, err := cache.Container(owner, &snapshot.Barrier{})
		if err != nil {
			tb.Fatal(err)
		}
		Pass(tb.Context(), container, server, restingTime)
	}
	return server.writes
}

// restingWorld returns the objects of that many converged StackSets, each with three Stacks.
func restingWorld(tb testing.TB, sets int) (objects []model.Object) {
	set := &v1.StackSet{}
	if err := yaml.UnmarshalStrict([]byte(restingStackSet), set); err != nil {
		tb.Fatal(err)
	}
	server := &instantServer{cache: snapshot.NewCache(restingOptions(), ignoreChange)}
	current := func() *model.Container {
		container, err := server.cache.Container(model.OwnerOf(set), &snapshot.Barrier{})
		if err != nil {
			tb.Fatal(err)
		}
		return container
	}
	for _, version := range []string{"v1", "v2", "v3"} {
		set.Spec.StackTemplate.Spec.Version = version
		server.cache.Put(set)
		for range 3 {
			Pass(tb.Context(), current(), server, restingTime)
		}
		set = current().StackSet.DeepCopy()
	}
	if ready := set.Status.ReadyStacks; ready != 3 {
		tb.Fatalf("%d Stacks are ready, want 3", ready)
	}
	current().Each(func(original model.Object) {
		encoded := change.Encode(original)
		for i := range sets {
			obj, _ := reflect.New(reflect.TypeOf(original).Elem()).Interface().(model.Object)
			renamed := bytes.ReplaceAll(encoded, []byte("placeholder"), fmt.Appendf(nil, "app-%d", i))
			if err := json.Unmarshal(renamed, obj); err != nil {
				tb.Fatal(err)
			}
			objects = append(objects, obj)
		}
	})
	return objects
}

func cacheOf(objects []model.Object) *snapshot.Cache {
	cache := snapshot.NewCache(restingOptions(), ignoreChange)
	for _, obj := range objects {
		cache.Put(obj)
	}
	return cache
}

// Allocations stand in for time here, which only the benchmark measures.
func TestAPassAtRestCostsTheSameInAnyFleet(t *testing.T) {
	perStackSet := func(sets int) float64 {
		cache := cacheOf(restingWorld(t, sets))
		return testing.AllocsPerRun(2, func() {
			if writes := passOverAll(t, cache); writes != 0 {
				t.Fatalf("%d writes at rest", writes)
			}
		}) / float64(sets)
	}
	if small, large := perStackSet(10), perStackSet(100); large > small {
		t.Errorf("%.1f allocations for each of 100 StackSets, but %.1f for each of 10", large, small)
	}
}

// BenchmarkFleet is linear if the time for each StackSet is the same at all sizes.
func BenchmarkFleet(b *testing.B) {
	for _, sets := range []int{1000, 10000, 100000} {
		b.Run(fmt.Sprint(sets), func(b *testing.B) {
			report := func(b *testing.B) {
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/1000/float64(b.N*sets), "µs/StackSet")
			}
			var cache *snapshot.Cache
			b.Run("restart", func(b *testing.B) {
				for range b.N {
					b.StopTimer()
					cache = nil
					objects := restingWorld(b, sets)
					b.StartTimer()
					if cache = cacheOf(objects); passOverAll(b, cache) != 0 {
						b.Fatal("writes at rest")
					}
				}
				report(b)
			})
			b.Run("tick", func(b *testing.B) {
				loop := restingLoop(cache)
				for b.Loop() {
					loop.queueUnlessResting(cache.Owners())
				}
				report(b)
			})
		})
	}
}

// restingLoop returns a controller that is not running, and for which every owner of a cache rests.
func restingLoop(cache *snapshot.Cache) *Controller {
	log, _ := logtest.NewNullLogger()
	loop := New(Config{
		Options: restingOptions(), Interval: testInterval, Workers: 1, AnalysisWorkers: 1,
		Metrics: metrics.New(prometheus.NewRegistry()), Log: log,
	})
	loop.useWatchedSource()
	for _, owner := range cache.Owners() {
		loop.setResting(owner, loop.stateOf(owner), true)
	}
	return loop
}
