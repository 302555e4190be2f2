package behaviour_test

import (
	"maps"
	"strings"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	sim "github.com/stackshift-io/stackshift/controller/testing/simulation"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func withMetrics(metrics string) sim.Option {
	return template("autoscaler:\n  maxReplicas: 5\n  metrics: " + strings.ReplaceAll(metrics, "\n", " "))
}

func TestAutoscaler(t *testing.T) {
	const shared = `minReplicas: 2, maxReplicas: 5, behavior: {scaleDown: {stabilizationWindowSeconds: 60}}`
	f := deploy(t, template(`autoscaler: {`+shared+`, metrics: [{type: CPU, averageUtilization: 50}]}`))
	wantEqual(t, "spec", f.hpa("v1").Spec, fromYAML[autoscalingv2.HorizontalPodAutoscalerSpec](t, `{`+shared+`,
		scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app-v1},
		metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]}`))

	edit(f, "app-v1", func(stack *v1.Stack) { stack.Spec.Autoscaler = nil })
	f.wantAll(model.KindHPA)
}

func TestMetricTypes(t *testing.T) {
	const average = `target: {type: AverageValue, averageValue: 30}`
	const utilization = `target: {type: Utilization, averageUtilization: 50}`
	object := func(metric, described string) string {
		return `{type: Object, object: {metric: {` + metric + `}, describedObject: {` + described + `}, ` + average + `}}`
	}
	external := func(name, labels string) string {
		return `{type: External, external: {metric: {name: ` + name + `, selector: {matchLabels: {` + labels + `}}}, ` +
			average + `}}`
	}
	for _, test := range []struct {
		metric, want string
		annotations  map[string]string
	}{
		{`type: CPU, averageUtilization: 50`, `{type: Resource, resource: {name: cpu, ` + utilization + `}}`, nil},
		{`type: Memory, averageUtilization: 50`, `{type: Resource, resource: {name: memory, ` + utilization + `}}`, nil},
		{
			`type: CPU, averageUtilization: 50, container: app`,
			`{type: ContainerResource, containerResource: {name: cpu, container: app, ` + utilization + `}}`,
			nil,
		},
		{
			`type: Memory, averageUtilization: 50, container: app`,
			`{type: ContainerResource, containerResource: {name: memory, container: app, ` + utilization + `}}`,
			nil,
		},
		{
			`type: AmazonSQS, average: 30, queue: {name: jobs, region: eu}`,
			external("sqs-queue-len-0", `type: sqs-queue-length, queue-name: jobs, region: eu`),
			nil,
		},
		{
			`type: PodJSON, average: 30, endpoint: {port: 9090, path: /metrics, key: $.load, name: load}`,
			`{type: Pods, pods: {metric: {name: load}, ` + average + `}}`,
			map[string]string{
				"metric-config.pods.load.json-path/json-key": "$.load",
				"metric-config.pods.load.json-path/path":     "/metrics",
				"metric-config.pods.load.json-path/port":     "9090",
			},
		},
		{
			`type: Ingress, average: 30`,
			object(
				`name: "requests-per-second,my-app-v1"`,
				`apiVersion: networking.k8s.io/v1, kind: Ingress, name: my-app-v1-traffic-segment`,
			), nil,
		},
		{
			`type: RouteGroup, average: 30`,
			object(
				`name: requests-per-second, selector: {matchLabels: {backend: my-app-v1}}`,
				`apiVersion: zalando.org/v1, kind: RouteGroup, name: my-app-v1-traffic-segment`,
			), nil,
		},
		{
			`type: RequestsPerSecond, average: 30, requestsPerSecond: {hostnames: [b.org, a.org]}`,
			external("my-app-v1-rps", `type: requests-per-second`),
			map[string]string{
				"metric-config.external.my-app-v1-rps.requests-per-second/hostnames": "b.org,a.org",
				"metric-config.external.my-app-v1-rps.requests-per-second/weight":    "100",
			},
		},
		{
			`type: ZMON, average: 30, zmon: {checkID: "12", key: load, duration: 5m, aggregators: [max, avg], tags: {zone: a}}`,
			external(
				"zmon-check-0",
				`type: zmon, check-id: "12", duration: 5m, aggregators: "max,avg", stack: 4efa0951fd000df298558a5ee117f5b09be00c78`,
			),
			map[string]string{
				"metric-config.external.zmon-check-0.zmon/key":      "load",
				"metric-config.external.zmon-check-0.zmon/tag-zone": "a",
			},
		},
		{
			`type: ScalingSchedule, average: 30, scalingSchedule: {name: sale}`,
			object(`name: sale`, `apiVersion: zalando.org/v1, kind: ScalingSchedule, name: sale`), nil,
		},
		{
			`type: ClusterScalingSchedule, average: 30, clusterScalingSchedule: {name: sale}`,
			object(`name: sale`, `apiVersion: zalando.org/v1, kind: ClusterScalingSchedule, name: sale`), nil,
		},
	} {
		t.Run(test.metric, func(t *testing.T) {
			f := deploy(t, withMetrics("[{"+test.metric+"}]"), func(set *v1.StackSet) { set.Name = "my-app" })
			hpa := get[*autoscalingv2.HorizontalPodAutoscaler](f, "my-app-v1")
			wantEqual(t, "metrics", hpa.Spec.Metrics, fromYAML[[]autoscalingv2.MetricSpec](t, "["+test.want+"]"))
			annotations := map[string]string{keyGeneration: "1"}
			maps.Copy(annotations, test.annotations)
			wantEqual(t, "annotations", contractAnnotations(hpa), annotations)
		})
	}
}

func TestMetricsAreSortedAndNamedByPosition(t *testing.T) {
	for name, test := range map[string]struct {
		metrics string
		want    []string
	}{
		"by type": {
			`[{type: ZMON, average: 1, zmon: {checkID: "1", key: k}}, {type: CPU, averageUtilization: 50}, ` +
				`{type: AmazonSQS, average: 1, queue: {name: q, region: r}}]`,
			[]string{"sqs-queue-len-0 q", "cpu", "zmon-check-2 1"},
		},
		"by average, and then by check as text": {
			`[{type: ZMON, average: 1k, zmon: {checkID: "1", key: k}}, ` +
				`{type: ZMON, average: 2, zmon: {checkID: "9", key: k}}, {type: ZMON, average: 2, zmon: {checkID: "10", key: k}}]`,
			[]string{"zmon-check-0 10", "zmon-check-1 9", "zmon-check-2 1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, metric := range deploy(t, withMetrics(test.metrics)).hpa("v1").Spec.Metrics {
				if metric.Resource != nil {
					got = append(got, string(metric.Resource.Name))
					continue
				}
				labels := metric.External.Metric.Selector.MatchLabels
				got = append(got, metric.External.Metric.Name+" "+labels["queue-name"]+labels["check-id"])
			}
			wantEqual(t, "metrics", got, test.want)
		})
	}
}

