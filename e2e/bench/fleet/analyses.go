package fleet

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// StartAnalyses creates a StackExperiment without arms for each name, and a template for each endpoint.
// Each asks its endpoint for /NAME at the interval, expects a small errorRate in the reply, and outlasts any errors.
func (f Fleet) StartAnalyses(ctx context.Context, endpointOf map[string]string, interval time.Duration) error {
	if err := f.createNamespace(ctx); err != nil {
		return err
	}
	for _, endpoint := range slices.Compact(slices.Sorted(maps.Values(endpointOf))) {
		_, err := f.Zalando.ZalandoV1().StackAnalysisTemplates(f.Namespace).Create(ctx, analysisTemplate(endpoint, interval),
			metav1.CreateOptions{})
		if err != nil {
			return err
		}
	}
	return f.Each(ctx, func(ctx context.Context, name string) error {
		_, err := f.Zalando.ZalandoV1().StackExperiments(f.Namespace).Create(ctx, &zv1.StackExperiment{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: zv1.ExperimentSpec{
				Analysis: []zv1.AnalysisRef{{Template: endpointOf[name], Args: map[string]string{"name": name}}},
				Duration: &metav1.Duration{Duration: keepSeconds * time.Second},
			},
		}, metav1.CreateOptions{})
		return err
	})
}

func analysisTemplate(endpoint string, interval time.Duration) *zv1.StackAnalysisTemplate {
	return &zv1.StackAnalysisTemplate{
		ObjectMeta: metav1.ObjectMeta{Name: endpoint},
		Spec: zv1.AnalysisSpec{
			Args: []zv1.Argument{{Name: "name"}},
			Metrics: []zv1.AnalysisMetric{{
				Name:                  "errors",
				Web:                   &zv1.WebRequest{Endpoint: endpoint, Path: "/{{args.name}}", JSONPath: "{.errorRate}"},
				Interval:              &metav1.Duration{Duration: interval},
				SuccessCondition:      "result < 0.01",
				ConsecutiveErrorLimit: new(int32(math.MaxInt32)),
			}},
		},
	}
}

// CheckAnalyses fails if a StackExperiment has ended.
func (f Fleet) CheckAnalyses(ctx context.Context) error {
	list, err := f.Zalando.ZalandoV1().StackExperiments(f.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for i := range list.Items {
		if e := &list.Items[i]; e.Status.Phase.Final() {
			return fmt.Errorf("StackExperiment %s has ended as %s: %s", e.Name, e.Status.Phase, e.Status.Message)
		}
	}
	return nil
}
