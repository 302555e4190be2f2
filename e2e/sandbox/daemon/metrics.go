package daemon

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

const passesMetric = "stackset_passes_total"

// Get fetches a path, such as /readyz, from the daemon's own server.
func (d *Daemon) Get(ctx context.Context, path string) (status int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+d.address.String()+path, http.NoBody)
	if err != nil {
		return 0, nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}

// Metrics is one scrape of /metrics.
type Metrics model.Vector

// Sum adds up the series of a metric that have the given labels, and says how
// many there were.
func (m Metrics) Sum(name string, labels model.LabelSet) (sum float64, series int) {
	for _, sample := range m {
		has := model.LabelSet(sample.Metric)
		if string(has[model.MetricNameLabel]) == name && has.Merge(labels).Equal(has) {
			sum += float64(sample.Value)
			series++
		}
	}
	return sum, series
}

// Metrics scrapes the daemon.
func (d *Daemon) Metrics(ctx context.Context) (Metrics, error) {
	status, body, err := d.Get(ctx, "/metrics")
	if err != nil {
		return nil, err
	}
	if status != http.StatusOK {
		return nil, fmt.Errorf("/metrics answers %d: %s", status, body)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("parse /metrics: %w", err)
	}
	var metrics Metrics
	for _, family := range families {
		samples, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, family)
		if err != nil {
			return nil, fmt.Errorf("parse /metrics: %w", err)
		}
		metrics = append(metrics, samples...)
	}
	return metrics, nil
}

// AwaitPasses returns once the daemon has counted n more passes over the whole world.
func (d *Daemon) AwaitPasses(ctx context.Context, n int) error {
	first := -1
	return d.process.Await(ctx, func(ctx context.Context) error {
		metrics, err := d.Metrics(ctx)
		if err != nil {
			return err
		}
		passes, _ := metrics.Sum(passesMetric, nil)
		if first < 0 {
			first = int(passes)
		}
		if seen := int(passes) - first; seen < n {
			return fmt.Errorf("%s rose by %d, want %d", passesMetric, seen, n)
		}
		return nil
	})
}
