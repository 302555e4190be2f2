package autoscaler_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/autoscaler"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/sizing"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// scene is a Stack with the autoscaler that was made for it, and what the next plan is given.
type scene struct {
	*fixtures.App
	live   *autoscalingv2.HorizontalPodAutoscaler
	size   sizing.Size
	weight traffic.Weight
	after  change.Task
}

// newScene takes the metrics in YAML. The scene has no autoscaler if they are invalid.
func newScene(t *testing.T, metrics string) *scene {
	t.Helper()
	s := &scene{App: fixtures.NewApp(fixtures.Version{Percent: 100, Pods: 2}), weight: traffic.Total}
	s.size = sizing.Size{Autoscaled: true, Min: 2, Max: 8}
	spec := &v1.Autoscaler{MaxReplicas: 8}
	if err := yaml.UnmarshalStrict([]byte("["+metrics+"]"), &spec.Metrics); err != nil {
		t.Fatal(err)
	}
	s.Stacks[0].Spec.Autoscaler = spec
	s.live = written(s.plan())
	if s.live != nil {
		s.live = s.live.DeepCopy()
		s.Extra = model.Objects{s.live}
	}
	return s
}

func (s *scene) plan() change.Set {
	scope, o := s.Observe()
	b := scope.Builder()
	autoscaler.Plan(b, &o.Stacks[0], s.size, autoscaler.Load{Weight: s.weight, Routes: o.Routes}, s.after)
	return b.Set
}

// written returns the autoscaler that a plan creates or updates, or nil.
func written(set change.Set) *autoscalingv2.HorizontalPodAutoscaler {
	if len(set.Writes) == 0 {
		return nil
	}
	hpa, _ := set.Writes[0].Want.(*autoscalingv2.HorizontalPodAutoscaler)
	return hpa
}

func TestPlan(t *testing.T) {
	const (
		metrics = `{type: CPU, averageUtilization: 60},
			{type: RequestsPerSecond, average: 10, requestsPerSecond: {hostnames: [shop.example.org]}}`
		weightKey = "metric-config.external.app-v1-rps.requests-per-second/weight"
		update    = "update HorizontalPodAutoscaler app-v1"
		restored  = update + ": 2 to 8 of app-v1, 2 metrics, weight 100"
		drifted   = "app-v1 Warning Drifted"
	)
	for name, c := range map[string]struct {
		edit func(*scene)
		want string
		// inherited is the plan if another controller has written the autoscaler. It is empty if that is the same.
		inherited string
	}{
		"at rest": {edit: func(*scene) {}},
		"the server's default behaviour": {edit: func(s *scene) {
			s.live.Spec.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{}
		}},
		"the server's default metrics": {edit: func(s *scene) { s.Stacks[0].Spec.Autoscaler.Metrics = nil }},
		"a floor": {func(s *scene) { s.size.Min = 5 },
			update + ": 5 to 8 of app-v1, 2 metrics, weight 100", ""},
		"a weight": {func(s *scene) { s.weight = 25 * traffic.Percent },
			update + ": 2 to 8 of app-v1, 2 metrics, weight 25", ""},
		"the maximum of a release": {func(s *scene) { s.size.Max, s.size.Imposed = 3, true },
			update + ": 2 to 3 of app-v1, 2 metrics, weight 100", ""},
		"an edited maximum": {func(s *scene) { s.live.Spec.MaxReplicas = 3 }, restored, drifted},
		"an edited target":  {func(s *scene) { s.live.Spec.ScaleTargetRef.Name = "other" }, restored, drifted},
		"an edited metric": {func(s *scene) { *s.live.Spec.Metrics[0].Resource.Target.AverageUtilization = 1 },
			restored, drifted},
		"a floor that has to wait": {edit: func(s *scene) { s.size.Min, s.after = 5, change.Blocked() }},
		"a removal never waits": {func(s *scene) { s.size, s.after = sizing.Size{}, change.Blocked() },
			"delete HorizontalPodAutoscaler app-v1", ""},
	} {
		for _, inherited := range []bool{false, true} {
			s := newScene(t, strings.ReplaceAll(metrics, "\t", " "))
			want := c.want
			if inherited {
				delete(s.live.Annotations, v1.AnnotationManagedKeys)
				want = cmp.Or(c.inherited, c.want)
			}
			c.edit(s)
			set := s.plan()
			got, hpa := fixtures.Summary(set), written(set)
			if hpa != nil {
				got += fmt.Sprintf(": %d to %d of %s, %d metrics, weight %s", *hpa.Spec.MinReplicas, hpa.Spec.MaxReplicas,
					hpa.Spec.ScaleTargetRef.Name, len(hpa.Spec.Metrics), hpa.Annotations[weightKey])
			}
			fixtures.Expect(t, fmt.Sprintf("%s, inherited: %v", name, inherited), got, want)
		}
	}
}

