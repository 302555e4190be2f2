package measure

import (
	"bytes"
	"context"
	"encoding/json"
	"reflect"
	"regexp"
	"strings"

	"k8s.io/client-go/util/jsonpath"

	"github.com/stackshift-io/stackshift/core/world"
)

// An evaluation cannot be interrupted, so its cost is bounded before it begins. Each step goes down the tree, which has no
// more values than the reply has bytes. Only a union or a second .. can come to a value twice, and .. copies it at each level.
const (
	maxPathLength = 1024
	// maxCost bounds the reply's size times the alternatives of the unions.
	maxCost = 2 * maxReply
	// maxDepth is how deep a reply may be that .. searches.
	maxDepth = 32
	// heavyCost is the cost from which evaluations take turns, as a tree takes many times the memory of its text.
	heavyCost = 64 << 10
)

var heavyTurns = make(chan struct{}, 2)

const errBadPath = failure("jsonPath is not one expression in kubectl's syntax, without range: give one like {.data.value}")

// jsonPath is an expression, and what is known of its cost.
type jsonPath struct {
	text string
	// alternatives is the product of the sizes of the unions.
	alternatives int
	descents     int
	// forks counts the steps that may lead to several values.
	forks int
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

func parseJSONPath(text string) (*jsonPath, error) {
	if len(text) > maxPathLength {
		return nil, errBadPath
	}
	p := &jsonPath{text: quirk.ReplaceAllStringFunc(text, avoidQuirk), alternatives: 1}
	parsed, err := jsonpath.Parse("", p.text)
	if err != nil || len(parsed.Root.Nodes) != 1 {
		return nil, errBadPath
	}
	if err := p.inspect(parsed.Root.Nodes[0]); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *jsonPath) inspect(nodes ...jsonpath.Node) (err error) {
	for _, node := range nodes {
		switch node := node.(type) {
		case *jsonpath.FieldNode:
		case *jsonpath.ListNode:
			err = p.inspect(node.Nodes...)
		case *jsonpath.WildcardNode:
			p.forks++
		case *jsonpath.ArrayNode:
			// A slice has the fault of [*], and no other spelling.
			if isIndex := node.Params[1].Derived; !isIndex {
				if p.forks++; p.forks > 1 {
					return failure("jsonPath has a slice after a step that may match several values: use [*] or an index there")
				}
			}
		case *jsonpath.RecursiveNode:
			p.forks++
			if p.descents++; p.descents > 1 {
				return failure("jsonPath is too costly: use .. once at most")
			}
		case *jsonpath.UnionNode:
			p.forks++
			p.alternatives = min(p.alternatives*len(node.Nodes), maxCost+1)
			for _, alternative := range node.Nodes {
				if err := p.inspect(alternative); err != nil {
					return err
				}
			}
		case *jsonpath.FilterNode:
			p.forks++
			err = p.inspect(operand(node.Left), operand(node.Right))
		default:
			return errBadPath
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

// find returns what the path matches in a reply, other than nulls.
func (p *jsonPath) find(ctx context.Context, body []byte) ([]any, error) {
	cost := p.alternatives * len(body)
	if cost > maxCost {
		return nil, failure("jsonPath is too costly for a reply of this size: use fewer unions")
	}
	if cost >= heavyCost {
		select {
		case heavyTurns <- struct{}{}:
			defer func() { <-heavyTurns }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	var tree any
	if json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), &tree) != nil {
		return nil, failure("the reply is not JSON")
	}
	if tree == nil {
		return nil, nil
	}
	if p.descents > 0 && deeperThan(tree, maxDepth) {
		return nil, failf("jsonPath is too costly for a reply that is nested more than %d deep: do without ..", maxDepth)
	}
	finder := jsonpath.New("").AllowMissingKeys(true)
	if finder.Parse(p.text) != nil {
		return nil, errBadPath
	}
	results, err := finder.FindResults(tree)
	switch {
	case err == nil:
		return decoded(results[0])
	case p.isMissing(err):
		return nil, nil
	}
	return nil, failure("jsonPath does not fit the reply: it indexes, filters or compares a value of another type or length")
}

// isMissing reports whether the library has failed on the only value in question, because that is absent or null. It has no error values.
func (p *jsonPath) isMissing(err error) bool {
	return p.forks == 0 && strings.HasPrefix(err.Error(), "array index out of bounds") ||
		p.forks == 1 && strings.HasPrefix(err.Error(), "<nil> is not array")
}

func decoded(matches []reflect.Value) (values []any, _ error) {
	for _, match := range matches {
		switch value := match.Interface().(type) {
		case nil, byte: // To the library, a text is a list of bytes.
		default:
			if values = append(values, value); len(values) > world.MaxValues {
				return nil, errTooMany
			}
		}
	}
	return values, nil
}

func deeperThan(tree any, levels int) bool {
	switch tree := tree.(type) {
	case map[string]any:
		for _, child := range tree {
			if levels == 0 || deeperThan(child, levels-1) {
				return true
			}
		}
	case []any:
		for _, child := range tree {
			if levels == 0 || deeperThan(child, levels-1) {
				return true
			}
		}
	}
	return false
}
