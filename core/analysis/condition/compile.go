package condition

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"cel.dev/cel-go/cel"
	celast "cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/cost"

	"github.com/stackshift-io/stackshift/core/model"
)

// costLimit allows a few passes over the most values that a result may have, and no pass within a pass.
const costLimit = 250_000

// expression is one compiled condition.
type expression struct {
	// field is the condition's name in the metric, with which its errors start.
	field   string
	program cel.Program
	// meter is spent by the one evaluation that an expression is compiled for.
	meter *meter
	// needsOneValue means that the expression reads result, which exists only if there is one value.
	needsOneValue bool
}

// compile returns nil for a condition that is not set.
func compile(field, text string, valueType ValueType, args map[string]string) (*expression, error) {
	if text == "" {
		return nil, nil
	}
	e, err := compileText(text, valueType.celType(), args)
	if err != nil {
		return nil, fmt.Errorf("%s %w", field, err)
	}
	e.field = field
	return e, nil
}

func compileText(text string, valueType *cel.Type, args map[string]string) (*expression, error) {
	m := &meter{compiled: map[string]compiledPattern{}}
	env, err := cel.NewEnv(append(m.functions(),
		cel.CrossTypeNumericComparisons(true),
		cel.Variable("result", valueType),
		cel.Variable("results", cel.ListType(valueType)),
		cel.Variable("args", cel.MapType(cel.StringType, cel.StringType)),
	)...)
	if err != nil {
		return nil, err
	}
	ast, err := typeCheck(env, text)
	if err != nil {
		return nil, err
	}
	if err := check(env, ast, args); err != nil {
		return nil, err
	}
	instrument(ast.NativeRep())
	program, err := env.Program(ast, cel.CostLimit(costLimit), cel.CostTracking(m))
	if err != nil {
		return nil, err
	}
	return &expression{program: program, meter: m, needsOneValue: reads(ast, "result")}, nil
}

// typeCheck checks the limits of each phase of the compiler before that phase runs.
func typeCheck(env *cel.Env, text string) (*cel.Ast, error) {
	if utf8.RuneCountInString(text) > maxLength {
		return nil, fmt.Errorf("has over %d characters: shorten it", maxLength)
	}
	ast, issues := env.Parse(text)
	if issues.Err() == nil {
		if err := checkShape(ast.NativeRep()); err != nil {
			return nil, err
		}
		ast, issues = env.Check(ast)
	}
	if issues.Err() != nil {
		return nil, fmt.Errorf("does not compile: %s. Write CEL such as result < double(args.limit)",
			issues.Errors()[0].Message)
	}
	return ast, nil
}

// check refuses an expression that compiles but could not judge a result.
func check(env *cel.Env, ast *cel.Ast, args map[string]string) error {
	output := ast.OutputType()
	if !output.IsExactType(cel.BoolType) && !output.IsExactType(cel.DynType) {
		return fmt.Errorf("gives a %s: compare it with something, as in result < 0.01", output)
	}
	estimate, err := env.EstimateCost(ast, worstCase{})
	if err != nil || estimate.Max > costLimit {
		return fmt.Errorf("may cost more than the limit of %d: nest no loops, and aggregate in the query", costLimit)
	}
	if name, found := undeclaredArgument(ast, args); found {
		return fmt.Errorf("reads args.%s, which is no argument of the template: add it to spec.args, or correct it",
			name)
	}
	if !reads(ast, "result") && !reads(ast, "results") {
		return errors.New("looks at neither result nor results, so no measurement can change it: use one of them")
	}
	return nil
}

func reads(ast *cel.Ast, variable string) bool {
	for _, reference := range ast.NativeRep().ReferenceMap() {
		if reference.Name == variable {
			return true
		}
	}
	return false
}

func undeclaredArgument(ast *cel.Ast, args map[string]string) (string, bool) {
	root := celast.NavigateAST(ast.NativeRep())
	for _, node := range celast.MatchDescendants(root, celast.KindMatcher(celast.SelectKind)) {
		selection := node.AsSelect()
		_, declared := args[selection.FieldName()]
		if !declared && selection.Operand().AsIdent() == "args" {
			return selection.FieldName(), true
		}
	}
	return "", false
}

// worstCase takes every list and text of unknown size to be as large as a result may be.
type worstCase struct{}

func (worstCase) EstimateSize(cost.AstNode) *cost.SizeEstimate {
	return &cost.SizeEstimate{Max: model.MaxValues}
}

func (worstCase) EstimateCallCost(string, string, *cost.AstNode, []cost.AstNode) *cost.CallEstimate {
	return nil
}

// holds evaluates the expression on at least one value. It does not pass on CEL's own errors, which may quote a reply.
func (e *expression) holds(values []any, args map[string]string) (bool, error) {
	if e.needsOneValue && len(values) > 1 {
		return false, fmt.Errorf("%s reads result, but there are %d values: narrow them to one, or use results",
			e.field, len(values))
	}
	out, _, err := e.program.Eval(map[string]any{"result": values[0], "results": values, "args": args})
	if e.meter.exhausted() {
		return false, fmt.Errorf("%s has reached the limit of work on this result: narrow the result, or simplify it",
			e.field)
	}
	if err == nil {
		if holds, ok := out.Value().(bool); ok {
			return holds, nil
		}
	}
	return false, fmt.Errorf("%s cannot be evaluated: check the types and keys of the result and of the arguments",
		e.field)
}
