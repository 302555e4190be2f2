package apply_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestAFailureDropsItsDependentsAndNoOthers(t *testing.T) {
	for result, err := range map[change.Result]error{change.Refused: errForbidden, change.Unknown: errNoAnswer} {
		t.Run(string(result), func(t *testing.T) {
			f := newFixture(map[string][]error{"patch failing": {err}})
			var observed []string
			f.Observe = func(w *change.Write, _ *change.Outcome) { observed = append(observed, w.Key().Name) }
			results := f.results(t.Context(),
				write(change.Create, "first"), write(change.Update, "failing"), write(change.Update, "direct", 0, 1),
				write(change.Delete, "indirect", 2), write(change.Delete, "independent", 0))

			wantAll(t, "the results", results, change.Applied, result, change.Skipped, change.Skipped, change.Applied)
			wantAll(t, "the calls", f.api.calls, "create first", "patch failing", "delete independent")
			wantAll(t, "the observed writes", observed, "first", "failing", "independent")
		})
	}
}

func TestAnOvertakenPassEndsAfterTheWriteInFlight(t *testing.T) {
	f := newFixture(nil)
	f.Overtaken = func() bool { return len(f.api.calls) > 0 }
	writes := []change.Write{write(change.Update, "a"), write(change.Update, "b")}
	outcomes, overtaken := f.ApplyUnlessOvertaken(t.Context(), writes)
	if !overtaken || outcomes[0].Result != change.Applied || outcomes[1].Result != change.Skipped {
		t.Errorf("got %v and overtaken %t, want only the first write made", outcomes, overtaken)
	}
	wantAll(t, "the results of Apply", f.results(t.Context(), writes...), change.Applied, change.Applied)
}

func TestShutdownLetsTheWriteInFlightFinish(t *testing.T) {
	f := newFixture(nil)
	ctx, shutDown := context.WithCancel(t.Context())
	defer shutDown()
	f.api.during = func(call context.Context) {
		shutDown()
		if _, bounded := call.Deadline(); !bounded || call.Err() != nil {
			t.Errorf("the call has a deadline: %t, and the error %v; want it bounded and alive", bounded, call.Err())
		}
	}
	results := f.results(ctx, write(change.Update, "a"), write(change.Update, "b"))
	wantAll(t, "the results", results, change.Applied, change.Skipped)
}

func TestOutcomes(t *testing.T) {
	status := func(code int32) error {
		return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: "no"}}
	}
	for name, test := range map[string]struct {
		verb   change.Verb
		err    error
		result change.Result
		cause  change.Cause
	}{
		"success":                   {change.Update, nil, change.Applied, ""},
		"a conflict":                {change.Update, errConflict, change.Refused, change.Stale},
		"a wrapped conflict":        {change.Update, fmt.Errorf("patching: %w", errConflict), change.Refused, change.Stale},
		"the name is taken":         {change.Create, status(http.StatusConflict), change.Refused, change.Stale},
		"the object is gone":        {change.Delete, errNotFound, change.Refused, change.Stale},
		"the namespace is gone":     {change.Create, errNotFound, change.Refused, change.Rejected},
		"forbidden":                 {change.Update, errForbidden, change.Refused, change.Rejected},
		"invalid":                   {change.Update, status(http.StatusUnprocessableEntity), change.Refused, change.Rejected},
		"throttled":                 {change.Update, status(http.StatusTooManyRequests), change.Refused, change.Busy},
		"an expired token":          {change.Update, status(http.StatusUnauthorized), change.Refused, change.Busy},
		"no connection":             {change.Update, &net.OpError{Op: "dial", Err: io.EOF}, change.Refused, change.Busy},
		"a connection that broke":   {change.Update, &net.OpError{Op: "read", Err: io.EOF}, change.Unknown, ""},
		"no answer":                 {change.Update, errNoAnswer, change.Unknown, ""},
		"the request timed out":     {change.Update, status(http.StatusRequestTimeout), change.Unknown, ""},
		"an internal error":         {change.Update, status(http.StatusInternalServerError), change.Unknown, ""},
		"a proxy's timeout":         {change.Update, status(http.StatusGatewayTimeout), change.Unknown, ""},
		"an error that has no code": {change.Update, status(0), change.Unknown, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(map[string][]error{"create a": {test.err}, "patch a": {test.err}, "delete a": {test.err}})
			got := f.Apply(t.Context(), []change.Write{write(test.verb, "a")})[0]
			failed := test.err != nil
			if (got.Error != "") != failed || (got.Object == nil) != failed {
				t.Errorf("got %+v, want an error after a failure and an object after a success", got)
			}
			if got.Result != test.result || got.Cause != test.cause {
				t.Errorf("got %+v, want the result %q with the cause %q", got, test.result, test.cause)
			}
			if len(f.api.calls) != 1 {
				t.Errorf("the calls are %q, want no retry", f.api.calls)
			}
		})
	}
}

