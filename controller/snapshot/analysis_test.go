package snapshot

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	logtest "github.com/sirupsen/logrus/hooks/test"
	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackshift-io/stackshift/core/analysis/job"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestCacheTellsWhomAnExperimentConcerns(t *testing.T) {
	free := &v1.StackExperiment{ObjectMeta: metadata("free", "3", nil)}
	free.Spec.Analysis = []v1.AnalysisRef{{Template: "errors"}, {Template: "errors", ClusterScope: true}}
	owned := &v1.StackExperiment{ObjectMeta: metadata("owned", "3", stackSet("a"))}
	owned.Status.Accepted = true
	elsewhere := &v1.StackAnalysisTemplate{ObjectMeta: metadata("errors", "4", nil)}
	elsewhere.Namespace = "other"
	template := &v1.StackAnalysisTemplate{ObjectMeta: metadata("errors", "4", nil)}
	everywhere := &v1.ClusterStackAnalysisTemplate{ObjectMeta: metadata("errors", "4", nil)}
	everywhere.Namespace = ""
	for name, test := range map[string]struct {
		obj  model.Object
		want heard
	}{
		"Job of a release":             {&batchv1.Job{ObjectMeta: metadata("job", "4", owned)}, heard{"a": Changed}},
		"arm of a free experiment":     {&v1.Stack{ObjectMeta: metadata("arm", "4", free)}, heard{"free": Changed}},
		"template":                     {template, heard{"free": Routine}},
		"cluster template":             {everywhere, heard{"free": Routine}},
		"another namespace's template": {elsewhere, heard{}},
	} {
		t.Run(name, func(t *testing.T) {
			cache, told := twoStackSets()
			cache.Put(free)
			cache.Put(owned)
			if _, err := cache.Container(model.OwnerOf(free), &Barrier{}); err != nil {
				t.Fatal(err)
			}
			clear(told)
			cache.Put(test.obj)
			if !maps.Equal(told, test.want) {
				t.Errorf("told %v, want %v", told, test.want)
			}
			want := []model.Owner{model.OwnerOf(stackSet("a")), model.OwnerOf(stackSet("b")), model.OwnerOf(free)}
			owners := cache.Owners()
			slices.SortFunc(owners, func(a, b model.Owner) int { return strings.Compare(string(a.UID), string(b.UID)) })
			if !slices.Equal(owners, want) {
				t.Errorf("the owners are %v, want %v", owners, want)
			}
		})
	}
}

// oldRole is a fake API server that has one StackSet, and refuses the kinds of analysis until granted.
type oldRole struct {
	Reader
	granted bool
	refused int
}

func (r *oldRole) List(_ context.Context, kind model.Kind, _ string, visit func(model.Object)) (string, error) {
	if builtin.Kinds().Info(kind).Flag != "" && !r.granted {
		r.refused++
		return "", apierrors.NewForbidden(schema.GroupResource{}, "", nil)
	}
	if kind == model.KindStackSet {
		visit(stackSet("a"))
	}
	return "1", nil
}

func TestARoleWithoutAnalysisCostsOneListAndOneLine(t *testing.T) {
	for level, endpoints := range map[string]model.Endpoints{"info": nil, "warning": {"main": {}}} {
		role := &oldRole{}
		options := &model.Options{
			Kinds:     builtin.Kinds(),
			Flags:     model.FlagValues{model.FlagAnalysis: {"true"}},
			Endpoints: endpoints,
		}
		log, logged := logtest.NewNullLogger()
		source := NewListed(Scope{Reader: role, Options: options, Kinds: options.EnabledKinds(), Now: time.Now, Log: log})
		outages := func() model.Outages {
			if _, err := source.Tick(t.Context()); err != nil {
				t.Fatal(err)
			}
			return requireView(t, source, &Barrier{}, nil).Outages
		}
		outages()
		if out := outages(); len(out) != 4 || out[job.Kind] != model.Forbidden || role.refused != 2 {
			t.Errorf("two ticks came to %d refusals and the outages %v", role.refused, out)
		}
		var lines []string
		for _, entry := range logged.AllEntries() {
			lines = append(lines, entry.Level.String()+": "+entry.Message)
		}
		want := []string{level + ": StackExperiment support is off, as " + string(model.Forbidden)}
		if difference := cmp.Diff(want, lines); difference != "" {
			t.Errorf("the log (-want +have):\n%s", difference)
		}
		role.granted = true
		if len(outages()) > 0 {
			t.Errorf("with the rights the outages are %v", outages())
		}
	}
}
