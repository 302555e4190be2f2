package forecast

import (
	"strings"
	"testing"
)

func TestSizesOfZeroAreValidButGetAWarning(t *testing.T) {
	const queue = "\n      autoscaler: {minReplicas: 0, maxReplicas: 5, " +
		"metrics: [{type: AmazonSQS, average: 10, queue: {name: jobs, region: eu-central-1}}]}"
	for size, want := range map[string]string{
		"replicas: 0":         "has replicas: 0, so its Stack starts no pod",
		"replicas: 1" + queue: "spec.autoscaler.minReplicas is 0",
		"replicas: 0" + queue: "HPAScaleToZero",
	} {
		report := plan(t, requestFor(strings.Replace(routed, "replicas: 4", size, 1)))
		if text := report.Text(false); !report.Valid || !strings.Contains(text, want) {
			t.Errorf("%s: want a valid plan with %q, got:\n%s", size, want, text)
		}
	}
}

func TestTheStackSetsOwnReplicasArePlanned(t *testing.T) {
	const autoscaler = "autoscaler: {maxReplicas: 5, metrics: [{type: CPU, averageUtilization: 50}]}"
	scaled := strings.Replace(routed, "\nspec:\n", "\nspec:\n  replicas: 0\n", 1)
	report := plan(t, requestFor(scaled))
	if text := report.Text(false); !report.Valid || !strings.Contains(text, "no version has a pod") {
		t.Errorf("want a valid plan with a note, got:\n%s", text)
	}
	report = plan(t, requestFor(strings.Replace(scaled, "replicas: 4", autoscaler, 1)))
	if text := report.Text(false); report.Valid || !strings.Contains(text, "exclude each other") {
		t.Errorf("want the autoscaler refused, got:\n%s", text)
	}
}
