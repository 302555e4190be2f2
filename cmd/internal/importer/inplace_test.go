package importer

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestGoldenInPlace(t *testing.T) {
	for name := range strings.FieldsSeq("deployment httproute cloneset kruise kruise-batches flagger bluegreen") {
		got, err := convert(sample(t, name), Options{InPlace: true})
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		golden := "testdata/" + name + ".in-place.golden"
		if *update {
			must(0, os.WriteFile(golden, []byte(got), 0o600))
		}
		if diff := cmp.Diff(string(must(os.ReadFile(golden))), got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if strings.Contains(got, "hunter2") || strings.Contains(got, "stackTemplate") {
			t.Errorf("%s: something of the pod template is printed", name)
		}
	}
}

func TestChoicesInPlace(t *testing.T) {
	const (
		service    = "kind: Service\nmetadata: {name: maps"
		serverSide = ", managedFields: [{manager: helm, operation: Apply, fieldsV1: {f:spec: {f:selector: {}}}}]"
		scaled     = "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: worker}\n" +
			"spec: {maxReplicas: 3, scaleTargetRef: {kind: CloneSet, name: worker}}\n---\napiVersion: apps.kruise.io"
	)
	for _, test := range []struct {
		sample string
		edits  []string
		target string
		want   string
	}{
		{"leaderworkerset", nil, "", "import it without --in-place"},
		{"canary", nil, "rollout/pay", "kind: only a Deployment or a CloneSet is released in place"},
		{"bluegreen", []string{"name: cart, scaleDown", "name: other, scaleDown"}, "", "names no Deployment"},
		{"cloneset", []string{"InPlaceIfPossible", "InPlaceOnly"}, "", "use ReCreate or InPlaceIfPossible"},
		{"cloneset", []string{"matchLabels: {app: worker}", "matchExpressions: []"}, "", "has no matchLabels"},
		{"cloneset", []string{"replicas: 2", "replicas: 0"}, "", "Scale CloneSet/worker up"},
		{"cloneset", []string{"name: worker}", "name: " + strings.Repeat("w", 53) + "}"}, "", "pass a --name of"},
		{
			"cloneset", []string{"name: worker}", "name: worker, labels: {stackset-controller.zalando.org/released-by: w}}"},
			"", "metadata:\n  name: w\n",
		},
		{
			"cloneset", []string{"apiVersion: apps.kruise.io", scaled}, "",
			"HorizontalPodAutoscaler/worker spec.behavior.scaleUp.selectPolicy: a release sets it",
		},
		{"kruise", []string{service, service + serverSide}, "", "  service:\n    name: maps\n"},
		{"kruise", []string{service, service + serverSide}, "", "Service/maps spec.selector: the controller sets it"},
		{"kruise", []string{"  replicas: 4", "  paused: false"}, "", "starts nothing by itself. Your manifest has it"},
	} {
		options := Options{InPlace: true}
		if test.target != "" {
			options.Target = must(ParseTarget(test.target))
		}
		got, err := convert(sample(t, test.sample, test.edits...), options)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%s with %q: want %q in\n%s", test.sample, test.edits, test.want, got)
		}
	}
}
