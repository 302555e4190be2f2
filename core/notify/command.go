package notify

import (
	"strings"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Command returns a call of the plugin for a StackSet. Kubernetes' names need no quotes in a shell.
func Command(set *v1.StackSet, verb string, flags ...string) string {
	return strings.Join(append([]string{"kubectl stackset", verb, set.Name, "-n", set.Namespace}, flags...), " ")
}
