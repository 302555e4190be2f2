package cluster

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// WithExperiments returns a client whose Get and Follow also read the StackExperiments of a release.
func (c *Client) WithExperiments() *Client {
	with := *c
	with.readsExperiments = true
	return &with
}

func (c *Client) experiments() dynamic.ResourceInterface {
	return c.api.Resource(v1.SchemeGroupVersion.WithResource("stackexperiments")).Namespace(c.namespace)
}

// listExperiments reports a failure in its result, as an application's status is still useful without experiments.
func (c *Client) listExperiments(ctx context.Context, set string) (found view.Experiments) {
	err := forEach(ctx, c.experiments(), partsOf(set), func(object *unstructured.Unstructured) {
		found.Items = append(found.Items, c.decodeExperiment(object))
	})
	switch {
	case apierrors.IsNotFound(err):
		return view.Experiments{Problem: "the cluster does not know StackExperiments: install the CRDs"}
	case apierrors.IsForbidden(err):
		return view.Experiments{Problem: "you may not list stackexperiments"}
	case err != nil:
		return view.Experiments{Problem: "cannot list StackExperiments: " + err.Error()}
	}
	return found
}
