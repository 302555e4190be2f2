package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/stackshift-io/stackshift/core/view"
)

// WithPods returns a client whose Get and Follow also read the pods of groups, and those that may explain a shortfall.
func (c *Client) WithPods() *Client {
	with := *c
	with.readsPods = true
	return &with
}

func (c *Client) pods() dynamic.ResourceInterface {
	return c.api.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(c.namespace)
}

// membersOf returns the label selector for the pods of the units that an application shows one by one.
func membersOf(a *view.App) string { return partsOf(a.Set.Name) + "," + a.MemberLabel() }

// listPods reports a failure in its result, as an application's status is still useful without its pods.
func (c *Client) listPods(ctx context.Context, a *view.App) view.Pods {
	found := view.Pods{Listed: true}
	err := forEach(ctx, c.pods(), membersOf(a), func(object *unstructured.Unstructured) {
		found.Items = append(found.Items, c.decodePod(object))
	})
	switch {
	case apierrors.IsForbidden(err):
		return view.Pods{Problem: "you may not list pods"}
	case err != nil:
		return view.Pods{Problem: "cannot list pods: " + err.Error()}
	}
	return found
}
