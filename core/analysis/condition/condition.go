// Package condition judges a result by a metric's successCondition and failureCondition, which are CEL.
package condition

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/cel"

	"github.com/stackshift-io/stackshift/core/analysis"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// ValueType is what a provider promises about the values of its results.
type ValueType int

const (
	// Numbers are float64.
	Numbers ValueType = iota
	// JSONValues are anything that encoding/json decodes.
	JSONValues
)

func (t ValueType) celType() *cel.Type {
	if t == Numbers {
		return cel.DoubleType
	}
	return cel.DynType
}

// Validate says why a metric's conditions could not judge its results, if so.
func Validate(m *analysis.Metric, valueType ValueType) error {
	_, err := compileBoth(m, valueType)
	return err
}

// Refuse is Validate for a metric that has no result for conditions to look at, for the reason given.
func Refuse(m *analysis.Metric, because string) error {
	if m.Spec.SuccessCondition == "" && m.Spec.FailureCondition == "" {
		return nil
	}
	return fmt.Errorf("successCondition and failureCondition have no result to look at, as %s: remove them", because)
}

// Judge returns the measurement for the values of a result. NaN and infinity never
// reach a condition, since they would pass or fail it by the direction of its comparison alone.
func Judge(m *analysis.Metric, valueType ValueType, values []any) v1.Measurement {
	shown := show(values)
	if len(values) == 0 || slices.ContainsFunc(values, isNaN) {
		return v1.Measurement{Verdict: v1.VerdictNoData, Value: shown}
	}
	verdict, err := evaluate(m, valueType, values)
	if err != nil {
		return v1.Measurement{Verdict: v1.VerdictError, Value: shown, Message: err.Error()}
	}
	return v1.Measurement{Verdict: verdict, Value: shown}
}

func evaluate(m *analysis.Metric, valueType ValueType, values []any) (v1.Verdict, error) {
	if slices.ContainsFunc(values, isInfinite) {
		return "", errors.New("the result is infinite: check the query for a division by zero")
	}
	both, err := compileBoth(m, valueType)
	if err != nil {
		return "", err
	}
	args, err := m.Placeholders.Arguments()
	if err != nil {
		return "", err
	}
	return both.decide(values, args)
}

func isNaN(value any) bool {
	number, ok := value.(float64)
	return ok && math.IsNaN(number)
}

func isInfinite(value any) bool {
	number, ok := value.(float64)
	return ok && math.IsInf(number, 0)
}

// conditions is those of one metric. At least one is set.
type conditions struct{ success, failure *expression }

func compileBoth(m *analysis.Metric, valueType ValueType) (conditions, error) {
	if m.Spec.SuccessCondition == "" && m.Spec.FailureCondition == "" {
		return conditions{}, errors.New(
			"successCondition and failureCondition are both missing, so the metric cannot fail: set one")
	}
	success, err := compile("successCondition", m.Spec.SuccessCondition, valueType, m.Placeholders.Args)
	if err != nil {
		return conditions{}, err
	}
	failure, err := compile("failureCondition", m.Spec.FailureCondition, valueType, m.Placeholders.Args)
	if err != nil {
		return conditions{}, err
	}
	return conditions{success: success, failure: failure}, nil
}

// decide looks at the failure condition first. One condition alone decides both ways.
// With two, a result that meets neither is inconclusive.
func (c conditions) decide(values []any, args map[string]string) (v1.Verdict, error) {
	if c.failure != nil {
		failed, err := c.failure.holds(values, args)
		if err != nil {
			return "", err
		}
		if failed {
			return v1.VerdictFailed, nil
		}
	}
	if c.success == nil {
		return v1.VerdictSuccessful, nil
	}
	succeeded, err := c.success.holds(values, args)
	switch {
	case err != nil:
		return "", err
	case succeeded:
		return v1.VerdictSuccessful, nil
	case c.failure != nil:
		return v1.VerdictInconclusive, nil
	}
	return v1.VerdictFailed, nil
}

// shownValues is how many values of a result are stored in the status.
const shownValues = 3

// show returns the first values of a result as text. It is empty if any
// of them is not a number or a boolean, since anything else may be a secret.
func show(values []any) string {
	var texts []string
	for _, value := range values[:min(len(values), shownValues)] {
		switch value := value.(type) {
		case float64:
			texts = append(texts, strconv.FormatFloat(value, 'g', 6, 64))
		case bool:
			texts = append(texts, strconv.FormatBool(value))
		default:
			return ""
		}
	}
	if len(values) > shownValues {
		texts = append(texts, fmt.Sprintf("and %d more", len(values)-shownValues))
	}
	return strings.Join(texts, ", ")
}
