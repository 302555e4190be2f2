package dashboard

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func measured(condition string, values ...string) view.MetricSummary {
	metric := view.MetricSummary{SuccessCondition: condition, Args: map[string]string{"most": "0.05"}}
	for i, value := range values {
		at := metav1.NewMicroTime(time.Unix(int64(i), 0))
		metric.Measurements = append(metric.Measurements, v1.Measurement{At: at, Value: value})
	}
	return metric
}

func TestPlot(t *testing.T) {
	type labels = []string
	tests := []struct {
		name                 string
		metric               view.MetricSummary
		lines, ticks, limits []string
	}{
		{"nothing yet", measured("result < 1"), nil, nil, nil},
		{"no numbers", measured("result < 1", "", "NaN"), nil, nil, nil},
		{"one zero", measured("", "0"), labels{"260,124 "}, labels{"0", "0.5", "1"}, nil},
		{
			"a limit from an argument", measured("result <= double(args.most)", "0.03", "+Inf", "0.015"),
			labels{"68,68 452,96 "}, labels{"0", "0.03", "0.06"}, labels{"0.05"},
		},
		{
			"several values", measured("result > -1e0", "1, 2", "2, 0, -2, and 7 more"),
			labels{"68,40 452,12 ", "68,12 452,68 ", "452,124 "}, labels{"-2", "0", "2"}, labels{"-1"},
		},
		{
			"close to the limit", measured("result >= 0.99", "0.998", "0.994"),
			labels{"68,12 452,68 "}, labels{"0.99", "0.994", "0.998"}, labels{"0.99"},
		},
		{"on the limit", measured("result >= 1", "1"), labels{"260,12 "}, labels{"0", "0.5", "1"}, labels{"1"}},
		{"booleans", measured("result", "true", "false"), labels{"68,12 452,124 "}, labels{"0", "0.5", "1"}, nil},
		{"a longer condition", measured("result < 5 || x", "1"), labels{"260,12 "}, labels{"0", "0.5", "1"}, nil},
	}
	labelsOf := func(levels []level) (all labels) {
		for _, l := range levels {
			all = append(all, l.Label)
		}
		return all
	}
	for _, test := range tests {
		p := newPlot(test.metric)
		got := []labels{p.Lines, labelsOf(p.Ticks), labelsOf(p.Limits)}
		if diff := cmp.Diff([]labels{test.lines, test.ticks, test.limits}, got); diff != "" {
			t.Errorf("%s: %s", test.name, diff)
		}
	}
}

func TestEveryMeasurementIsInsideItsPlot(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		values := make([]string, 1+random.IntN(4))
		for i := range values {
			values[i] = strconv.FormatFloat(math.Float64frombits(random.Uint64()), 'g', 6, 64)
		}
		points := newPlot(measured("", values...)).Points
		for _, p := range points {
			if inside := p.X >= plotLeft && p.X <= plotRight && p.Y >= plotTop && p.Y <= plotBottom; !inside {
				t.Fatalf("%v: a point is at %v, %v", values, p.X, p.Y)
			}
		}
		if len(points) != len(values) {
			t.Fatalf("%v: got %d points", values, len(points))
		}
	}
}
