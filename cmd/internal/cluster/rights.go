package cluster

import (
	"context"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// Rights is what the user may do to an application.
type Rights struct {
	// Steer is the right to put a command on a Stack, and SetWeights that to edit the StackSet.
	Steer, SetWeights bool
}

// RightsOn asks the API server. If that gives no answer, the right counts as held, and the write will tell.
func (c *Client) RightsOn(ctx context.Context, stackSet string) Rights {
	return Rights{Steer: c.mayPatch(ctx, "stacks", ""), SetWeights: c.mayPatch(ctx, "stacksets", stackSet)}
}

func (c *Client) mayPatch(ctx context.Context, resource, name string) bool {
	review := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{
		"resourceAttributes": map[string]any{
			"verb": "patch", "group": v1.SchemeGroupVersion.Group, "resource": resource,
			"namespace": c.namespace, "name": name,
		},
	}}}
	review.SetGroupVersionKind(authorizationv1.SchemeGroupVersion.WithKind("SelfSubjectAccessReview"))
	reviews := c.api.Resource(authorizationv1.SchemeGroupVersion.WithResource("selfsubjectaccessreviews"))
	answer, err := reviews.Create(ctx, review, metav1.CreateOptions{})
	if err != nil {
		return true
	}
	allowed, _, _ := unstructured.NestedBool(answer.Object, "status", "allowed")
	return allowed
}
