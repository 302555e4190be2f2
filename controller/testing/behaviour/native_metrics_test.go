package behaviour_test

import (
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestNativeMetricsAreCopiedWithTheirStacksNames(t *testing.T) {
	metrics := func(name, service, version string) string {
		return `[{type: External, external: {target: {type: Value, value: 1500m},
				metric: {name: queue, selector: {matchLabels: {version: "` + version + `"}}}}},
			{type: Object, object: {target: {type: AverageValue, averageValue: 10}, metric: {name: hits},
				describedObject: {apiVersion: v1, kind: Service, name: "` + service + `"}}},
			{type: Pods, pods: {target: {type: AverageValue, averageValue: 1k}, metric: {name: packets,
				selector: {matchExpressions: [{key: of, operator: In, values: ["` + name + `-x"]}]}}}}]`
	}
	f := deployGroups(t, withMetrics(metrics("{{stack.name}}", "{{stack.service}}", "{{stack.version}}")))
	wantEqual(t, "metrics", f.hpa("v1").Spec.Metrics,
		fromYAML[[]autoscalingv2.MetricSpec](t, metrics("app-v1", "app-v1-serve", "v1")))
}

func TestABadNativeMetricMakesNoStack(t *testing.T) {
	const (
		value   = `target: {type: Value, value: 1}`
		average = `target: {type: AverageValue, averageValue: 1}`
		object  = `type: Object, object: {metric: {name: m}, `
		service = `describedObject: {kind: Service, name: s}, `
		queue   = `type: External, external: {metric: {name: m}, `
	)
	selecting := func(selector string) string {
		return `type: Pods, pods: {metric: {name: m, selector: {` + selector + `}}, ` + average + `}`
	}
	for _, test := range []struct{ metric, want string }{
		{`type: Pods, average: 1`, ` of type "Pods" lacks pods`},
		{`type: Pods, pods: {metric: {name: m}, ` + value + `}`, ".pods.target.averageValue is missing"},
		{`type: Pods, pods: {metric: {name: a/b}, ` + average + `}`, `.pods.metric.name is "a/b"`},
		{`type: Pods, pods: {metric: {name: "{{stack.name}}"}, ` + average + `}`, ".pods.metric.name takes no"},
		{selecting(`matchLabels: {a: "b c"}`), `.pods.metric.selector.matchLabels["a"] is`},
		{selecting(`matchLabels: {a: "{{stack}}"}`), `.pods.metric.selector.matchLabels["a"] has an unknown`},
		{selecting(`matchExpressions: [{key: a, operator: In}]`), ".pods.metric.selector.matchExpressions[0] is no"},
		{object + `describedObject: {name: s}, ` + value + `}`, ".object.describedObject.kind is missing"},
		{object + `describedObject: {kind: K, name: "{{x}}"}, ` + value + `}`, ".object.describedObject.name has an"},
		{object + `describedObject: {apiVersion: a/b/c}, ` + value + `}`, ".object.describedObject.apiVersion is"},
		{object + service + `target: {type: Value, averageValue: 1}}`, ".object.target lacks the value"},
		{object + service + `target: {type: Sum, value: 1}}`, `.object.target.type is "Sum"`},
		{queue + `target: {type: Value, value: 0}}`, ".external.target.value is not positive"},
		{queue + `target: {type: Value, value: 1, averageValue: 1}}`, ".external.target needs one of"},
		{queue + value + `}, average: 1`, ".average has no effect"},
	} {
		t.Run(test.want, func(t *testing.T) {
			f := deploy(t, withMetrics("[{"+test.metric+"}]"))
			f.wantStalled(f.set(), v1.ReasonInvalidSpec, "spec.stackTemplate.spec.autoscaler.metrics[0]"+test.want)
			f.wantAll(model.KindStack)
		})
	}
}
