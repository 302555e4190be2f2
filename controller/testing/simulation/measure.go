package simulation

import (
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/stackshift-io/stackshift/core/analysis/promql"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Endpoint is the name of the stand-in for Prometheus. It answers from Simulation.Values.
const Endpoint = "main"

// RateLimit is how Endpoint throttles.
type RateLimit struct {
	// RetryAfter is the wait that it asks for. With zero it does not say.
	RetryAfter time.Duration
}

// pool stands in for the daemon's pool of measurements, for one owner. It dies with the process.
type pool struct {
	requests []model.MeasurementRequest
	readings []model.Reading
}

// want replaces the requests, and drops the readings that are no longer requested.
// After a failed pass it keeps all readings, because the write that recorded them may have been lost.
func (p *pool) want(requests []model.MeasurementRequest, failed bool) {
	p.requests = requests
	if failed {
		return
	}
	p.readings = slices.DeleteFunc(p.readings, func(reading model.Reading) bool {
		asksForIt := func(request model.MeasurementRequest) bool { return request.ID == reading.ID }
		return !slices.ContainsFunc(requests, asksForIt)
	})
}

// measure answers the requests that are due.
func (s *Simulation) measure(p *pool) {
	for _, request := range p.requests {
		if request.NotBefore.After(s.Now) ||
			slices.ContainsFunc(p.readings, func(reading model.Reading) bool { return reading.ID == request.ID }) {
			continue
		}
		p.readings = append(p.readings, s.answer(&request))
	}
}

// answer stands in for an endpoint that knows PromQL and nothing else.
func (s *Simulation) answer(request *model.MeasurementRequest) model.Reading {
	reading := model.Reading{ID: request.ID, At: s.Now}
	if limit := s.RateLimit; limit != nil {
		reading.Error, reading.Throttled = "HTTP 429", true
		if limit.RetryAfter > 0 {
			reading.RetryAt = s.Now.Add(limit.RetryAfter)
		}
		return reading
	}
	for _, call := range request.Calls {
		query, ok := call.(promql.Query)
		if !ok {
			return model.Reading{ID: request.ID, At: s.Now, Error: "the simulation has no web endpoint"}
		}
		var result []any
		for _, value := range s.Values[string(query)] {
			result = append(result, value)
		}
		reading.Results = append(reading.Results, result)
	}
	return reading
}

// wake notes a moment at which time alone gives the daemon work.
func (d *daemon) wake(at time.Time) { d.wakeAt = model.Sooner(d.wakeAt, at) }

// runJob starts a Job in one step, and ends it in the next unless JobsEnd is empty.
func (s *Simulation) runJob(live *batchv1.Job) {
	switch {
	case len(live.Status.Conditions) > 0:
	case live.Status.Active == 0:
		Edit(s.Cluster, live.Name, func(job *batchv1.Job) { job.Status.Active = 1 })
	case s.JobsEnd != "":
		Edit(s.Cluster, live.Name, func(job *batchv1.Job) {
			job.Status = batchv1.JobStatus{Conditions: []batchv1.JobCondition{{Type: s.JobsEnd, Status: corev1.ConditionTrue}}}
		})
	}
}

// withoutTimedCounts drops the measurements of each metric that has no fixed count, was cancelled or ended
// throttled. A fault may delay the end of such a metric, and so change how many measurements it took.
func withoutTimedCounts(obj model.Object) model.Object {
	e, is := obj.(*v1.StackExperiment)
	if !is {
		return obj
	}
	e = e.DeepCopy()
	var specs []v1.AnalysisMetric
	for _, analysis := range e.Status.Analyses {
		specs = append(specs, analysis.Metrics...)
	}
	for i, m := range e.Status.Metrics {
		throttled := slices.ContainsFunc(m.Measurements, func(measurement v1.Measurement) bool {
			return measurement.Verdict == v1.VerdictThrottled
		})
		if specs[i].Count == 0 || m.Phase == v1.VerdictCancelled || throttled {
			e.Status.Metrics[i] = v1.MetricStatus{Name: m.Name, Phase: m.Phase, Failed: m.Failed}
		}
	}
	return e
}

// jobHashes returns arguments for strings.NewReplacer that replace the hash in each Job's name with a fixed text.
// The hash comes from a UID, which differs between runs.
func (c *Cluster) jobHashes() (pairs []string) {
	for _, obj := range c.objects {
		if e, is := obj.(*v1.StackExperiment); is {
			for i := range e.Status.Metrics {
				pairs = append(pairs, model.Hash(model.MeasurementID{Experiment: e.UID, Metric: int32(i)}), "hash")
			}
		}
	}
	return pairs
}
