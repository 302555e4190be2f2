package dryrun

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	logtest "github.com/sirupsen/logrus/hooks/test"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/snapshot"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// fixedCluster is a reader of some objects.
type fixedCluster struct {
	snapshot.Reader
	objects model.Objects
}

func (f fixedCluster) List(_ context.Context, kind model.Kind, _ string, visit func(model.Object)) (string, error) {
	for _, obj := range f.objects {
		if model.KindOf(obj) == kind {
			visit(obj)
		}
	}
	return "1", nil
}

func TestRunPrintsTheWritesAndCountsExperiments(t *testing.T) {
	experiment := &v1.StackExperiment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "trial", UID: "1", Generation: 1},
		Spec:       v1.ExperimentSpec{Analysis: []v1.AnalysisRef{{Template: "smoke"}}},
	}
	template := &v1.StackAnalysisTemplate{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "smoke"},
		Spec:       v1.AnalysisSpec{Metrics: []v1.AnalysisMetric{{Name: "up", Web: &v1.WebRequest{Endpoint: "main"}}}},
	}
	options := &model.Options{
		Kinds:     builtin.Kinds(),
		Flags:     model.FlagValues{model.FlagAnalysis: {"true"}},
		Endpoints: model.Endpoints{"main": {}},
	}
	log, _ := logtest.NewNullLogger()
	scope := snapshot.Scope{
		Reader:  fixedCluster{objects: model.Objects{experiment, template}},
		Options: options,
		Kinds:   options.EnabledKinds(),
		Now:     time.Now,
		Log:     log,
	}

	var out strings.Builder
	if err := Run(t.Context(), scope, nil, nil, &out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		fmt.Sprint(change.UpdateStatus, " StackExperiment shop/trial\n"),
		"+ status.accepted: true\n",
		"0 StackSets, 1 free-standing experiments",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the output lacks %q:\n%s", want, &out)
		}
	}
	if experiment.Status.Accepted {
		t.Error("the dry run has changed the experiment")
	}
}

func TestClientMovesTheGenerationOnlyWithTheSpec(t *testing.T) {
	client := &Client{Now: time.Unix(1e9, 0)}
	live, _ := client.Store(nil, &appsv1.Deployment{}).(*appsv1.Deployment)
	if live.UID == "" || live.Generation != 1 || !live.CreationTimestamp.Time.Equal(client.Now) {
		t.Errorf("a new object has the metadata %+v", live.ObjectMeta)
	}
	for name, test := range map[string]struct {
		edit func(*appsv1.Deployment)
		want int64
	}{
		"a label":  {func(d *appsv1.Deployment) { d.Labels = map[string]string{"team": "shop"} }, 1},
		"the spec": {func(d *appsv1.Deployment) { d.Spec.MinReadySeconds = 5 }, 2},
	} {
		edited := live.DeepCopy()
		test.edit(edited)
		if generation := client.Store(live, edited).GetGeneration(); generation != test.want {
			t.Errorf("after a change to %s the generation is %d, want %d", name, generation, test.want)
		}
	}
}
