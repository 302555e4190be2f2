package cluster

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/cmd/internal/steer"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Restart annotates the Stacks of a restart, and brings the application up to date with those writes.
// It stops at the first that fails, and then names those that it has reached.
func (c *Client) Restart(ctx context.Context, a *view.App, restart steer.Restart) error {
	for done, name := range restart.Stacks {
		stack := a.Stacks[a.Index(name)].Stack
		// The UID fails the patch if the name has gone to another Stack since the checks.
		body, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {
			UID: stack.UID, Annotations: map[string]string{v1.AnnotationRestartedAt: restart.At},
		}})
		if err != nil {
			return err
		}
		patched, err := c.stacks(c.namespace).Patch(ctx, name, types.MergePatchType, body, metav1.PatchOptions{})
		if err != nil {
			if done > 0 {
				c.warn(fmt.Sprintf("the restart of %q stands", restart.Stacks[:done]))
			}
			return fmt.Errorf("cannot restart Stack %s: %w", name, err)
		}
		*stack = *c.decodeStack(patched)
	}
	return nil
}
