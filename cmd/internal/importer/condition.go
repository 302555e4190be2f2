package importer

import (
	"regexp"
	"strings"
)

var (
	connective = regexp.MustCompile(`\s*(&&|\|\|)\s*|\s+(and|or)\s+`)
	comparison = regexp.MustCompile(`^(result(?:\[0\]|(?:\.[A-Za-z_]\w*)*))\s*(<=|>=|==|!=|<|>)\s*(.+)$`)
	number     = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)
	literal    = regexp.MustCompile(`^(true|false|"[-\w .]*"|'[-\w .]*')$`)
	identifier = regexp.MustCompile(`^[A-Za-z]\w*$`)
)

// translateCondition turns Argo's expr into CEL, if it is comparisons of the
// result with constants or arguments, joined by and and or. Both languages bind those alike.
func translateCondition(expr string, web bool) (cel string, certain bool) {
	if expr = strings.TrimSpace(expr); expr == "" {
		return "", true
	}
	joints := connective.FindAllString(expr, -1)
	for i, term := range connective.Split(expr, -1) {
		translated, certain := translateComparison(term, web)
		if !certain {
			return "", false
		}
		if cel += translated; i < len(joints) {
			cel += map[string]string{"&&": " && ", "and": " && ", "||": " || ", "or": " || "}[strings.TrimSpace(joints[i])]
		}
	}
	return cel, true
}

func translateComparison(term string, web bool) (cel string, certain bool) {
	parts := comparison.FindStringSubmatch(term)
	if parts == nil {
		return "", false
	}
	left, operator, right := parts[1], parts[2], parts[3]
	switch {
	case !web && left == "result[0]":
		left = "results[0]" // Argo's result is the whole vector.
	case left == "result[0]" || !web && left != "result":
		return "", false
	}
	switch argument := placeholder.FindStringSubmatch(right); {
	case number.MatchString(right):
		if !strings.Contains(right, ".") {
			right += ".0"
		}
	// Argo pastes an argument into the text. What is ordered against a reply must be a number.
	case argument != nil && argument[0] == right && (!web || operator[0] == '<' || operator[0] == '>'):
		if right = `double(args["` + argument[1] + `"])`; identifier.MatchString(argument[1]) {
			right = "double(args." + argument[1] + ")"
		}
	case !web || !literal.MatchString(right) || operator != "==" && operator != "!=":
		return "", false
	}
	return left + " " + operator + " " + right, true
}
