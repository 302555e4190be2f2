package analysis

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/cel"
	celast "cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/cost"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// costLimit allows a few passes over the most values that a result may have, and no pass within a pass.
const costLimit = 250_000

// condition is a compiled CEL expression. The zero value is one that is not set.
type condition struct {
	program cel.Program
	// single means that it reads result, which needs there to be one value only.
	single bool
}

// worstCase takes every list and text of unknown size to be as large as a result may be.
type worstCase struct{}

func (worstCase) EstimateSize(cost.AstNode) *cost.SizeEstimate {
	return &cost.SizeEstimate{Max: model.MaxValues}
}

func (worstCase) EstimateCallCost(string, string, *cost.AstNode, []cost.AstNode) *cost.CallEstimate {
	return nil
}

func compile(text string, value *cel.Type, args map[string]string) (condition, error) {
	if text == "" {
		return condition{}, nil
	}
	env, err := cel.NewEnv(cel.CrossTypeNumericComparisons(true), cel.Variable("result", value),
		cel.Variable("results", cel.ListType(value)), cel.Variable("args", cel.MapType(cel.StringType, cel.StringType)))
	if err != nil {
		return condition{}, err
	}
	ast, issues := env.Compile(text)
	if issues.Err() != nil {
		return condition{}, fmt.Errorf("does not compile: %s. Write CEL such as result < double(args.limit)", issues.Errors()[0].Message)
	}
	if output := ast.OutputType(); !output.IsExactType(cel.BoolType) && !output.IsExactType(cel.DynType) {
		return condition{}, fmt.Errorf("gives a %s: compare it with something, as in result < 0.01", output)
	}
	if estimate, err := env.EstimateCost(ast, worstCase{}); err != nil || estimate.Max > costLimit {
		return condition{}, fmt.Errorf("may cost more than the limit of %d: nest no loops, and aggregate in the query", costLimit)
	}
	if name, found := unknownArgument(ast, args); found {
		return condition{}, fmt.Errorf("reads args.%s, which is no argument of the template: add it to spec.args, or correct it", name)
	}
	var compiled condition
	reads := false
	for _, reference := range ast.NativeRep().ReferenceMap() {
		compiled.single = compiled.single || reference.Name == "result"
		reads = reads || compiled.single || reference.Name == "results"
	}
	if !reads {
		return condition{}, errors.New("looks at neither result nor results, so no measurement can change it: use one of them")
	}
	compiled.program, err = env.Program(ast, cel.CostLimit(costLimit))
	return compiled, err
}

func unknownArgument(checked *cel.Ast, args map[string]string) (string, bool) {
	for _, node := range celast.MatchDescendants(celast.NavigateAST(checked.NativeRep()), celast.KindMatcher(celast.SelectKind)) {
		selection := node.AsSelect()
		if _, declared := args[selection.FieldName()]; !declared && selection.Operand().AsIdent() == "args" {
			return selection.FieldName(), true
		}
	}
	return "", false
}

// holds does not pass on CEL's own errors, as they may quote the reply.
func (c condition) holds(values []any, args map[string]string) (bool, error) {
	if c.single && len(values) > 1 {
		return false, fmt.Errorf("reads result, but there are %d values: narrow them to one, or use results", len(values))
	}
	out, _, err := c.program.Eval(map[string]any{"result": values[0], "results": values, "args": args})
	if err == nil {
		if holds, isBool := out.Value().(bool); isBool {
			return holds, nil
		}
	}
	return false, errors.New("cannot be evaluated: check the types and keys of the result and of the arguments")
}

// conditions is those of one metric.
type conditions struct{ success, failure condition }

func (m *metric) conditions(value *cel.Type) (conditions, error) {
	var both conditions
	var err error
	if m.spec.SuccessCondition == "" && m.spec.FailureCondition == "" {
		return both, errors.New("successCondition and failureCondition are both missing, so the metric cannot fail: set one")
	}
	if both.success, err = compile(m.spec.SuccessCondition, value, m.scope.args); err != nil {
		return both, fmt.Errorf("successCondition %w", err)
	}
	if both.failure, err = compile(m.spec.FailureCondition, value, m.scope.args); err != nil {
		return both, fmt.Errorf("failureCondition %w", err)
	}
	return both, nil
}

// decide lets one condition alone decide both ways.
func (both conditions) decide(values []any, args map[string]string) (v1.Verdict, error) {
	otherwise := v1.VerdictFailed
	if both.failure.program != nil {
		switch failed, err := both.failure.holds(values, args); {
		case err != nil:
			return "", fmt.Errorf("failureCondition %w", err)
		case failed:
			return v1.VerdictFailed, nil
		case both.success.program == nil:
			return v1.VerdictSuccessful, nil
		}
		otherwise = v1.VerdictInconclusive
	}
	switch succeeded, err := both.success.holds(values, args); {
	case err != nil:
		return "", fmt.Errorf("successCondition %w", err)
	case succeeded:
		return v1.VerdictSuccessful, nil
	}
	return otherwise, nil
}

// judgeValues looks at the conditions only if there is something to compare. NaN and infinity would pass half of all comparisons.
func (m *metric) judgeValues(values []any, value *cel.Type) v1.Measurement {
	measurement := v1.Measurement{Verdict: v1.VerdictNoData, Value: shown(values)}
	anyNumber := func(is func(float64) bool) bool {
		return slices.ContainsFunc(values, func(value any) bool { number, isNumber := value.(float64); return isNumber && is(number) })
	}
	if len(values) == 0 || anyNumber(math.IsNaN) {
		return measurement
	}
	both, err := m.conditions(value)
	var args map[string]string
	if err == nil {
		args, err = m.scope.arguments()
	}
	if anyNumber(func(number float64) bool { return math.IsInf(number, 0) }) {
		err = errors.New("the result is infinite: check the query for a division by zero")
	}
	if err == nil {
		measurement.Verdict, err = both.decide(values, args)
	}
	if err != nil {
		measurement.Verdict, measurement.Message = v1.VerdictError, err.Error()
	}
	return measurement
}

// shownValues is how many values of a result are stored.
const shownValues = 3

// shown leaves out a result with anything but numbers and booleans, as that may be a secret.
func shown(values []any) string {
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
