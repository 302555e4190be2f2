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

// translateCondition translates a condition from expr, the language of Argo, to CEL. It returns false unless the
// meaning is certain to stay the same. That holds for comparisons of the result with a constant or an argument, joined
// by "and" and "or", which have the same precedence in both languages. web is true for the result of a web request.
func translateCondition(expr string, web bool) (cel string, certain bool) {
	expr = strings.TrimSpace(expr)
	if expr == "" {
		return "", true
	}
	connectives := connective.FindAllString(expr, -1)
	var out strings.Builder
	for i, term := range connective.Split(expr, -1) {
		translated, certain := translateComparison(term, web)
		if !certain {
			return "", false
		}
		out.WriteString(translated)
		if i < len(connectives) {
			out.WriteString(" " + celConnectives[strings.TrimSpace(connectives[i])] + " ")
		}
	}
	return out.String(), true
}

var celConnectives = map[string]string{"&&": "&&", "and": "&&", "||": "||", "or": "||"}

func translateComparison(term string, web bool) (cel string, certain bool) {
	parts := comparison.FindStringSubmatch(term)
	if parts == nil {
		return "", false
	}
	operator := parts[2]
	left, leftCertain := translateResult(parts[1], web)
	right, rightCertain := translateOperand(parts[3], operator, web)
	if !leftCertain || !rightCertain {
		return "", false
	}
	return left + " " + operator + " " + right, true
}

// translateResult translates the left side of a comparison, which is the result or a part of it.
func translateResult(result string, web bool) (cel string, certain bool) {
	if web {
		return result, result != "result[0]"
	}
	// In Argo, the result of a query is the whole vector. Here that is called results.
	if result == "result[0]" {
		return "results[0]", true
	}
	return result, result == "result"
}

// translateOperand translates the right side of a comparison, which is a constant or an argument.
func translateOperand(operand, operator string, web bool) (cel string, certain bool) {
	if number.MatchString(operand) {
		if !strings.Contains(operand, ".") {
			operand += ".0"
		}
		return operand, true
	}
	isEquality := operator == "==" || operator == "!="
	if web && isEquality {
		// The reply may hold any type, so the type of an argument is unknown here. That of a literal is known.
		return operand, literal.MatchString(operand)
	}
	// Argo pastes an argument into the condition as text. Here it must be a number, as it is compared with the result
	// of a query or by order.
	argument := placeholder.FindStringSubmatch(operand)
	if argument == nil || argument[0] != operand {
		return "", false
	}
	name := argument[1]
	if identifier.MatchString(name) {
		return "double(args." + name + ")", true
	}
	return `double(args["` + name + `"])`, true
}
