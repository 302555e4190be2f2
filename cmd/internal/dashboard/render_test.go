package dashboard

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/controller/testing/viewtest"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/view"
	"github.com/stackshift-io/stackshift/core/workload"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const markup, escapedMarkup = `"><img src=x>`, `&#34;&gt;&lt;img src=x&gt;`

// hostileApp has markup wherever a user of the cluster can put text.
func hostileApp() *view.App {
	a := viewtest.MidRelease(viewtest.Analysing(v1.VerdictFailed, markup), viewtest.WithArm, func(f *viewtest.Fixture) {
		f.Set.Namespace = "shop"
		f.Set.Status.Observation = viewtest.Observed(2, v1.ConditionStalled, markup, markup)
		f.Set.Status.Release.History[2].Message = markup
		f.Set.Status.Release.Plan.Steps[0].Analysis = []v1.AnalysisRef{{Template: markup}}
		f.Stacks[2].Status.Observation = viewtest.Observed(1, v1.ConditionStalled, markup, markup)
		f.Stacks[3].Annotations[v1.AnnotationArm] = markup
		for _, stack := range f.Stacks {
			stack.Namespace = "shop"
		}
	})
	e := &v1.StackExperiment{ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: "now", UID: "now", OwnerReferences: []metav1.OwnerReference{model.Reference(a.Set)},
	}}
	e.Status.Analyses = []v1.FrozenAnalysis{{Metrics: []v1.AnalysisMetric{{SuccessCondition: markup}}}}
	e.Status.Metrics = []v1.MetricStatus{{Name: markup, Phase: markup, Message: markup, Measurements: []v1.Measurement{
		{Verdict: v1.VerdictFailed, Value: "0.25"}, {Verdict: markup, Value: markup, Message: markup},
	}}}
	a.Experiments.Items = append(a.Experiments.Items, e)
	return a
}

func TestEveryViewKeepsTextAsText(t *testing.T) {
	d := &Dashboard{Config: Config{Context: "prod"}}
	hunks, err := compare("image: a\n", "image: "+markup+"\n")
	if err != nil {
		t.Fatal(err)
	}
	app := func(tab string) frame {
		v := newAppView(hostileApp(), tab, editor, time.Now())
		v.Changes = changes{From: "b", To: "c", Hunks: hunks}
		v.Pods = []stackPods{{Pods: []view.Pod{{Name: "pod-1", PodSummary: model.PodSummary{Why: markup}}}}, {}}
		v.Pods[1].Units = []workload.UnitSummary{{
			Message: markup, Members: &workload.Members{Size: 4, Ready: 3, NotReady: []string{markup}},
			LastRestart: &workload.Restart{Cause: markup, NextAttempt: &metav1.Time{}},
		}}
		return d.render("app", "app", v)
	}
	summary := hostileApp().Summary()
	tests := []struct {
		name  string
		frame frame
		want  string
	}{
		{"fleet", d.render("fleet", "", newFleetView([]*view.Summary{&summary}, filter{})), `href="/apps/shop/app"`},
		{"search", d.render("fleet", "", newFleetView(nil, filter{Search: markup})), "No StackSets yet"},
		{"notice", d.noticeFrame(notice{Kind: missing, Text: markup}), "Show all applications"},
		{"overview", app(""), `<rect class="candidate" x="70%" width="25%"`},
		{"pods", app("pods"), "3 of 4"},
		{"analysis", app("analysis"), "<title>Failed: 0.25</title>"},
		{"changes", app("changes"), "<del>image: a\n</del>"},
		{"history", app("history"), `<span class="badge Replaced">`},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			html := test.frame.HTML
			if !strings.Contains(html, test.want) || !strings.Contains(html, escapedMarkup) || strings.Contains(html, markup) {
				t.Errorf("want %q, and the markup only as text: %s\n%s", test.want, test.frame.Lost, html)
			}
		})
	}
}

func TestAStepShowsItsWait(t *testing.T) {
	a := viewtest.MidRelease(viewtest.Watching)
	v := newAppView(a, "", editor, a.Release().StepRoutedAt.Add(15*time.Minute))
	if html := new(Dashboard).render("app", "", v).HTML; !strings.Contains(html, `<progress value="0.25">`) {
		t.Errorf("a quarter of the watch has not gone by:\n%s", html)
	}
}

func TestSentence(t *testing.T) {
	at := time.Date(2026, 3, 4, 5, 6, 7, 0, time.Local)
	for text, want := range map[string]string{
		"waiting until " + at.UTC().Format(time.RFC3339): "Waiting until 05:06:07 on 4 Mar",
		"app-v2 since 2026-13-01T00:00:00Z":              "app-v2 since 2026-13-01T00:00:00Z",
	} {
		if got := sentence(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
