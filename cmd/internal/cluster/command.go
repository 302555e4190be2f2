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

// Command writes a request as the command annotation of a Stack, and returns the application after that write.
// The patch applies only to the Stack as it was read, so it cannot replace a command that came meanwhile.
func (c *Client) Command(
	ctx context.Context, name string, request steer.Request,
) (*view.App, steer.Command, error) {
	var a *view.App
	var command steer.Command
	err := retryOnConflict(func() (err error) {
		a, err = c.Get(ctx, name)
		if err != nil {
			return err
		}
		command, err = steer.NewCommand(a, request)
		if err != nil {
			return err
		}
		// A conflict may mean that the release has moved on. Pin the request to the attempt, step and Stack that were
		// read first, so that a retry cannot apply the command to a step that the user never saw.
		request.Attempt = new(command.Attempt)
		request.Step = new(command.Step)
		request.To = command.On.Name
		body, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {
			ResourceVersion: command.On.ResourceVersion,
			Annotations:     map[string]string{v1.AnnotationCommand: command.String()},
		}})
		if err != nil {
			return err
		}
		patched, err := c.stacks(c.namespace).Patch(ctx, command.On.Name, types.MergePatchType, body, metav1.PatchOptions{})
		if err != nil {
			return fmt.Errorf("cannot put the command on Stack %s: %w", command.On.Name, err)
		}
		*command.On = *c.decodeStack(patched)
		return nil
	})
	return a, command, err
}