func TestTwoRateMetricsHaveDistinctNames(t *testing.T) {
	f := deploySplit(t, sim.Split{"v1": 70, "v2": 30}, withMetrics(`[
		{type: RequestsPerSecond, average: 1, requestsPerSecond: {hostnames: [a]}},
		{type: RequestsPerSecond, average: 1, requestsPerSecond: {hostnames: [b]}}]`))
	hpa := f.hpa("v1")
	wantEqual(t, "the first name", hpa.Spec.Metrics[0].External.Metric.Name, "app-v1-rps")
	for i, host := range []string{"a", "b"} {
		prefix := "metric-config.external." + hpa.Spec.Metrics[i].External.Metric.Name + ".requests-per-second/"
		wantEqual(t, prefix+"hostnames", hpa.Annotations[prefix+"hostnames"], host)
		wantEqual(t, prefix+"weight", hpa.Annotations[prefix+"weight"], "70")
	}
}

func TestOneInvalidMetricStopsTheAutoscaler(t *testing.T) {
	for metric, field := range map[string]string{
		`type: Memory, average: 1`: "averageUtilization",
		`type: Ingress`:            "average",
		`type: AmazonSQS, average: 1, queue: {name: q, region: ""}`:       "region",
		`type: PodJSON, average: 1, endpoint: {port: 1, path: /, key: k}`: "endpoint",
		`type: RequestsPerSecond, average: 1, requestsPerSecond: {}`:      "hostnames",
		`type: ZMON, average: 1`:                   "zmon",
		`type: ScalingSchedule, average: 1`:        "scalingSchedule",
		`type: ClusterScalingSchedule, average: 1`: "clusterScalingSchedule",
	} {
		t.Run(field, func(t *testing.T) {
			f := deploy(t, withMetrics(`[{type: CPU, averageUtilization: 50}, {`+metric+`}]`))
			f.wantStalled(f.set(), v1.ReasonInvalidSpec, "metrics[1]", field)
			f.wantAll(model.KindStack)

			f.makeStackByHand()
			f.wantAll(model.KindHPA)
			f.wantAll(model.KindService, "app-v1")
			f.wantWarning("app-v1", "FailedManageHPA", "metrics[1]", field)
		})
	}
}
