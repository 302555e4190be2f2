package condition

import (
	"regexp"
	"slices"

	"cel.dev/cel-go/cel"
	celast "cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/stackshift-io/stackshift/core/pattern"
)

// maxWork bounds one evaluation. A unit is about the time that it takes to compare one value.
const maxWork = 1_000_000

// What the work on texts and patterns costs, in those units.
const (
	bytesPerUnit       = 64
	matchStepsPerUnit  = 16
	workPerInstruction = 4
	workPerClass       = 500
	workPerFoldedRange = 20_000
)

// The functions that a meter adds. No user can write their names.
const (
	weighText    = "@weighText"
	weighMembers = "@weighMembers"
	weighAll     = "@weighAll"
	meteredMatch = "@matches"
)

// meter charges for the operands of each operation before that runs. CEL's own cost limit charges afterwards, and by
// the outermost list alone. So it would let one comparison of lists within lists, or one match, run for hours.
type meter struct {
	work     int
	compiled map[string]compiledPattern
}

type compiledPattern struct {
	*regexp.Regexp
	instructions int
}

func (m *meter) exhausted() bool { return m.work > maxWork }

// functions declares what instrument calls.
func (m *meter) functions() []cel.EnvOption {
	weigh := func(name string, charge func(ref.Val)) cel.EnvOption {
		binding := cel.UnaryBinding(func(value ref.Val) ref.Val {
			charge(value)
			if m.exhausted() {
				return types.NewErr("too costly")
			}
			return value
		})
		return cel.Function(name, cel.Overload(name, []*cel.Type{cel.DynType}, cel.DynType, binding))
	}
	texts := []*cel.Type{cel.StringType, cel.StringType}
	return []cel.EnvOption{
		weigh(weighText, m.chargeText), weigh(weighMembers, m.chargeMembers), weigh(weighAll, m.chargeAll),
		cel.Function(meteredMatch, cel.Overload(meteredMatch, texts, cel.BoolType, cel.BinaryBinding(m.match))),
	}
}

// CallCost keeps the meter's own calls out of CEL's cost.
func (*meter) CallCost(function, _ string, _ []ref.Val, _ ref.Val) *uint64 {
	if function == weighText || function == weighMembers || function == weighAll {
		return new(uint64)
	}
	return nil
}

// instrument passes the operands of a checked expression through the meter.
func instrument(checked *celast.AST) {
	factory := celast.NewExprFactory()
	lastID := celast.MaxID(checked)
	celast.PostOrderVisit(checked.Expr(), celast.NewExprVisitor(func(e celast.Expr) {
		if e.Kind() != celast.CallKind {
			return
		}
		call := e.AsCall()
		function, operands := call.FunctionName(), slices.Clone(call.Args())
		if call.IsMemberFunction() {
			operands = slices.Insert(operands, 0, call.Target())
		}
		if function == overloads.Matches {
			e.SetKindCase(factory.NewCall(e.ID(), meteredMatch, operands...))
			checked.SetReference(e.ID(), celast.NewFunctionReference(meteredMatch))
			return
		}
		for i, operand := range operands {
			if weigh := weigherOf(function, i); weigh != "" && operand.Kind() != celast.LiteralKind {
				lastID++
				operands[i] = factory.NewCall(lastID, weigh, operand)
			}
		}
		if call.IsMemberFunction() {
			e.SetKindCase(factory.NewMemberCall(e.ID(), function, operands[0], operands[1:]...))
		} else {
			e.SetKindCase(factory.NewCall(e.ID(), function, operands...))
		}
	}))
}

// weigherOf returns the function that charges for an operand, or "" if the operation does not look into it.
func weigherOf(function string, operand int) string {
	switch function {
	case operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, operators.Conditional,
		operators.NotStrictlyFalse:
		return ""
	case operators.Equals, operators.NotEquals:
		return weighAll
	case operators.In:
		return weighMembers
	case operators.Index:
		if operand == 0 {
			return ""
		}
	}
	return weighText
}

func (m *meter) chargeText(value ref.Val) {
	switch value := value.(type) {
	case types.String:
		m.work += len(value) / bytesPerUnit
	case types.Bytes:
		m.work += len(value) / bytesPerUnit
	}
}

// chargeMembers is for the operator in, which goes through a list but only looks a key up in a map.
func (m *meter) chargeMembers(value ref.Val) {
	if _, isMap := value.(traits.Mapper); !isMap {
		m.chargeAll(value)
	}
}

func (m *meter) chargeAll(value ref.Val) {
	m.work++
	m.chargeText(value)
	container, isContainer := value.(traits.Iterable)
	if !isContainer {
		return
	}
	entries, isMap := value.(traits.Mapper)
	for items := container.Iterator(); !m.exhausted() && items.HasNext() == types.True; {
		item := items.Next()
		m.chargeAll(item)
		if isMap {
			m.chargeAll(entries.Get(item))
		}
	}
}

// match stands in for CEL's function matches.
func (m *meter) match(text, expression ref.Val) ref.Val {
	subject, _ := text.(types.String)
	source, _ := expression.(types.String)
	m.chargeText(source)
	compiled := m.compile(string(source))
	m.work += compiled.instructions * len(subject) / matchStepsPerUnit
	if compiled.Regexp == nil || m.exhausted() {
		return types.NewErr("the pattern is wrong or too costly")
	}
	return types.Bool(compiled.MatchString(string(subject)))
}

// compile returns no Regexp for a pattern that is wrong, or that costs more than is left.
func (m *meter) compile(source string) compiledPattern {
	compiled, known := m.compiled[source]
	if known || m.exhausted() {
		return compiled
	}
	cost, err := pattern.Check(source)
	m.work += len(source) + pattern.Classes(source)*workPerClass +
		cost.Instructions*workPerInstruction + cost.FoldedRanges*workPerFoldedRange
	if err == nil && !m.exhausted() {
		compiled.instructions = cost.Instructions
		compiled.Regexp, _ = regexp.Compile(source)
	}
	m.compiled[source] = compiled
	return compiled
}
