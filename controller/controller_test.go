package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/prometheus/client_golang/prometheus"
	logtest "github.com/sirupsen/logrus/hooks/test"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/controller/metrics"
	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const testInterval = 10 * time.Second

// TestMain gives each fake watch room for all the events of a test. One that is full panics, and a worker that
// recovers from that has lost the event.
func TestMain(m *testing.M) {
	watch.DefaultChanSize = 10_000
	m.Run()
}

// memoryServer is a fake API server that can list, watch, create and patch, for a controller that runs whole.
type memoryServer struct {
	Cluster
	// cannotWatch makes it refuse watches, as the reference controller's role does.
	cannotWatch bool

	mutex   sync.Mutex
	objects map[model.Key]model.Object
	// history has every object that was stored. An object's version is its position, counted from 1.
	history  []model.Object
	watchers map[model.Kind][]*watch.RaceFreeFakeWatcher
	// refused counts the creations in the namespace "broken", which all fail.
	refused int
	// throttled counts those in the namespace "busy", which are told to come again after throttleSeconds.
	throttled int
}

const throttleSeconds = 7

func copyOf(obj model.Object) model.Object {
	copied, _ := obj.DeepCopyObject().(model.Object)
	return copied
}

// store is called with the mutex held.
func (s *memoryServer) store(obj model.Object) model.Object {
	s.history = append(s.history, obj)
	obj.SetResourceVersion(strconv.Itoa(len(s.history)))
	s.objects[model.KeyOf(obj)] = obj
	for _, watcher := range s.watchers[model.KindOf(obj)] {
		watcher.Modify(copyOf(obj))
	}
	return copyOf(obj)
}

func (s *memoryServer) List(_ context.Context, kind model.Kind, _ string, visit func(model.Object)) (string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for key, obj := range s.objects {
		if key.Kind == kind {
			visit(copyOf(obj))
		}
	}
	return strconv.Itoa(len(s.history)), nil
}

func (s *memoryServer) Version(ctx context.Context, kind model.Kind, namespace string) (string, error) {
	return s.List(ctx, kind, namespace, func(model.Object) {})
}

