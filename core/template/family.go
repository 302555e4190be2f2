package template

import (
	"regexp"
	"strings"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// hashSuffix is what onChange: NewStack adds to a name. A Stack that is gone has left nothing else to tell it by.
var hashSuffix = regexp.MustCompile(`^-h[0-9a-f]{7}$`)

// HasPlainName reports whether a Stack has a plain name, with or without the hash of a template.
func HasPlainName(stack, plain string) bool {
	rest, found := strings.CutPrefix(stack, plain)
	return found && (rest == "" || hashSuffix.MatchString(rest))
}

// MayDescribe reports whether a StackSet's template may describe a Stack, as far as the Stack's name can tell.
func MayDescribe(set *v1.StackSet, stack string) bool {
	if set.Spec.StackTemplate.OnChange == v1.OnChangeNewStack && HasPlainName(stack, PlainStackName(set)) {
		return true
	}
	return model.IsNamedFor(stack, set.Name, Version(set))
}
