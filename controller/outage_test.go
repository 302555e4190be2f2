package controller

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/workload/cloneset"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// readFault is what becomes of a read in place of its answer. With no error, the read is answered after all.
type readFault func(ctx context.Context) error

// troubledServer is a memoryServer whose reads of one kind, or of all, can be made to go wrong.
type troubledServer struct {
	*memoryServer
	faultMutex sync.Mutex
	fault      trouble
}

type trouble struct {
	// kind is empty for all.
	kind        model.Kind
	list, watch readFault
	// stream, if set, stands in for the kind's watches.
	stream func(ctx context.Context) watch.Interface
}

func (s *troubledServer) troubleOf(kind model.Kind) trouble {
	s.faultMutex.Lock()
	defer s.faultMutex.Unlock()
	if s.fault.kind != "" && s.fault.kind != kind {
		return trouble{}
	}
	return s.fault
}

// have puts a trouble in the place of the last, and ends the watches that it concerns.
func (s *troubledServer) have(fault trouble) {
	s.faultMutex.Lock()
	s.fault = fault
	s.faultMutex.Unlock()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for kind, watchers := range s.watchers {
		for _, watcher := range watchers {
			if fault.kind == "" || fault.kind == kind {
				watcher.Stop()
			}
		}
	}
}

func (fault readFault) on(ctx context.Context) error {
	if fault == nil {
		return nil
	}
	return fault(ctx)
}

func (s *troubledServer) List(
	ctx context.Context, kind model.Kind, in string, visit func(model.Object),
) (string, error) {
	if err := s.troubleOf(kind).list.on(ctx); err != nil {
		return "", err
	}
	return s.memoryServer.List(ctx, kind, in, visit)
}

func (s *troubledServer) Version(ctx context.Context, kind model.Kind, namespace string) (string, error) {
	return s.List(ctx, kind, namespace, func(model.Object) {})
}

func (s *troubledServer) Watch(
	ctx context.Context, kind model.Kind, namespace string, options metav1.ListOptions,
) (watch.Interface, error) {
	fault := s.troubleOf(kind)
	if err := fault.watch.on(ctx); err != nil {
		return nil, err
	}
	if fault.stream != nil {
		return fault.stream(ctx), nil
	}
	return s.memoryServer.Watch(ctx, kind, namespace, options)
}

// failAfter fails a read when some time has passed.
func failAfter(delay time.Duration, err error) readFault {
	return func(ctx context.Context) error {
		sleep(ctx, delay)
		return err
	}
}

func brokenStream(context.Context) watch.Interface {
	broken := watch.NewRaceFreeFake()
	broken.Error(&apierrors.NewInternalError(context.Canceled).ErrStatus)
	return broken
}

// stalledMessage returns the message of the Stalled condition of the StackSet "clones".
func (s *troubledServer) stalledMessage() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var text strings.Builder
	for key, obj := range s.objects {
		stalled := meta.FindStatusCondition(model.Conditions(obj), v1.ConditionStalled)
		if key.Name == "clones" && stalled != nil {
			text.WriteString(stalled.Message)
		}
	}
	return text.String()
}

func (s *troubledServer) planned(name string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.objects[model.Key{Kind: model.KindStack, Namespace: "shop", Name: name + "-default"}] != nil
}

func withClones(set *v1.StackSet) { set.Spec.StackTemplate.Spec.Workload = v1.WorkloadCloneSet }

func TestALastingErrorOfAnOptionalKindHoldsOnlyItsUsers(t *testing.T) {
	webhookDown := failAfter(0, apierrors.NewInternalError(context.Canceled))
	throttled := apierrors.NewTooManyRequests("storage is (re)initializing", 1)
	hang := failAfter(30*time.Second, context.DeadlineExceeded)
	for name, test := range map[string]struct {
		fault  trouble
		listed bool
		// held is how long everybody may be held.
		held time.Duration
	}{
		"errors":             {trouble{list: webhookDown, watch: webhookDown}, false, time.Second},
		"throttled watches":  {trouble{watch: failAfter(0, throttled)}, false, time.Second},
		"watches that break": {trouble{stream: brokenStream}, false, time.Second},
		"retries, then error": {
			trouble{list: webhookDown, watch: failAfter(10*time.Second, throttled)}, false, 10 * time.Second,
		},
		"no answer":         {trouble{list: hang, watch: webhookDown}, false, 11 * time.Second},
		"listed, errors":    {trouble{list: webhookDown}, true, testInterval},
		"listed, no answer": {trouble{list: hang}, true, 4 * testInterval},
	} {
		test.fault.kind = cloneset.KindCloneSet
		for _, atStart := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				var first trouble
				if atStart {
					first = test.fault
				}
				withTroubledServer(t, test.listed, first, func(t *testing.T, server *troubledServer, _ *Controller) {
					if !atStart {
						server.after(2 * time.Second)
						server.have(test.fault)
					}
					if atStart && test.fault.watch != nil {
						server.after(5 * time.Second) // The choice of the source may wait as long.
					}
					server.addStackSet(t, "shop", "other")
					server.after(test.held)
					if !server.planned("other") {
						t.Fatalf("another StackSet is not planned after %s", test.held)
					}
					wantOnlyUsersHeld(t, server, test.listed)
				})
			})
		}
	}
}

