package web

import (
	"regexp"
	"strings"

	"k8s.io/client-go/util/jsonpath"

	"github.com/stackshift-io/stackshift/core/model"
)

// An evaluation cannot be interrupted, so its cost is bounded before it begins. Each step goes down the tree,
// which has no more values than the reply has bytes. Only a union or a second .. can come to a value twice,
// and .. copies it at each level.
const (
	maxJSONPathBytes = 1024
	// maxCost bounds a reply's size times the alternatives of the unions.
	maxCost = 2 << 20
	// maxDepth is how deep a reply may be that .. searches.
	maxDepth = 32
)

const errSyntax = model.SafeError(
	"jsonPath is not one expression in kubectl's syntax, without range: give one like {.data.value}")

// jsonPath is an expression, and what is known of its cost.
type jsonPath struct {
	// text is the spelling to evaluate.
	text string
	// alternatives is the product of the sizes of the unions.
	alternatives int
	// descents counts the steps that search at every depth.
	descents int
	// forks counts the steps that may lead to several values.
	forks int
}

// withBraces returns an expression as the library takes it. A template may leave out the braces and the first dot.
func withBraces(path string) string {
	if path == "" || strings.HasPrefix(path, "{") {
		return path
	}
	if !strings.ContainsAny(path[:1], "$.[") {
		path = "." + path
	}
	return "{" + path + "}"
}

// quirk matches quoted text, which stays, and two forms that the library gets wrong. It will not compare a number of
// the reply with a whole one of a filter; and in [*], one empty array makes it drop the items of all that follow.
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

// parseJSONPath refuses what is too costly for any reply. Its errors start with the field, and quote nothing.
func parseJSONPath(text string) (*jsonPath, error) {
	if len(text) > maxJSONPathBytes {
		return nil, errSyntax
	}
	p := &jsonPath{text: quirk.ReplaceAllStringFunc(text, avoidQuirk), alternatives: 1}
	parsed, err := jsonpath.Parse("", p.text)
	if err != nil || len(parsed.Root.Nodes) != 1 {
		return nil, errSyntax
	}
	if err := p.addStep(parsed.Root.Nodes[0]); err != nil {
		return nil, err
	}
	if p.alternatives > maxCost {
		return nil, model.SafeError("jsonPath is too costly: use fewer unions")
	}
	return p, nil
}

// addStep counts the cost of one step of the expression, and of the steps within it.
func (p *jsonPath) addStep(step jsonpath.Node) error {
	switch step := step.(type) {
	case *jsonpath.FieldNode:
		return nil
	case *jsonpath.ListNode:
		return p.addSteps(step.Nodes...)
	case *jsonpath.WildcardNode:
		p.forks++
		return nil
	case *jsonpath.ArrayNode:
		return p.addSubscript(step)
	case *jsonpath.RecursiveNode:
		return p.addDescent()
	case *jsonpath.UnionNode:
		return p.addUnion(step)
	case *jsonpath.FilterNode:
		p.forks++
		return p.addSteps(operand(step.Left), operand(step.Right))
	}
	return errSyntax
}

func (p *jsonPath) addSteps(steps ...jsonpath.Node) error {
	for _, step := range steps {
		if err := p.addStep(step); err != nil {
			return err
		}
	}
	return nil
}

// addSubscript refuses a slice after a fork. There it has the library's fault with [*], and no other spelling.
func (p *jsonPath) addSubscript(step *jsonpath.ArrayNode) error {
	isIndex := step.Params[1].Derived
	if isIndex {
		return nil
	}
	p.forks++
	if p.forks > 1 {
		return model.SafeError(
			"jsonPath has a slice after a step that may match several values: use [*] or an index there")
	}
	return nil
}

func (p *jsonPath) addDescent() error {
	p.forks++
	p.descents++
	if p.descents > 1 {
		return model.SafeError("jsonPath is too costly: use .. once at most")
	}
	return nil
}

func (p *jsonPath) addUnion(step *jsonpath.UnionNode) error {
	p.forks++
	// The product stops just over the limit, so that it cannot overflow.
	p.alternatives = min(p.alternatives*len(step.Nodes), maxCost+1)
	for _, alternative := range step.Nodes {
		if err := p.addStep(alternative); err != nil {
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