func (s *memoryServer) Watch(
	_ context.Context, kind model.Kind, _ string, options metav1.ListOptions,
) (watch.Interface, error) {
	if s.cannotWatch {
		return nil, apierrors.NewForbidden(schema.GroupResource{}, "", nil)
	}
	since, err := strconv.Atoi(options.ResourceVersion)
	if err != nil {
		return nil, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	watcher := watch.NewRaceFreeFake()
	for _, obj := range s.history[since:] {
		if model.KindOf(obj) == kind {
			watcher.Modify(copyOf(obj))
		}
	}
	if options.TimeoutSeconds != nil {
		time.AfterFunc(time.Duration(*options.TimeoutSeconds)*time.Second, watcher.Stop)
	}
	s.watchers[kind] = append(s.watchers[kind], watcher)
	return watcher, nil
}

func (s *memoryServer) Create(_ context.Context, obj model.Object) (model.Object, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if obj.GetNamespace() == "broken" && model.KindOf(obj) != model.KindStackSet {
		s.refused++
		return nil, apierrors.NewBadRequest("no")
	}
	if obj.GetNamespace() == "busy" && model.KindOf(obj) != model.KindStackSet {
		s.throttled++
		return nil, apierrors.NewTooManyRequests("later", throttleSeconds)
	}
	if s.objects[model.KeyOf(obj)] != nil {
		return nil, apierrors.NewAlreadyExists(schema.GroupResource{}, obj.GetName())
	}
	created := copyOf(obj)
	created.SetUID(types.UID(model.KeyOf(obj).String()))
	created.SetGeneration(1)
	return s.store(created), nil
}

func (s *memoryServer) Patch(_ context.Context, key model.Key, patch []byte, _ ...string) (model.Object, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	live := s.objects[key]
	text, err := jsonpatch.MergePatch(change.Encode(live), patch)
	if err != nil {
		return nil, err
	}
	patched, _ := reflect.New(reflect.TypeOf(live).Elem()).Interface().(model.Object)
	if err := json.Unmarshal(text, patched); err != nil {
		return nil, err
	}
	if patched.GetResourceVersion() != live.GetResourceVersion() {
		return nil, apierrors.NewConflict(schema.GroupResource{}, key.Name, nil)
	}
	return s.store(patched), nil
}

func (s *memoryServer) addStackSet(t *testing.T, namespace, name string, edits ...func(*v1.StackSet)) {
	t.Helper()
	set := &v1.StackSet{}
	if err := yaml.UnmarshalStrict([]byte(strings.ReplaceAll(restingStackSet, "placeholder", name)), set); err != nil {
		t.Fatal(err)
	}
	set.Namespace = namespace
	for _, edit := range edits {
		edit(set)
	}
	if _, err := s.Create(t.Context(), set); err != nil {
		t.Fatal(err)
	}
}

// tally is what a memoryServer has come to.
type tally struct{ services, writes, refused, throttled int }

// after lets time go by on the test's clock, and waits until the controller is idle.
func (s *memoryServer) after(duration time.Duration) tally {
	time.Sleep(duration)
	synctest.Wait()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	counts := tally{writes: len(s.history), refused: s.refused, throttled: s.throttled}
	for key := range s.objects {
		if key.Kind == model.KindService {
			counts.services++
		}
	}
	return counts
}

// withRunningController runs a controller over a server with one StackSet, on a clock that moves only when the test
// waits. At the end the controller must stop, and leave no goroutine behind.
func withRunningController(t *testing.T, cannotWatch bool, test func(*testing.T, *memoryServer)) {
	withTroubledServer(t, cannotWatch, trouble{}, func(t *testing.T, server *troubledServer, _ *Controller) {
		test(t, server.memoryServer)
	})
}

// withTroubledServer is withRunningController for a server that has some trouble from the start.
func withTroubledServer(
	t *testing.T, cannotWatch bool, first trouble, test func(*testing.T, *troubledServer, *Controller),
) {
	synctest.Test(t, func(t *testing.T) {
		server := &troubledServer{fault: first, memoryServer: &memoryServer{
			cannotWatch: cannotWatch,
			objects:     map[model.Key]model.Object{},
			watchers:    map[model.Kind][]*watch.RaceFreeFakeWatcher{},
		}}
		options := restingOptions()
		options.Flags = model.DefaultValues(builtin.Flags())
		options.Flags[builtin.Kinds().Info(cloneset.KindCloneSet).Flag] = []string{"true"}
		server.addStackSet(t, "shop", "first")
		log, _ := logtest.NewNullLogger()
		loop := New(Config{
			Cluster:         server,
			Options:         options,
			Source:          SourceAuto,
			Interval:        testInterval,
			Workers:         4,
			AnalysisWorkers: 1,
			SendEvent:       func(change.Event) {},
			Metrics:         metrics.New(prometheus.NewRegistry()),
			Log:             log,
		})
		if loop.Ready() == nil {
			t.Error("the controller is ready before it has read anything")
		}
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		stopped := make(chan error, 1)
		go func() { stopped <- loop.Run(ctx) }()
		synctest.Wait()

		test(t, server, loop)

		if ready, alive := loop.Ready(), loop.Alive(); ready != nil || alive != nil {
			t.Errorf("the probes fail with %v and %v", ready, alive)
		}
		stop()
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
}

func TestAFleetConvergesAndRestsWithEitherSource(t *testing.T) {
	const added = 10
	for name, cannotWatch := range map[string]bool{"watched": false, "listed": true} {
		t.Run(name, func(t *testing.T) {
			withRunningController(t, cannotWatch, func(t *testing.T, server *memoryServer) {
				for i := range added {
					server.addStackSet(t, "shop", fmt.Sprint("app-", i))
				}
				atOnce := server.after(0).services == 1+added
				if atOnce == cannotWatch {
					t.Errorf("the new StackSets were planned before the next tick: %t", atOnce)
				}
				converged := server.after(10 * testInterval)
				if converged.services != 1+added {
					t.Errorf("there are %d Services, want %d", converged.services, 1+added)
				}
				if later := server.after(10 * testInterval); later != converged {
					t.Errorf("at rest the server went from %+v to %+v", converged, later)
				}
			})
		})
	}
}

func TestAFailingStackSetBacksOffAndHoldsUpNoOther(t *testing.T) {
	withRunningController(t, false, func(t *testing.T, server *memoryServer) {
		server.addStackSet(t, "broken", "app")
		server.addStackSet(t, "shop", "second")
		early := server.after(time.Second)
		if early.services != 2 || early.refused < 3 {
			t.Errorf("after a second the server has %+v, want two Services and several tries", early)
		}
		settled := server.after(5 * maxBackoff)
		if tries := server.after(10*maxBackoff).refused - settled.refused; tries != 10 {
			t.Errorf("there were %d tries in ten of the longest back-offs, want 10", tries)
		}
	})
}

func TestAnEditEndsABackOffButThePassesOwnStatusDoesNot(t *testing.T) {
	withRunningController(t, false, func(t *testing.T, server *memoryServer) {
		before := server.after(time.Minute)
		server.addStackSet(t, "broken", "app")
		if failed := server.after(0); failed.writes != before.writes+2 || failed.refused != 1 {
			t.Fatalf("the server went from %+v to %+v, want the StackSet, its status and one try", before, failed)
		}
		key := model.Key{Kind: model.KindStackSet, Namespace: "broken", Name: "app"}
		if _, err := server.Patch(t.Context(), key, []byte(`{"metadata": {"labels": {"a": "b"}}}`)); err != nil {
			t.Fatal(err)
		}
		if tries := server.after(0).refused; tries != 2 {
			t.Errorf("a new label has brought the tries to %d, want 2", tries)
		}
	})
}

func TestRetryAfterOutlastsTheBackOffAndAnEdit(t *testing.T) {
	withRunningController(t, false, func(t *testing.T, server *memoryServer) {
		server.addStackSet(t, "busy", "app")
		server.addStackSet(t, "shop", "second")
		server.after(time.Second)
		key := model.Key{Kind: model.KindStackSet, Namespace: "busy", Name: "app"}
		if _, err := server.Patch(t.Context(), key, []byte(`{"metadata": {"annotations": {"a": "b"}}}`)); err != nil {
			t.Fatal(err)
		}
		if early := server.after((throttleSeconds - 2) * time.Second); early.throttled != 1 || early.services != 2 {
			t.Errorf("before the wait is over the server has %+v, want one try and two Services", early)
		}
		if tries := server.after(time.Second).throttled; tries != 2 {
			t.Errorf("there were %d tries by the end of the wait, want 2", tries)
		}
	})
}

// slowWriter takes a second of its clock for each batch of writes.
type slowWriter struct {
	instantServer
	now time.Time
}

func (w *slowWriter) Apply(ctx context.Context, writes []change.Write) []change.Outcome {
	w.now = w.now.Add(time.Second)
	return w.instantServer.Apply(ctx, writes)
}

func TestAPassTellsTheTimeOfPlanningFromThatOfWrites(t *testing.T) {
	set := &v1.StackSet{}
	if err := yaml.UnmarshalStrict([]byte(restingStackSet), set); err != nil {
		t.Fatal(err)
	}
	writer := &slowWriter{instantServer{cache: snapshot.NewCache(restingOptions(), ignoreChange)}, restingTime()}
	writer.cache.Put(set)
	container, err := writer.cache.Container(model.OwnerOf(set), &snapshot.Barrier{})
	if err != nil {
		t.Fatal(err)
	}
	// Each look at the clock takes a millisecond.
	result := Pass(t.Context(), container, writer, func() time.Time {
		writer.now = writer.now.Add(time.Millisecond)
		return writer.now
	})
	if writer.writes == 0 || result.Planning <= 0 || result.Planning >= time.Second {
		t.Errorf("planning took %s beside %d writes", result.Planning, writer.writes)
	}
}
