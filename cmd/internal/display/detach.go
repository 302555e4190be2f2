package display

import (
	"fmt"
	"strings"

	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/core/change"
)

// Detach says what has become of a workload and its StackSet, or would, and lists what is left.
func Detach(d *steer.Detach) string {
	is, carry := "would be", "would go on carrying"
	if d.Detached {
		is, carry = "is", "still carry"
	}
	workload := change.Plain(strings.Replace(d.Workload, "/", " ", 1))
	text := fmt.Sprintf("%[1]s %[2]s given back, and StackSet %[3]s %[2]s removed.\n", workload, is, d.Name)
	if len(d.Left) > 0 {
		text += "These " + carry + " requests, and are yours to keep or delete:\n  " + strings.Join(d.Left, "\n  ") + "\n"
	}
	return text
}
