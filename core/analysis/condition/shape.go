package condition

import (
	"fmt"

	celast "cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/overloads"
)

// The type checker cannot be interrupted. Its time grows with the cube of a type's depth, and a loop can double a
// type with each map that it makes, as in map(x, {x: x}). So these limits are checked on the parsed expression.
const (
	// maxLength is that of the schema, which the copy in a status does not have.
	maxLength = 1024
	// maxNesting bounds how deep lists and maps may lie within each other.
	maxNesting = 24
	// maxLoopMaps bounds the maps in loops whose keys may be of any type.
	maxLoopMaps = 4
)

// shape is an upper bound on the types of an expression.
//
// Each level of a type comes from a list, a map or a call of type() of its own. Through variables
// and empty lists, any of those may end up within any other. Only one that is all constants holds no other.
type shape struct {
	// open counts the lists, maps and calls of type() that are not all constants.
	open int
	// constantDepth is the depth of the deepest that is.
	constantDepth int
	loopMaps      int
}

// checkShape refuses an expression whose types would take long to check.
func checkShape(parsed *celast.AST) error {
	var s shape
	s.add(celast.NavigateAST(parsed), false)
	switch {
	case s.loopMaps > maxLoopMaps:
		return fmt.Errorf("makes %d maps with computed keys in its loops, and the limit is %d: aggregate in the query",
			s.loopMaps, maxLoopMaps)
	case s.open+s.constantDepth > maxNesting:
		return fmt.Errorf("may nest lists and maps %d deep, and the limit is %d: make fewer, or aggregate in the query",
			s.open+s.constantDepth, maxNesting)
	}
	return nil
}

// add counts an expression in. It returns its depth, and whether it is all constants.
func (s *shape) add(e celast.NavigableExpr, inLoop bool) (depth int, constant bool) {
	children := e.Children()
	constant = len(children) > 0
	for _, child := range children {
		// A loop's accumulator starts as an empty list, which is the same level as the lists that are added to it.
		if e.Kind() == celast.ComprehensionKind && child.ID() == e.AsComprehension().AccuInit().ID() {
			continue
		}
		childDepth, childConstant := s.add(child, inLoop || e.Kind() == celast.ComprehensionKind)
		depth, constant = max(depth, childDepth), constant && childConstant
	}
	switch {
	case !addsLevel(e):
		return 0, e.Kind() == celast.LiteralKind
	case inLoop && hasComputedKeys(e):
		s.loopMaps++
	}
	if constant {
		s.constantDepth = max(s.constantDepth, depth+1)
	} else {
		s.open++
	}
	return depth + 1, constant
}

func addsLevel(e celast.Expr) bool {
	return e.Kind() == celast.ListKind || e.Kind() == celast.MapKind ||
		e.Kind() == celast.CallKind && e.AsCall().FunctionName() == overloads.TypeConvertType
}

// hasComputedKeys is true for an empty map too, which takes its types from its use.
func hasComputedKeys(e celast.Expr) bool {
	if e.Kind() != celast.MapKind {
		return false
	}
	for _, entry := range e.AsMap().Entries() {
		if entry.AsMapEntry().Key().Kind() != celast.LiteralKind {
			return true
		}
	}
	return e.AsMap().Size() == 0
}
