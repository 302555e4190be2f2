package apply_test

import (
	"testing"
	"time"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// unanswered returns an applier whose one write, to the Stack a, got no answer.
func unanswered(t *testing.T, verb change.Verb) *fixture {
	t.Helper()
	f := newFixture(map[string][]error{
		"create a":       {errNoAnswer},
		"patch a":        {errNoAnswer},
		"patch a/status": {errNoAnswer},
		"delete a":       {errNoAnswer},
	})
	wantAll(t, "the results", f.results(t.Context(), write(verb, "a")), change.Unknown)
	f.api.calls, f.api.details, f.api.failures = nil, nil, nil
	return f
}

func TestSettle(t *testing.T) {
	for name, test := range map[string]struct {
		verb change.Verb
		// version is what the object has by now, if not the planned one.
		version      string
		gets, fences []error
		calls        []string
		unsettled    bool
	}{
		"an update that was made": {
			verb:    change.Update,
			version: "8",
			calls:   []string{"get a"},
		},
		"an update that may yet be": {
			verb:  change.Update,
			calls: []string{"get a", "patch a"},
		},
		"a deletion that was made": {
			verb:  change.Delete,
			gets:  []error{errNotFound},
			calls: []string{"get a"},
		},
		"a deletion that may yet be": {
			verb:  change.Delete,
			calls: []string{"get a", "patch a"},
		},
		"a late creation does no harm": {
			verb:  change.Create,
			gets:  []error{errNotFound},
			calls: []string{"get a"},
		},
		"nor does a late status": {
			verb:  change.UpdateStatus,
			calls: []string{"get a"},
		},
		"the read fails": {
			verb:      change.Update,
			gets:      []error{errNoAnswer},
			calls:     []string{"get a"},
			unsettled: true,
		},
		"the fence is refused": {
			verb:      change.Update,
			fences:    []error{errForbidden},
			calls:     []string{"get a", "patch a"},
			unsettled: true,
		},
		"the fence gets no answer": {
			verb:      change.Update,
			fences:    []error{errNoAnswer},
			calls:     []string{"get a", "patch a"},
			unsettled: true,
		},
		"the write overtakes the fence": {
			verb:   change.Delete,
			gets:   []error{nil, errNotFound},
			fences: []error{errNotFound},
			calls:  []string{"get a", "patch a", "get a"},
		},
		"a conflict that proves nothing": {
			verb:      change.Update,
			fences:    []error{errConflict},
			calls:     []string{"get a", "patch a", "get a"},
			unsettled: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := unanswered(t, test.verb)
			f.api.versions["a"] = test.version
			f.api.failures = map[string][]error{"get a": test.gets, "patch a": test.fences}
			var keys []model.Key
			var retry []string
			if test.unsettled {
				keys = []model.Key{{Kind: model.KindStack, Namespace: "default", Name: "a"}}
				retry = []string{"get a", "patch a"}
			}
			wantAll(t, "the unsettled objects", f.Settle(t.Context()), keys...)
			wantAll(t, "the calls", f.api.calls, test.calls...)

			f.api.calls = nil
			wantAll(t, "the unsettled objects of the next pass", f.Settle(t.Context()))
			wantAll(t, "the calls of the next pass", f.api.calls, retry...)
		})
	}
}

func TestAFenceChangesOnlyItsAnnotation(t *testing.T) {
	f := unanswered(t, change.Update)
	f.Settle(t.Context())
	wantAll(t, "the patches", f.api.details[1:],
		`{"metadata":{"annotations":{"stackset-controller.zalando.org/fence":"7"},"resourceVersion":"7"}}`)
	wantAll(t, "the barrier's verdicts",
		[]bool{f.behind(t, stack("a", "7")), f.behind(t, stack("a", "101"))}, true, false)
}

func TestAWriteThatWasMadeAfterAllRaisesTheBarrier(t *testing.T) {
	f := unanswered(t, change.Update)
	f.api.versions["a"] = "8"
	f.Settle(t.Context())
	wantAll(t, "the barrier's verdicts",
		[]bool{f.behind(t, stack("a", "7")), f.behind(t, stack("a", "8"))}, true, false)
}

func TestOneFenceStopsAllWritesOnAVersion(t *testing.T) {
	f := unanswered(t, change.Update)
	// The later write would need no fence of its own.
	f.api.failures = map[string][]error{"patch a/status": {errNoAnswer}}
	f.results(t.Context(), write(change.UpdateStatus, "a"))
	f.Settle(t.Context())
	wantAll(t, "the calls", f.api.calls, "patch a/status", "get a", "patch a")
}

func TestTheWaitForAnObjectThatTakesNoFenceEnds(t *testing.T) {
	f := unanswered(t, change.Update)
	f.api.failures = map[string][]error{"patch a": {errForbidden, errForbidden}}
	var unsettled []int
	for _, wait := range []time.Duration{4 * time.Minute, 2 * time.Minute} {
		f.now = f.now.Add(wait)
		unsettled = append(unsettled, len(f.Settle(t.Context())))
	}
	wantAll(t, "the numbers of unsettled objects", unsettled, 1, 0)
}
