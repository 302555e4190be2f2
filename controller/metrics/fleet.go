package metrics

import (
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/stackshift-io/stackshift/core"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Fleet makes the series of StackSets and Stacks when they are scraped, from the last pass over each.
// So series cost nothing between scrapes, and go away with their objects.
type Fleet struct {
	// These describe the series of a StackSet, and gauges those of a Stack.
	stacks, warning, phase, reason, step *prometheus.Desc
	gauges                               []stackGauge

	mutex sync.RWMutex
	sets  map[model.Owner]stackSet
}

// stackSet is what the last pass over a StackSet found.
type stackSet struct {
	name, application string
	stacks            []core.StackSummary
	warnings          []v1.Reason
	// phase is empty without a release.
	phase  v1.Phase
	reason v1.Reason
	step   int32
}

type stackGauge struct {
	desc  *prometheus.Desc
	value func(*core.StackSummary) float64
}

func newFleet() *Fleet {
	setLabels := []string{"namespace", "stackset", "application"}
	phaseLabels := []string{"namespace", "stackset", "application", "phase"}
	gauge := func(name, help string, value func(*core.StackSummary) float64) stackGauge {
		return stackGauge{prometheus.NewDesc(name, help, []string{"namespace", "stack", "application"}, nil), value}
	}
	return &Fleet{
		sets: map[model.Owner]stackSet{},
		stacks: prometheus.NewDesc("stackset_stackset_stacks",
			"Number of Stacks of the StackSet.", setLabels, nil),
		warning: prometheus.NewDesc("stackset_stackset_warning",
			"1 while the StackSet has a warning that bears on its requests: Unhealthy, CapacityShort or FailedOver.",
			slices.Concat(setLabels, []string{"reason"}), nil),
		reason: prometheus.NewDesc("stackset_release_reason",
			"1 for the reason that the StackSet's release is in its phase, if it has one.",
			slices.Concat(phaseLabels, []string{"reason"}), nil),
		phase: prometheus.NewDesc("stackset_release_phase",
			"1 for the phase that the StackSet's release is in.", phaseLabels, nil),
		step: prometheus.NewDesc("stackset_release_step",
			"Step that the StackSet's release is at, or 0.", setLabels, nil),
		gauges: []stackGauge{
			gauge("stackset_stack_desired_traffic_weight", "Percent of the traffic that the Stack is to get.",
				func(s *core.StackSummary) float64 { return float64(s.Desired.AsPercent()) }),
			gauge("stackset_stack_actual_traffic_weight", "Percent of the traffic that the routes send to the Stack.",
				func(s *core.StackSummary) float64 { return float64(s.Actual.AsPercent()) }),
			gauge("stackset_stack_ready", "1 if the Stack could gain traffic now.",
				func(s *core.StackSummary) float64 { return oneIf(s.Ready) }),
			gauge("stackset_stack_prescaling_active", "1 while the Stack is prescaled.",
				func(s *core.StackSummary) float64 { return oneIf(s.Prescaling) }),
			gauge("stackset_stack_prescaling_replicas", "Replicas that the Stack is prescaled to, or 0.",
				func(s *core.StackSummary) float64 { return float64(s.PrescaledReplicas) }),
		},
	}
}

func oneIf(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

// Record takes the result of a pass, and keeps the slices. The application labels stay as they were first seen.
func (f *Fleet) Record(set *v1.StackSet, stacks []core.StackSummary, warnings ...v1.Reason) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	owner := model.OwnerOf(set)
	known, seen := f.sets[owner]
	if !seen {
		known = stackSet{name: set.Name, application: set.Labels[v1.LabelApplication]}
	}
	keepApplications(stacks, known.stacks)
	progress := ptr.Deref(set.Status.Release, v1.ReleaseStatus{})
	known.stacks, known.warnings = stacks, warnings
	known.phase, known.reason = progress.Phase, progress.Reason
	known.step = progress.Step
	f.sets[owner] = known
}

// keepApplications gives each Stack the application label that it had before. Both lists are sorted by name.
func keepApplications(stacks, earlier []core.StackSummary) {
	for i := range stacks {
		for len(earlier) > 0 && earlier[0].Name < stacks[i].Name {
			earlier = earlier[1:]
		}
		if len(earlier) > 0 && earlier[0].Name == stacks[i].Name {
			stacks[i].Application = earlier[0].Application
		}
	}
}

// Forget drops the series of a StackSet and its Stacks.
func (f *Fleet) Forget(owner model.Owner) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	delete(f.sets, owner)
}

// Describe implements prometheus.Collector.
func (f *Fleet) Describe(descs chan<- *prometheus.Desc) {
	descs <- f.stacks
	descs <- f.warning
	descs <- f.phase
	descs <- f.reason
	descs <- f.step
	for _, gauge := range f.gauges {
		descs <- gauge.desc
	}
}

// Collect implements prometheus.Collector.
func (f *Fleet) Collect(series chan<- prometheus.Metric) {
	emit := func(desc *prometheus.Desc, value float64, labels ...string) {
		series <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	sets, stacks := f.byName()
	for name, set := range sets {
		emit(f.stacks, float64(len(set.stacks)), name.Namespace, name.Name, set.application)
		for _, reason := range []v1.Reason{v1.ReasonUnhealthy, v1.ReasonCapacityShort, v1.ReasonFailedOver} {
			warned := slices.Contains(set.warnings, reason)
			emit(f.warning, oneIf(warned), name.Namespace, name.Name, set.application, string(reason))
		}
		if set.reason != "" {
			emit(f.reason, 1, name.Namespace, name.Name, set.application, string(set.phase), string(set.reason))
		}
		if set.phase != "" {
			emit(f.phase, 1, name.Namespace, name.Name, set.application, string(set.phase))
			emit(f.step, float64(set.step), name.Namespace, name.Name, set.application)
		}
	}
	for name, stack := range stacks {
		labels := prometheus.MakeLabelPairs(f.gauges[0].desc, []string{name.Namespace, name.Name, stack.Application})
		for _, gauge := range f.gauges {
			series <- &sample{gauge.desc, labels, gauge.value(stack)}
		}
	}
}

// sample is a gauge that shares its labels with the Stack's others. A scrape holds all series in memory at once.
type sample struct {
	desc   *prometheus.Desc
	labels []*dto.LabelPair
	value  float64
}

func (s *sample) Desc() *prometheus.Desc { return s.desc }

func (s *sample) Write(out *dto.Metric) error {
	out.Label, out.Gauge = s.labels, &dto.Gauge{Value: &s.value}
	return nil
}

// byName returns one StackSet and one Stack for each name. A name that is used again
// may be in the fleet twice for a moment, and a repeated series would fail the scrape.
func (f *Fleet) byName() (map[types.NamespacedName]stackSet, map[types.NamespacedName]*core.StackSummary) {
	sets := map[types.NamespacedName]stackSet{}
	stacks := map[types.NamespacedName]*core.StackSummary{}
	f.mutex.RLock()
	defer f.mutex.RUnlock()
	for owner, set := range f.sets {
		sets[types.NamespacedName{Namespace: owner.Namespace, Name: set.name}] = set
		for i := range set.stacks {
			stacks[types.NamespacedName{Namespace: owner.Namespace, Name: set.stacks[i].Name}] = &set.stacks[i]
		}
	}
	return sets, stacks
}
