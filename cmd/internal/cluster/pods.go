package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/stackshift-io/stackshift/cmd/internal/app"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// WithPods returns a client whose Get and Follow also read the pods of groups.
func (c *Client) WithPods() *Client {
	with := *c
	with.readsPods = true
	return &with
}

func (c *Client) pods() dynamic.ResourceInterface {
	return c.api.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(c.namespace)
}

// membersOf returns the label selector for the pods of a StackSet's groups.
func membersOf(set string) string { return partsOf(set) + "," + v1.LabelGroupIndex }

// listPods reports a failure in its result, as an application's status is still useful without its pods.
func (c *Client) listPods(ctx context.Context, set string) app.Pods {
	found := app.Pods{Listed: true}
	err := forEach(ctx, c.pods(), membersOf(set), func(object *unstructured.Unstructured) {
		found.Items = append(found.Items, c.decodePod(object))
	})
	switch {
	case apierrors.IsForbidden(err):
		return app.Pods{Problem: "you may not list pods"}
	case err != nil:
		return app.Pods{Problem: "cannot list pods: " + err.Error()}
	}
	return found
}
