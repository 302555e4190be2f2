package cluster

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/cmd/internal/app"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Command writes a request as the command annotation of a Stack, and returns the application as that left it.
// The patch applies only to the Stack as it was read, so it cannot replace a command that came meanwhile.
func (c *Client) Command(ctx context.Context, name string, request app.Request) (a *app.App, order app.Order, err error) {
	err = retryOnConflict(func() (err error) {
		if a, err = c.Get(ctx, name); err != nil {
			return err
		}
		if order, err = a.Order(request); err != nil {
			return err
		}
		// A conflict may mean that the release went on, and the command must not go on with it.
		request.Attempt, request.Step, request.To = new(order.Attempt), new(order.Step), order.On.Name
		body, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {
			ResourceVersion: order.On.ResourceVersion, Annotations: map[string]string{v1.AnnotationCommand: order.String()},
		}})
		if err != nil {
			return err
		}
		patched, err := c.stacks(c.namespace).Patch(ctx, order.On.Name, types.MergePatchType, body, metav1.PatchOptions{})
		if err != nil {
			return fmt.Errorf("cannot put the command on Stack %s: %w", order.On.Name, err)
		}
		*order.On = *c.decodeStack(patched)
		return nil
	})
	return a, order, err
}
