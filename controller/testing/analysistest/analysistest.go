// Package analysistest makes the inputs for tests of analyses and of their providers.
package analysistest

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/core/analysis"
	"github.com/stackshift-io/stackshift/core/analysis/placeholder"
	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// T is what tests and properties have in common.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Start is when runs begin. It is off the whole second and microsecond, as stored times are cut to those.
var Start = time.Date(2026, 1, 1, 0, 0, 0, 700_000_123, time.UTC)

// Lasting returns the lifetime of a run with a duration.
func Lasting(duration time.Duration) analysis.Lifetime {
	return analysis.Lifetime{Duration: &metav1.Duration{Duration: duration}}
}

// Values returns some placeholders.
func Values() placeholder.Values {
	return placeholder.Values{"namespace": "shop", "candidate.version": "v1.2", "candidate.routeId": "(a|b).*"}
}

// Template has the argument limit, which is 3, and a metric named m for the inside of each YAML flow mapping.
func Template(t T, metrics ...string) *v1.AnalysisSpec {
	t.Helper()
	spec := &v1.AnalysisSpec{Args: []v1.Argument{{Name: "limit", Value: new("3")}}}
	for _, text := range metrics {
		var metric v1.AnalysisMetric
		if err := yaml.UnmarshalStrict([]byte("{name: m, "+text+"}"), &metric); err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		spec.Metrics = append(spec.Metrics, metric)
	}
	return spec
}

// Container holds a template under the name t. Its namespace may use the endpoint main, and not the endpoint theirs.
func Container(template *v1.AnalysisSpec) *model.Container {
	options := builtin.DefaultOptions()
	options.Flags.Turn(model.FlagAnalysis, true)
	options.Endpoints = model.Endpoints{"main": {}, "theirs": {Namespaces: []string{"other"}}}
	stored := &v1.StackAnalysisTemplate{ObjectMeta: metav1.ObjectMeta{Name: "t"}, Spec: *template}
	return &model.Container{
		Surroundings: model.Surroundings{Options: &options},
		StackSet:     &v1.StackSet{ObjectMeta: metav1.ObjectMeta{Namespace: "shop"}},
		Others:       model.Objects{stored},
	}
}

// Freeze freezes the template of a Container.
func Freeze(c *model.Container, lifetime analysis.Lifetime) ([]v1.FrozenAnalysis, error) {
	return builtin.Providers().Freeze(c, []v1.AnalysisRef{{Template: "t"}}, Values(), lifetime)
}

// Experiment returns an experiment named e that owns nothing.
func Experiment() *model.Experiment {
	meta := metav1.ObjectMeta{Namespace: "shop", Name: "e", UID: "uid"}
	return &model.Experiment{StackExperiment: &v1.StackExperiment{ObjectMeta: meta}}
}

// Metric returns a valid metric as its provider sees it when its first measurement is due, at Start.
func Metric(t T, text string) *analysis.Metric {
	t.Helper()
	c := Container(Template(t, text))
	frozen, err := Freeze(c, analysis.Lifetime{})
	if err != nil {
		t.Fatalf("{%s} is refused: %v", text, err)
	}
	return &analysis.Metric{
		Container:    c,
		Spec:         &frozen[0].Metrics[0],
		Placeholders: placeholder.Scope{Values: Values(), Args: frozen[0].Args},
		Experiment:   Experiment(),
		Status:       v1.MetricStatus{Phase: v1.VerdictRunning},
		Due:          Start,
	}
}

// Observe returns what a metric's provider makes of a reading with some results.
func Observe(m *analysis.Metric, results ...[]any) analysis.Observation {
	m.Container.Readings = []model.Reading{{ID: m.NextID(), At: Start, Results: results}}
	return builtin.Providers().Of(m.Spec).Observe(m, model.NewClock(Start))
}

// WantRefused checks that a metric is refused in a run of ten minutes, with its place and some words.
func WantRefused(t T, metric, words string) {
	t.Helper()
	_, err := Freeze(Container(Template(t, metric)), Lasting(10*time.Minute))
	WantError(t, metric, err, `analysis with StackAnalysisTemplate "t": spec.metrics[0] (m): `)
	WantError(t, metric, err, words)
}

// WantError checks that there is an error with some words.
func WantError(t T, what string, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("%s: want an error with %q, got %v", what, words, err)
	}
}

// Awkward draws text that is rich in what some language gives a meaning. It is the value of {{v}} and {{args.a}}.
func Awkward(t *rapid.T) (string, placeholder.Scope) {
	special := rapid.SampledFrom([]string{
		`"`, `'`, "`", `\`, "{{", "}}", "{{namespace}}", "#", "\n", "\r", "/", "..", "?", "&", "%2e",
		"$", "$(A)", " ", "|", ".*", "+", "é", ";",
	})
	parts := rapid.SliceOfN(rapid.OneOf(special, rapid.StringN(0, 3, -1)), 0, 6).Draw(t, "parts")
	value := strings.Join(parts, "")
	return value, placeholder.Scope{Values: placeholder.Values{"v": value}, Args: map[string]string{"a": "{{v}}"}}
}
