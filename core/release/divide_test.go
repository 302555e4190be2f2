package release

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/controller/testing/fixtures"
	"github.com/stackshift-io/stackshift/core/traffic"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestWeightOfReplicas(t *testing.T) {
	for name, c := range map[string]struct {
		step string
		base int32
		want traffic.Weight
	}{
		"a count":                      {`replicas: 2`, 8, 2500},
		"a count that is no round sum": {`replicas: 2`, 3, 6667},
		"a count of the whole base":    {`replicas: 4`, 4, 7500},
		"a count above the base":       {`replicas: 9`, 4, 7500},
		"a base of one":                {`replicas: 1`, 1, 5000},
		"a very large base":            {`replicas: 1`, 100_000, 1},
		"a percentage":                 {`replicas: 30%`, 4, 3000},
		"all":                          {`replicas: 100%`, 4, traffic.Total},
		"what the arms leave":          {`{replicas: 3, experiment: {arms: [{name: a, weight: 40}]}}`, 4, 6000},
	} {
		var step v1.Step
		if err := yaml.UnmarshalStrict([]byte(c.step), &step); err != nil {
			t.Fatal(err)
		}
		fixtures.Expect(t, name, weightOfReplicas(&step, c.base), c.want)
	}
}

func TestACountOfWorkersComesBackFromItsWeight(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := rapid.Int32Range(2, 5000).Draw(t, "base")
		count := rapid.Int32Range(1, base-1).Draw(t, "count")
		weight := weightOfReplicas(&v1.Step{Replicas: new(intstr.FromInt32(count))}, base)
		if got := traffic.Apportion(base, traffic.Weights{traffic.Total - weight, weight})[1]; got != count {
			t.Fatalf("the weight %v gives %d", weight, got)
		}
	})
}

func TestPlansForWorkers(t *testing.T) {
	for text, want := range map[string]string{
		`steps: []`: "",
		`steps: [{replicas: 1}, {wait: 1m}, {weight: 50}, {replicas: 100%}]`: "",
		`keepPrevious: 1m`:                   "spec.release.keepPrevious would leave",
		`steps: [{weight: 10, replicas: 1}]`: "spec.release.steps[0] has weight and replicas",
		`steps: [{weight: 5}, {weight: 0}]`:  "spec.release.steps[1].weight is 0",
		`steps: [{weight: 0.001}]`:           "spec.release.steps[0].weight is 0",
		`steps: [{approve: true}]`:           "spec.release.steps[0] gives the new version no pod",
		`steps: [{replicas: 150%}]`:          "spec.release.steps[0].replicas is 150%",
		`steps: [{replicas: many}]`:          `spec.release.steps[0].replicas is "many"`,
	} {
		plan := &v1.Release{Split: v1.SplitReplicas}
		if err := yaml.UnmarshalStrict([]byte(text), plan); err != nil {
			t.Fatal(err)
		}
		if err := Validate(plan); (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", text, err, want)
		}
	}
}
