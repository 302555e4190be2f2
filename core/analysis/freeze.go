package analysis

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	// minInterval bounds the writes that one metric causes.
	minInterval = 100 * time.Millisecond
	// MaxMetrics is how many metrics one run may have. With maxFrozenBytes it keeps a status within what etcd stores.
	MaxMetrics     = 30
	maxFrozenBytes = 256 << 10
	maxArgument    = 1024
)

// Shape says what, other than its metrics, ends a run.
type Shape struct {
	Duration *metav1.Duration
	// Background means that the steps of a release do.
	Background bool
}

func (s Shape) timed() bool { return s.Duration != nil || s.Background }

// awaits reports whether a run lasts until a metric has ended by itself.
func (s Shape) awaits(ref *v1.AnalysisRef, spec *v1.AnalysisMetric) bool {
	return ptr.Deref(ref.RequiredForCompletion, true) && (spec.Count > 0 || spec.ConsecutiveSuccessLimit > 0 && !s.timed())
}

// Ends reports whether a run comes to an end without being stopped.
func (s Shape) Ends(analyses []v1.FrozenAnalysis) bool {
	for i := range analyses {
		for j := range analyses[i].Metrics {
			if s.awaits(&analyses[i].AnalysisRef, &analyses[i].Metrics[j]) {
				return true
			}
		}
	}
	return s.timed()
}

// Freeze copies the templates of a run, with their arguments and counts filled in, and refuses all that could not work.
func Freeze(c *model.Container, refs []v1.AnalysisRef, values Values, shape Shape) ([]v1.FrozenAnalysis, error) {
	var analyses []v1.FrozenAnalysis
	metrics := 0
	for i := range refs {
		ref := &refs[i]
		frozen, err := freeze(c, ref, shape)
		if metrics += len(frozen.Metrics); metrics > MaxMetrics {
			return nil, fmt.Errorf("analysis has over %d metrics: use fewer, or spread them over several steps", MaxMetrics)
		}
		if err == nil {
			err = check(c, &frozen, values, shape)
		}
		if err != nil {
			return nil, fmt.Errorf("analysis with %s %q: %w", model.TemplateKind(ref), ref.Template, err)
		}
		analyses = append(analyses, frozen)
	}
	if size := len(change.Encode(analyses)); size > maxFrozenBytes {
		return nil, fmt.Errorf("analysis has templates of %d bytes, and the limit is %d: shorten them", size, maxFrozenBytes)
	}
	return analyses, nil
}

func templateOf(c *model.Container, ref *v1.AnalysisRef) (*v1.AnalysisSpec, error) {
	kind := model.TemplateKind(ref)
	switch template := c.Others.Get(kind, ref.Template).(type) {
	case *v1.StackAnalysisTemplate:
		return &template.Spec, nil
	case *v1.ClusterStackAnalysisTemplate:
		return &template.Spec, nil
	case *model.Unreadable:
		return nil, errors.New(template.Problem)
	}
	if off := c.Off(kind); off != "" {
		return nil, errors.New(off)
	}
	return nil, errors.New("there is no such template: create it, or correct template and clusterScope")
}

func freeze(c *model.Container, ref *v1.AnalysisRef, shape Shape) (v1.FrozenAnalysis, error) {
	frozen := v1.FrozenAnalysis{AnalysisRef: *ref}
	template, err := templateOf(c, ref)
	if err != nil {
		return frozen, err
	}
	if frozen.Args, err = bindArguments(template.Args, ref.Args); err != nil {
		return frozen, err
	}
	if len(template.Metrics) == 0 {
		return frozen, errors.New("spec.metrics is empty: add one")
	}
	frozen.Metrics = slices.Clone(template.Metrics)
	for i := range frozen.Metrics {
		if spec := &frozen.Metrics[i]; spec.Compare != nil {
			defaultComparison(spec, shape)
		} else if spec.Count == 0 && spec.Interval == nil {
			spec.Count = 1
		}
	}
	return frozen, nil
}

func bindArguments(declared []v1.Argument, given map[string]string) (map[string]string, error) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.ContainsFunc(declared, func(argument v1.Argument) bool { return argument.Name == name }) {
			return nil, fmt.Errorf("args has %q, which the template does not take: correct or remove it", name)
		}
		if len(given[name]) > maxArgument {
			return nil, fmt.Errorf("args.%s has over %d bytes: shorten it", name, maxArgument)
		}
	}
	if declared == nil {
		return nil, nil
	}
	bound := change.Overlay(given)
	for _, argument := range declared {
		if _, set := bound[argument.Name]; !set && argument.Value == nil {
			return nil, fmt.Errorf("args lacks %q, which has no default: add it", argument.Name)
		} else if !set {
			bound[argument.Name] = *argument.Value
		}
	}
	return bound, nil
}

func check(c *model.Container, frozen *v1.FrozenAnalysis, values Values, shape Shape) error {
	m := metric{Run: &Run{Builder: (&change.Scope{Container: c}).Builder(), Shape: shape}, scope: scope{values, frozen.Args}}
	if _, err := m.scope.arguments(); err != nil {
		return fmt.Errorf("args: %w", err)
	}
	for i := range frozen.Metrics {
		m.spec = &frozen.Metrics[i]
		if err := m.check(); err != nil {
			return fmt.Errorf("spec.metrics[%d] (%s): %w", i, m.spec.Name, err)
		}
	}
	return nil
}

func (m *metric) check() error {
	spec := m.spec
	switch interval := durationOr(spec.Interval, 0); {
	case providerOf(spec) == nil:
		return errors.New("it needs one provider: set exactly one of prometheus, web, job and compare")
	case spec.Interval != nil && interval < minInterval:
		return fmt.Errorf("interval is %s: give %s or more", interval, minInterval)
	case spec.Interval == nil && spec.Count > 1:
		return fmt.Errorf("count is %d, but interval is missing: add it", spec.Count)
	case spec.Count > 0 && spec.Count <= spec.FailureLimit:
		return fmt.Errorf("failureLimit is %d and count is %d, so the metric cannot fail: lower the limit, or raise the count", spec.FailureLimit, spec.Count)
	case spec.Count == 0 && m.Duration != nil && int64(max(m.Duration.Duration-durationOr(spec.InitialDelay, 0), 0)/interval) < int64(spec.FailureLimit):
		return fmt.Errorf("failureLimit is %d, but the duration has room for no more measurements, so the metric cannot fail: lower the limit or the interval", spec.FailureLimit)
	}
	return providerOf(spec).check(m)
}

func durationOr(duration *metav1.Duration, fallback time.Duration) time.Duration {
	return ptr.Deref(duration, metav1.Duration{Duration: fallback}).Duration
}
