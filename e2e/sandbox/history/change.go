package history

import (
	"fmt"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
)

// Change is one revision of one object.
type Change struct {
	Revision  int64
	At        time.Time
	Resource  string
	Namespace string
	Name      string
	// Old is nil for a creation, New for a deletion.
	Old, New runtime.Object
}

// CausedBy tells whether a write that went through a proxy made this change.
func (c Change) CausedBy(write apiproxy.Request) bool {
	commit := write.Commit
	// A write that changes nothing returns a version from before it was sent.
	if commit == nil || c.Revision <= commit.Before || c.Revision > commit.After {
		return false
	}
	if c.Resource != write.Resource || c.Namespace != write.Namespace || c.Name != write.Name {
		return false
	}
	// The reply to a deletion seldom has a version.
	return write.Verb == "delete" || commit.ResourceVersion == strconv.FormatInt(c.Revision, 10)
}

func (c Change) String() string {
	verb := "changed"
	if c.Old == nil {
		verb = "created"
	} else if c.New == nil {
		verb = "deleted"
	}
	return fmt.Sprintf("revision %d at %s: %s %s/%s/%s", c.Revision, c.At.Format("15:04:05.000"), verb, c.Resource,
		c.Namespace, c.Name)
}
