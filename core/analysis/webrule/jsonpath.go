package webrule

import (
	"errors"
	"regexp"
	"strings"

	"k8s.io/client-go/util/jsonpath"
)

const (
	maxPathLength = 1024
	// MaxCost bounds a reply's size times the alternatives of the unions.
	MaxCost = 2 << 20
)

// ErrJSONPath is for a text that cannot be read.
var ErrJSONPath = errors.New("jsonPath is not one expression in kubectl's syntax, without range: give one like {.data.value}")

// JSONPath is an expression, and what is known of its cost.
type JSONPath struct {
	// Text is the spelling to evaluate.
	Text string
	// Alternatives is the product of the sizes of the unions.
	Alternatives int
	Descents     int
	// Forks counts the steps that may lead to several values.
	Forks int
}

// quirk matches quoted text, which stays, and two forms that the library gets wrong. It will not compare a number of the reply
// with a whole one of a filter; and in [*], one empty array makes it drop the items of all that follow.
var quirk = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\[\*\]|[=<>]\s*[-+]?\d+\s*\)`)

func avoidQuirk(match string) string {
	switch match[0] {
	case '"', '\'':
		return match
	case '[':
		return ".*"
	}
	return strings.TrimRight(match, ") \t") + ".0)"
}

// ParseJSONPath refuses what is too costly for any reply. Its errors start with the field, and quote nothing.
func ParseJSONPath(text string) (*JSONPath, error) {
	if len(text) > maxPathLength {
		return nil, ErrJSONPath
	}
	p := &JSONPath{Text: quirk.ReplaceAllStringFunc(text, avoidQuirk), Alternatives: 1}
	parsed, err := jsonpath.Parse("", p.Text)
	if err != nil || len(parsed.Root.Nodes) != 1 {
		return nil, ErrJSONPath
	}
	if err := p.inspect(parsed.Root.Nodes[0]); err != nil {
		return nil, err
	}
	if p.Alternatives > MaxCost {
		return nil, errors.New("jsonPath is too costly: use fewer unions")
	}
	return p, nil
}

func (p *JSONPath) inspect(nodes ...jsonpath.Node) (err error) {
	for _, node := range nodes {
		switch node := node.(type) {
		case *jsonpath.FieldNode:
		case *jsonpath.ListNode:
			err = p.inspect(node.Nodes...)
		case *jsonpath.WildcardNode:
			p.Forks++
		case *jsonpath.ArrayNode:
			// A slice has the fault of [*], and no other spelling.
			if isIndex := node.Params[1].Derived; !isIndex {
				if p.Forks++; p.Forks > 1 {
					return errors.New("jsonPath has a slice after a step that may match several values: use [*] or an index there")
				}
			}
		case *jsonpath.RecursiveNode:
			p.Forks++
			if p.Descents++; p.Descents > 1 {
				return errors.New("jsonPath is too costly: use .. once at most")
			}
		case *jsonpath.UnionNode:
			p.Forks++
			p.Alternatives = min(p.Alternatives*len(node.Nodes), MaxCost+1)
			for _, alternative := range node.Nodes {
				if err := p.inspect(alternative); err != nil {
					return err
				}
			}
		case *jsonpath.FilterNode:
			p.Forks++
			err = p.inspect(operand(node.Left), operand(node.Right))
		default:
			return ErrJSONPath
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// operand returns the steps of one side of a filter. A constant has none.
func operand(side *jsonpath.ListNode) jsonpath.Node {
	if len(side.Nodes) == 1 {
		switch side.Nodes[0].(type) {
		case *jsonpath.TextNode, *jsonpath.IntNode, *jsonpath.FloatNode, *jsonpath.BoolNode:
			return &jsonpath.ListNode{}
		}
	}
	return side
}