func TestCurrent(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*scene)
		want bool
	}{
		"wanted and there":   {func(*scene) {}, true},
		"wanted and missing": {func(s *scene) { s.Extra = nil }, false},
		"of an earlier spec": {func(s *scene) { s.Stacks[0].Generation++ }, false},
		"unwanted and there": {func(s *scene) { s.size.Autoscaled = false }, false},
		"unwanted and gone":  {func(s *scene) { s.size.Autoscaled, s.Extra = false, nil }, true},
	} {
		s := newScene(t, "")
		c.edit(s)
		fixtures.Expect(t, name, autoscaler.Current(&s.Container().Stacks[0], s.size), c.want)
	}
}

func TestAnIncompleteMetricNamesWhatItLacks(t *testing.T) {
	for _, c := range []struct{ kind, fields, lacks string }{
		{"CPU", "average: 1", "averageUtilization"},
		{"AmazonSQS", "average: 1", "queue.name or queue.region"},
		{"AmazonSQS", "average: 1, queue: {name: q}", "queue.name or queue.region"},
		{"AmazonSQS", "queue: {name: q, region: r}", "average"},
		{"PodJSON", "average: 1, endpoint: {name: e, port: 80, path: /}", "endpoint.port, .path, .key or .name"},
		{"RequestsPerSecond", "average: 1, requestsPerSecond: {}", "requestsPerSecond.hostnames"},
		{"ZMON", "average: 1", "zmon"},
		{"ScalingSchedule", "average: 1, clusterScalingSchedule: {name: s}", "scalingSchedule.name"},
		{"ClusterScalingSchedule", "average: 1, scalingSchedule: {name: s}", "clusterScalingSchedule.name"},
		{"Weather", "average: 1", "a known type"},
	} {
		set := newScene(t, "{type: Memory, averageUtilization: 50}, {type: "+c.kind+", "+c.fields+"}").plan()
		fixtures.Expect(t, c.kind, fixtures.Summary(set), "app-v1 Stalled InvalidSpec")
		for _, finding := range set.Findings {
			const form = "spec.autoscaler.metrics[1] of type %q lacks %s: set it, or remove the metric"
			fixtures.Expect(t, c.kind, finding.Message, fmt.Sprintf(form, c.kind, c.lacks))
		}
	}
}

func TestTheOrderOfMetricsInTheSpecDoesNotMatter(t *testing.T) {
	queue := func(name, average string) string {
		return "{type: AmazonSQS, average: " + average + ", queue: {region: r, name: " + name + "}}"
	}
	for name, pair := range map[string][2]string{
		"types":        {queue("a", "1"), "{type: CPU, averageUtilization: 50}"},
		"averages":     {queue("a", "900m"), queue("a", "1")},
		"utilisations": {"{type: CPU, averageUtilization: 9}", "{type: CPU, averageUtilization: 10}"},
		"subjects":     {queue("a", "1"), queue("b", "1")},
	} {
		first := newScene(t, pair[0]).live.Spec.Metrics[0]
		for _, metrics := range []string{pair[0] + "," + pair[1], pair[1] + "," + pair[0]} {
			got := newScene(t, metrics).live.Spec.Metrics[0]
			fixtures.Expect(t, name+": the first metric", string(change.Encode(got)), string(change.Encode(first)))
		}
	}
}
