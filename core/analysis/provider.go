package analysis

import (
	"errors"
	"fmt"
	"time"

	"cel.dev/cel-go/cel"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// provider is the provider seam: what is this metric's value now?
type provider interface {
	// check says what keeps a metric from ever being measured and judged. The error starts with a field.
	check(m *metric) error
	// ask plans what the next measurement takes: a probe, or writes.
	ask(m *metric) *model.Probe
	// answer returns that measurement, judged, if it has been made.
	answer(m *metric) (v1.Measurement, bool)
}

// providerOf returns nil unless the metric names exactly one.
func providerOf(spec *v1.AnalysisMetric) provider {
	var named []provider
	if spec.Prometheus != nil {
		named = append(named, probed{prometheus{}})
	}
	if spec.Web != nil {
		named = append(named, probed{web{}})
	}
	if spec.Compare != nil {
		named = append(named, probed{comparison{}})
	}
	if spec.Job != nil {
		named = append(named, job{})
	}
	if len(named) != 1 {
		return nil
	}
	return named[0]
}

// prober is a provider that asks one of the operator's endpoints.
type prober interface {
	checkJudging(m *metric) error
	probe(m *metric) (model.Probe, error)
	judge(m *metric, reading *model.Reading) v1.Measurement
}

type probed struct{ prober }

const defaultTimeout = 10 * time.Second

func (p probed) check(m *metric) error {
	if _, err := p.allowedProbe(m); err != nil {
		return err
	}
	return p.checkJudging(m)
}

// allowedProbe gives one answer for an endpoint that is missing and for one of other namespaces.
func (p probed) allowedProbe(m *metric) (model.Probe, error) {
	probe, err := p.probe(m)
	if c := m.Container; err == nil && !c.Options.Endpoints.Allows(probe.Endpoint, c.StackSet.Namespace) {
		err = fmt.Errorf("endpoint %q is not one that this namespace may use: correct it, or have it added to the controller's --analysis-endpoints", probe.Endpoint)
	}
	return probe, err
}

func (p probed) ask(m *metric) *model.Probe {
	probe, err := p.allowedProbe(m)
	if err != nil {
		m.Clock.Passed(m.due())
		return nil
	}
	probe.ID, probe.NotBefore = m.id(), m.due()
	return &probe
}

func (p probed) answer(m *metric) (v1.Measurement, bool) {
	for i := range m.Container.Readings {
		if reading := &m.Container.Readings[i]; reading.ID == m.id() {
			measurement := erred(reading.Error)
			if reading.Error == "" {
				measurement = p.judge(m, reading)
			}
			measurement.At = metav1.NewMicroTime(reading.At.Truncate(time.Microsecond))
			return measurement, true
		}
	}
	if !m.Clock.PassedUnwatched(m.due()) {
		return v1.Measurement{}, false
	}
	// The operator may have withdrawn the endpoint since the run was accepted.
	_, err := p.allowedProbe(m)
	if err == nil {
		return v1.Measurement{}, false
	}
	measurement := erred(err.Error())
	measurement.At = *m.Clock.Precise()
	return measurement, true
}

func erred(message string) v1.Measurement {
	return v1.Measurement{Verdict: v1.VerdictError, Message: change.Plain(message)}
}

func refuseConditions(spec *v1.AnalysisMetric, because string) error {
	if spec.SuccessCondition != "" || spec.FailureCondition != "" {
		return errors.New("successCondition and failureCondition have no result to look at, as " + because + ": remove them")
	}
	return nil
}

type prometheus struct{}

func (prometheus) checkJudging(m *metric) error {
	_, err := m.conditions(cel.DoubleType)
	return err
}

func (prometheus) probe(m *metric) (model.Probe, error) {
	query, err := m.query("prometheus.query", m.spec.Prometheus.Query)
	return model.Probe{Endpoint: m.spec.Prometheus.Endpoint, Timeout: defaultTimeout, Queries: []string{query}}, err
}

func (m *metric) query(field, text string) (string, error) {
	query, err := m.scope.promQL(text)
	if text == "" {
		err = errors.New("it is empty: give PromQL")
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", field, err)
	}
	return query, nil
}

func (prometheus) judge(m *metric, reading *model.Reading) v1.Measurement {
	var values []any
	for _, series := range reading.Series {
		for _, value := range series {
			values = append(values, value)
		}
	}
	return m.judgeValues(values, cel.DoubleType)
}