func TestAPatchHasJustTheChangeAndTheVersion(t *testing.T) {
	live := &v1.StackSet{ObjectMeta: metav1.ObjectMeta{Name: "app", ResourceVersion: "7"}}
	live.Annotations = map[string]string{"ours": "1", "theirs": "1"}
	live.Spec.MinReadyPercent = 50
	live.Spec.Traffic = []v1.DesiredTraffic{{StackName: "a", Weight: 1}}
	live.Status = v1.StackSetStatus{Stacks: 1, ObservedStackVersion: "v1"}
	for name, test := range map[string]struct {
		verb        change.Verb
		edit        func(*v1.StackSet)
		call, patch string
	}{
		"the weights": {
			change.Update, func(set *v1.StackSet) { set.Spec.Traffic[0].Weight = 100 },
			"patch app", `{"metadata":{"resourceVersion":"7"},"spec":{"traffic":[{"stackName":"a","weight":100}]}}`,
		},
		"a removed field": {
			change.Update, func(set *v1.StackSet) { set.Spec.Traffic = nil },
			"patch app", `{"metadata":{"resourceVersion":"7"},"spec":{"traffic":null}}`,
		},
		"annotations": {
			change.Update, func(set *v1.StackSet) { set.Annotations = map[string]string{"new": "2", "theirs": "1"} },
			"patch app", `{"metadata":{"annotations":{"new":"2","ours":null},"resourceVersion":"7"}}`,
		},
		"a status, whose zeros are written": {
			change.UpdateStatus, func(set *v1.StackSet) { set.Status.ObservedStackVersion = "" },
			"patch app/status", `{"metadata":{"resourceVersion":"7"},` +
				`"status":{"observedStackVersion":null,"readyStacks":0,"stacks":1,"stacksWithTraffic":0}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(nil)
			want := live.DeepCopy()
			test.edit(want)
			f.Apply(t.Context(), []change.Write{{Verb: test.verb, Live: live, Want: want}})
			wantAll(t, "the calls", f.api.calls, test.call)
			wantAll(t, "the patches", f.api.details, test.patch)
		})
	}
}

func TestASecondWriteBuildsOnTheFirst(t *testing.T) {
	f := newFixture(nil)
	f.results(t.Context(), write(change.Update, "a"), write(change.Delete, "b"), write(change.Delete, "a"))
	wantAll(t, "the conditions of the deletions", f.api.details[1:], "uid-b 7", "uid-a 101")
}

// behind reports whether the barrier holds back a cache that has some Stacks.
func (f *fixture) behind(t *testing.T, stacks ...*v1.Stack) bool {
	t.Helper()
	set := &v1.StackSet{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "app", UID: "set"}}
	cache := snapshot.NewCache(&model.Options{Kinds: builtin.Kinds()}, func(model.Owner, snapshot.Urgency) {})
	cache.Put(set)
	for _, stack := range stacks {
		cache.Put(stack)
	}
	_, err := cache.Container(model.OwnerOf(set), &f.Barrier)
	if err != nil && !errors.Is(err, snapshot.ErrBehind) {
		t.Fatal(err)
	}
	return err != nil
}

func TestAppliedWritesRaiseTheBarrier(t *testing.T) {
	f := newFixture(map[string][]error{"patch refused": {errForbidden}})
	f.results(t.Context(), write(change.Update, "refused"))
	wantAll(t, "the verdicts after a refusal", []bool{f.behind(t)}, false)
	f.results(t.Context(), write(change.Update, "a"))
	wantAll(t, "the verdicts after an update",
		[]bool{f.behind(t, stack("a", "100")), f.behind(t, stack("a", "101"))}, true, false)
	f.results(t.Context(), write(change.Delete, "b"))
	wantAll(t, "the verdicts after a deletion",
		[]bool{f.behind(t, stack("b", "7"), stack("a", "200")), f.behind(t, stack("a", "200"))}, true, false)
}
