package kube

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// Client reads and writes the kinds of package model. Every object that it returns has been through Shrink.
type Client struct {
	endpoints map[model.Kind]*endpoint
}

type endpoint struct {
	resource
	rest *rest.RESTClient
	// express is the rate limit of Express requests, or nil if there is no limit.
	express flowcontrol.RateLimiter
}

// NewClient returns a client whose kinds share one connection and one rate limit.
// The config must have no timeout, which would cut watches short: calls are bounded by their contexts.
func NewClient(config *rest.Config) (*Client, error) {
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the API server: %w", err)
	}
	shared := rest.CopyConfig(config)
	shared.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	var express flowcontrol.RateLimiter
	if config.QPS > 0 {
		express = flowcontrol.NewTokenBucketRateLimiter(config.QPS, config.Burst)
		shared.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(config.QPS, config.Burst)
	}
	c := &Client{endpoints: map[model.Kind]*endpoint{}}
	for _, r := range resources {
		config := rest.CopyConfig(shared)
		config.GroupVersion, config.APIPath, config.ContentType = &r.version, "/apis", runtime.ContentTypeJSON
		if r.version.Group == "" {
			config.APIPath = "/api"
		}
		if r.encoding == protobuf {
			config.ContentType, config.AcceptContentTypes = runtime.ContentTypeProtobuf, runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON
		}
		client, err := rest.RESTClientForConfigAndClient(config, httpClient)
		if err != nil {
			return nil, fmt.Errorf("making a client for %s: %w", r.plural, err)
		}
		c.endpoints[r.kind] = &endpoint{r, client, express}
	}
	return c, nil
}

type expressKey struct{}

// Express gives the requests for single objects that are made with a context a rate limit of
// their own, so that a switch does not queue behind the creation of a thousand StackSets.
func Express(ctx context.Context) context.Context {
	return context.WithValue(ctx, expressKey{}, expressKey{})
}

const acceptMetadata = "application/json;as=PartialObjectMetadata%s;g=meta.k8s.io;v=v1"

func (e *endpoint) request(request *rest.Request, namespace string) *rest.Request {
	request = request.NamespaceIfScoped(namespace, namespace != "" && e.kind != model.KindClusterTemplate).Resource(e.plural)
	if e.encoding == metadataOnly {
		request = request.SetHeader("Accept", fmt.Sprintf(acceptMetadata, ""))
	}
	return request
}

// object sends a request once. A silent retry would hide that the first try may have been applied.
func (e *endpoint) object(ctx context.Context, request *rest.Request) (model.Object, error) {
	if ctx.Value(expressKey{}) != nil {
		request = request.Throttle(e.express)
	}
	result := request.MaxRetries(0).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	if e.encoding != protobuf {
		raw, _ := result.Raw()
		return e.decode(raw)
	}
	obj := e.empty()
	if err := result.Into(obj); err != nil {
		return nil, err
	}
	return Shrink(obj), nil
}

// Get reads one object.
func (c *Client) Get(ctx context.Context, key model.Key) (model.Object, error) {
	e := c.endpoints[key.Kind]
	return e.object(ctx, e.request(e.rest.Get(), key.Namespace).Name(key.Name))
}

// Create makes an object.
func (c *Client) Create(ctx context.Context, obj model.Object) (model.Object, error) {
	e := c.endpoints[model.KindOf(obj)]
	// Encoding writes to the object, which shares its parts with the cache.
	body := obj.DeepCopyObject()
	body.GetObjectKind().SetGroupVersionKind(e.version.WithKind(string(e.kind)))
	request := e.request(e.rest.Post(), obj.GetNamespace())
	if e.encoding == protobuf {
		return e.object(ctx, request.Body(body))
	}
	return e.object(ctx, request.SetHeader("Content-Type", runtime.ContentTypeJSON).Body(change.Encode(body)))
}

// Patch sends a JSON merge patch to an object, or to one of its subresources.
func (c *Client) Patch(ctx context.Context, key model.Key, patch []byte, subresource ...string) (model.Object, error) {
	e := c.endpoints[key.Kind]
	return e.object(ctx, e.request(e.rest.Patch(types.MergePatchType), key.Namespace).Name(key.Name).SubResource(subresource...).Body(patch))
}

// Rehearse returns what a patch would make of an object, and stores nothing.
func (c *Client) Rehearse(ctx context.Context, key model.Key, patch []byte) (model.Object, error) {
	e := c.endpoints[key.Kind]
	return e.object(ctx, e.request(e.rest.Patch(types.MergePatchType), key.Namespace).Name(key.Name).Param("dryRun", metav1.DryRunAll).Body(patch))
}

// Delete deletes an object if it still has that UID and version. What it owns is left to the garbage collector.
func (c *Client) Delete(ctx context.Context, key model.Key, uid types.UID, version string) error {
	e := c.endpoints[key.Kind]
	options := metav1.DeleteOptions{
		TypeMeta:      metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"},
		Preconditions: &metav1.Preconditions{UID: &uid, ResourceVersion: &version},
		// A Job's pods would be orphaned by default.
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	}
	return e.request(e.rest.Delete(), key.Namespace).Name(key.Name).
		SetHeader("Content-Type", runtime.ContentTypeJSON).Body(change.Encode(options)).MaxRetries(0).Do(ctx).Error()
}
