package analysis

import (
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Plan returns the requests that the next measurements take, and plans the writes of the providers' own objects.
// It must be given the recorded status, so that nothing is made which a crash could leave unaccounted for.
func (r *Run) Plan(b *change.Builder) []model.MeasurementRequest {
	running := r.Status.Phase == v1.VerdictRunning && r.Status.StartedAt != nil
	if !running && len(r.Experiment.Owned) == 0 {
		return nil
	}
	metrics := r.metrics()
	r.removeObjects(b, metrics)
	if !running {
		return nil
	}

	var requests []model.MeasurementRequest
	for i := range metrics {
		m, provider := &metrics[i].Metric, metrics[i].provider
		if m.Status.Phase.Final() {
			continue
		}
		m.Due = r.due(m)
		if owner, ok := provider.(ObjectOwner); ok {
			owner.CreateObjects(b, m)
		}
		request, err := allowedRequest(provider, m)
		if err != nil {
			// No reading will bring a pass, so ask for one at the time when Advance is to record the error.
			r.Clock.Passed(m.Due)
		} else if request != nil {
			request.ID = m.NextID()
			request.NotBefore = m.Due
			requests = append(requests, *request)
		}
	}
	return requests
}

func (r *Run) removeObjects(b *change.Builder, metrics []runMetric) {
	for _, provider := range r.Providers {
		owner, ok := provider.(ObjectOwner)
		if !ok {
			continue
		}
		var own []*Metric
		for i := range metrics {
			if provider.Selected(metrics[i].Spec) {
				own = append(own, &metrics[i].Metric)
			}
		}
		owner.RemoveObjects(b, r.Experiment, own)
	}
}
