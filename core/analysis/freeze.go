package analysis

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/stackshift-io/stackshift/core/analysis/placeholder"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	// MaxMetrics is how many metrics one run may have. With maxFrozenBytes it keeps a status within what etcd stores.
	MaxMetrics       = 30
	maxFrozenBytes   = 256 << 10
	maxArgumentBytes = 1024
)

// Freeze copies the templates of a run, with their arguments and defaults filled in, so that a later
// edit of a template cannot change a run that is under way. It refuses all that could not work.
func (all Providers) Freeze(
	c *model.Container, refs []v1.AnalysisRef, values placeholder.Values, lifetime Lifetime,
) ([]v1.FrozenAnalysis, error) {
	var analyses []v1.FrozenAnalysis
	metrics := 0
	for i := range refs {
		ref := &refs[i]
		frozen, err := all.copyTemplate(c, ref, lifetime)
		if err != nil {
			return nil, inTemplate(ref, err)
		}
		metrics += len(frozen.Metrics)
		if metrics > MaxMetrics {
			return nil, fmt.Errorf("analysis has over %d metrics: use fewer, or spread them over several steps",
				MaxMetrics)
		}
		if err := all.validateAnalysis(c, &frozen, values, lifetime); err != nil {
			return nil, inTemplate(ref, err)
		}
		analyses = append(analyses, frozen)
	}
	size := len(change.Encode(analyses))
	if size > maxFrozenBytes {
		return nil, fmt.Errorf("analysis has templates of %d bytes, and the limit is %d: shorten them",
			size, maxFrozenBytes)
	}
	return analyses, nil
}

func inTemplate(ref *v1.AnalysisRef, err error) error {
	return fmt.Errorf("analysis with %s %q: %w", model.TemplateKind(ref), ref.Template, err)
}

func (all Providers) copyTemplate(
	c *model.Container, ref *v1.AnalysisRef, lifetime Lifetime,
) (v1.FrozenAnalysis, error) {
	template, err := findTemplate(c, ref)
	if err != nil {
		return v1.FrozenAnalysis{}, err
	}
	args, err := bindArguments(template.Args, ref.Args)
	if err != nil {
		return v1.FrozenAnalysis{}, err
	}
	if len(template.Metrics) == 0 {
		return v1.FrozenAnalysis{}, errors.New("spec.metrics is empty: add one")
	}

	frozen := v1.FrozenAnalysis{AnalysisRef: *ref, Metrics: slices.Clone(template.Metrics)}
	frozen.Args = args
	for i := range frozen.Metrics {
		// A metric without a provider is left for validation to refuse.
		provider := all.Of(&frozen.Metrics[i])
		if provider != nil {
			frozen.Metrics[i] = provider.WithDefaults(frozen.Metrics[i], lifetime)
		}
	}
	return frozen, nil
}

func findTemplate(c *model.Container, ref *v1.AnalysisRef) (*v1.AnalysisSpec, error) {
	kind := model.TemplateKind(ref)
	switch template := c.Others.Get(kind, ref.Template).(type) {
	case *v1.StackAnalysisTemplate:
		return &template.Spec, nil
	case *v1.ClusterStackAnalysisTemplate:
		return &template.Spec, nil
	case *model.Unreadable:
		return nil, errors.New(template.Problem)
	}
	if c.Off(kind) != "" {
		return nil, errors.New(c.Off(kind))
	}
	return nil, errors.New("there is no such template: create it, or correct template and clusterScope")
}

// bindArguments returns a value for each argument that a template declares: the given one, or else its default.
func bindArguments(declared []v1.Argument, given map[string]string) (map[string]string, error) {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.ContainsFunc(declared, func(argument v1.Argument) bool { return argument.Name == name }) {
			return nil, fmt.Errorf("args has %q, which the template does not take: correct or remove it", name)
		}
		if len(given[name]) > maxArgumentBytes {
			return nil, fmt.Errorf("args.%s has over %d bytes: shorten it", name, maxArgumentBytes)
		}
	}
	if declared == nil {
		return nil, nil
	}
	bound := make(map[string]string, len(declared))
	maps.Copy(bound, given)
	for _, argument := range declared {
		if _, isBound := bound[argument.Name]; isBound {
			continue
		}
		if argument.Value == nil {
			return nil, fmt.Errorf("args lacks %q, which has no default: add it", argument.Name)
		}
		bound[argument.Name] = *argument.Value
	}
	return bound, nil
}
