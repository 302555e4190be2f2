package apply_test

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strconv"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/controller/apply"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var (
	errConflict  = apierrors.NewConflict(schema.GroupResource{}, "", errors.New("modified"))
	errNotFound  = apierrors.NewNotFound(schema.GroupResource{}, "")
	errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("denied"))
	errNoAnswer  = context.DeadlineExceeded
)

// scriptedAPI records calls as "verb name" with their details, and answers each from a queue of errors.
type scriptedAPI struct {
	calls, details []string
	// failures holds the errors for the next calls of a verb and name. A nil one is a success.
	failures map[string][]error
	// versions holds what a read finds, by name. A successful write gives its object the next version from 101.
	versions map[string]string
	written  int
	during   func(context.Context)
}

func (s *scriptedAPI) answer(ctx context.Context, verb, name, detail string) (model.Object, error) {
	call := verb + " " + name
	s.calls = append(s.calls, call)
	s.details = append(s.details, detail)
	if s.during != nil {
		s.during(ctx)
	}
	if queue := s.failures[call]; len(queue) > 0 {
		s.failures[call] = queue[1:]
		if queue[0] != nil {
			return nil, queue[0]
		}
	}
	if verb != "get" {
		s.written++
		s.versions[name] = strconv.Itoa(100 + s.written)
	}
	return stack(name, cmp.Or(s.versions[name], plannedVersion)), nil
}

func (s *scriptedAPI) Get(ctx context.Context, key model.Key) (model.Object, error) {
	return s.answer(ctx, "get", key.Name, "")
}

func (s *scriptedAPI) Create(ctx context.Context, obj model.Object) (model.Object, error) {
	return s.answer(ctx, "create", obj.GetName(), "")
}

func (s *scriptedAPI) Patch(
	ctx context.Context, key model.Key, patch []byte, subresource ...string,
) (model.Object, error) {
	return s.answer(ctx, "patch", path.Join(key.Name, path.Join(subresource...)), string(patch))
}

func (s *scriptedAPI) Rehearse(ctx context.Context, key model.Key, patch []byte) (model.Object, error) {
	return s.answer(ctx, "rehearse", key.Name, string(patch))
}

func (s *scriptedAPI) Delete(ctx context.Context, key model.Key, uid types.UID, version string) error {
	_, err := s.answer(ctx, "delete", key.Name, string(uid)+" "+version)
	return err
}

type fixture struct {
	apply.Applier
	api *scriptedAPI
	now time.Time
}

func newFixture(failures map[string][]error) *fixture {
	f := &fixture{api: &scriptedAPI{failures: failures, versions: map[string]string{}}}
	f.API = f.api
	f.Now = func() time.Time { return f.now }
	return f
}

// plannedVersion is the version of every object that a write was planned from.
const plannedVersion = "7"

func stack(name, version string) *v1.Stack {
	return &v1.Stack{ObjectMeta: metav1.ObjectMeta{
		Namespace: "default", Name: name, UID: types.UID("uid-" + name), ResourceVersion: version,
	}}
}

// write returns a write to a Stack. An update changes minReadySeconds.
func write(verb change.Verb, name string, after ...change.ID) change.Write {
	want := stack(name, plannedVersion)
	w := change.Write{Verb: verb, Live: stack(name, plannedVersion), Want: want, After: after}
	switch verb {
	case change.Create:
		w.Live = nil
		want.UID, want.ResourceVersion = "", ""
	case change.Delete:
		w.Want = nil
	case change.Update:
		want.Spec.MinReadySeconds = 1
	case change.UpdateStatus:
		want.Status.Replicas = 1
	}
	return w
}

func (f *fixture) results(ctx context.Context, writes ...change.Write) (results []change.Result) {
	for _, outcome := range f.Apply(ctx, writes) {
		results = append(results, outcome.Result)
	}
	return results
}

func wantAll[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s are %v, want %v", what, got, want)
	}
}