func wantOnlyUsersHeld(t *testing.T, server *troubledServer, listed bool) {
	t.Helper()
	server.addStackSet(t, "shop", "clones", withClones)
	server.after(time.Minute + 5*time.Second)
	if message := server.stalledMessage(); !strings.Contains(message, string(model.Failing)) {
		t.Errorf("the StackSet that needs the kind says %q", message)
	}
	server.addStackSet(t, "shop", "late")
	if listed {
		server.after(testInterval)
	}
	if server.after(0); !server.planned("late") {
		t.Error("the retries hold another StackSet")
	}
	server.have(trouble{kind: cloneset.KindCloneSet})
	server.after(2 * time.Minute)
	if message := server.stalledMessage(); message != "" {
		t.Errorf("after the recovery it says %q", message)
	}
}

func TestAnAPIServerThatIsDownGivesNoKindAnOutage(t *testing.T) {
	down := failAfter(0, apierrors.NewServiceUnavailable("down"))
	for _, listed := range []bool{false, true} {
		withTroubledServer(t, listed, trouble{}, func(t *testing.T, server *troubledServer, loop *Controller) {
			server.addStackSet(t, "shop", "clones", withClones)
			before := server.after(time.Minute)
			server.have(trouble{list: down, watch: down})
			server.after(10 * time.Minute)
			if ready, alive := loop.Ready(), loop.Alive(); ready == nil || alive != nil {
				t.Errorf("the probes give %v and %v, want only the first to fail", ready, alive)
			}
			server.have(trouble{})
			if after := server.after(time.Minute); after != before {
				t.Errorf("the server went from %+v to %+v", before, after)
			}
		})
	}
}

func TestAWatchThatStopsFailsReadinessAndIsReadFromLists(t *testing.T) {
	silent := func(ctx context.Context) watch.Interface {
		stream := watch.NewRaceFreeFake()
		context.AfterFunc(ctx, stream.Stop)
		return stream
	}
	withTroubledServer(t, false, trouble{}, func(t *testing.T, server *troubledServer, loop *Controller) {
		if server.after(time.Hour); loop.Ready() != nil {
			t.Fatalf("watches that are merely quiet give %v", loop.Ready())
		}
		server.have(trouble{kind: model.KindStackSet, stream: silent})
		server.after(time.Second)
		server.addStackSet(t, "shop", "unseen")
		server.after(80 * time.Second)
		if err := loop.Ready(); err == nil || !strings.Contains(err.Error(), "StackSet") {
			t.Errorf("readiness gives %v", err)
		}
		if !server.planned("unseen") || loop.Alive() != nil {
			t.Errorf("planned is %t, and liveness gives %v", server.planned("unseen"), loop.Alive())
		}
		server.have(trouble{kind: model.KindStackSet})
		server.after(3 * time.Minute)
	})
}

func TestAReaderThatIsStuckFailsLiveness(t *testing.T) {
	for _, listed := range []bool{false, true} {
		withTroubledServer(t, listed, trouble{}, func(t *testing.T, server *troubledServer, loop *Controller) {
			// Like a decoder that never returns, this heeds no deadline.
			freed := make(chan struct{})
			stuck := func(context.Context) error { <-freed; return nil }
			server.after(2 * time.Second)
			server.have(trouble{kind: model.KindStack, list: stuck, watch: stuck})
			server.after(140 * time.Second)
			if err := loop.Alive(); err == nil || !strings.Contains(err.Error(), "Stack ") {
				t.Errorf("liveness gives %v", err)
			}
			close(freed)
			server.after(3 * time.Minute)
		})
	}
}
