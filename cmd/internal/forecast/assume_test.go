package forecast

import (
	"slices"
	"testing"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestStandInsAreMadeOnlyForWhatThePlanCannotSee(t *testing.T) {
	const text = routed + `  release:
    analysis: [{template: background}]
    steps:
      - experiment:
          arms: [{name: own, stackName: app-v1}, {name: other, stackName: old}, {name: copy, from: Stable}]
          analysis: [{template: step}]
`
	for name, test := range map[string]struct {
		cluster         *Cluster
		templatesUnseen bool
		assumed, want   []string
	}{
		"offline":                       {want: []string{"old"}},
		"offline, with a template":      {assumed: []string{"step"}, want: []string{"step", "old"}},
		"a cluster":                     {cluster: &Cluster{}},
		"a cluster that hides the kind": {cluster: &Cluster{}, templatesUnseen: true, want: []string{"background", "step"}},
	} {
		r := newRun(Request{Cluster: test.cluster, AssumedTemplates: test.assumed})
		r.unseen[inShop(model.KindTemplate, "")] = test.templatesUnseen
		m := manifestOf(t, text)
		r.admitLocally(m, m.written.Object)
		var got []string
		for _, key := range r.assume(m) {
			got = append(got, r.index.Get(key).GetName())
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestConfigurationIsTakenToExistUnlessTheClusterLacksIt(t *testing.T) {
	for name, test := range map[string]struct {
		cluster                        *Cluster
		inFiles, unseen, exists, noted bool
	}{
		"offline":                 {exists: true, noted: true},
		"in the files":            {cluster: &Cluster{}, inFiles: true, exists: true},
		"absent from the cluster": {cluster: &Cluster{}},
		"hidden by the cluster":   {cluster: &Cluster{}, unseen: true, exists: true, noted: true},
	} {
		r := newRun(Request{Cluster: test.cluster})
		r.unseen[inShop(model.KindSecret, "")] = test.unseen
		key := inShop(model.KindSecret, "app-v1-password")
		r.assumeConfiguration(key, test.inFiles)
		exists, noted := r.index.Get(key) != nil, len(r.report.Notes) > 0
		if exists != test.exists || noted != test.noted {
			t.Errorf("%s: exists is %v, and the notes are %q", name, exists, r.report.Notes)
		}
	}
}

func TestOnlyTheWeightsOfEarlierVersionsAreLeftOut(t *testing.T) {
	set := &v1.StackSet{ObjectMeta: metaOf(inShop(model.KindStackSet, "app"))}
	set.Spec.StackTemplate.Spec.Version = "v2"
	set.Spec.Traffic = []v1.DesiredTraffic{{StackName: "app-v1"}, {StackName: "app-v2"}, {StackName: "other-v1"}}
	r := newRun(Request{})
	r.assumeTraffic(set)

	planned, _ := r.index.Get(model.KeyOf(set)).(*v1.StackSet)
	want := []v1.DesiredTraffic{{StackName: "app-v2"}, {StackName: "other-v1"}}
	if !slices.Equal(planned.Spec.Traffic, want) || len(r.report.Notes) != 1 {
		t.Errorf("got %v with the notes %q, want %v with one", planned.Spec.Traffic, r.report.Notes, want)
	}
}
