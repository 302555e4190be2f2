// Package kube is the controller's one client of the API server, for every kind alike.
package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
)

// Client reads and writes the kinds of package model. Every object that it returns has been through Shrink.
type Client struct {
	endpoints map[model.Kind]*endpoint
}

// endpoint is the client of one kind.
type endpoint struct {
	model.KindInfo
	rest *rest.RESTClient
	// priorityLimit is the rate limit of the requests made WithPriority, or nil if there is no limit.
	priorityLimit flowcontrol.RateLimiter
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
	shared.RateLimiter = newLimit(config)
	priorityLimit := newLimit(config)
	c := &Client{endpoints: map[model.Kind]*endpoint{}}
	for _, r := range builtin.Kinds().All() {
		client, err := rest.RESTClientForConfigAndClient(configFor(r, shared), httpClient)
		if err != nil {
			return nil, fmt.Errorf("making a client for %s: %w", r.Plural, err)
		}
		c.endpoints[r.Kind] = &endpoint{KindInfo: r, rest: client, priorityLimit: priorityLimit}
	}
	return c, nil
}

// configFor returns a copy of a config with the path and the encoding of one kind.
func configFor(r model.KindInfo, shared *rest.Config) *rest.Config {
	config := rest.CopyConfig(shared)
	config.GroupVersion = &r.Version
	config.APIPath = "/apis"
	if r.Version.Group == "" {
		config.APIPath = "/api"
	}
	config.ContentType = runtime.ContentTypeJSON
	if r.Encoding == model.Protobuf {
		config.ContentType = runtime.ContentTypeProtobuf
		config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	}
	return config
}

type priorityKey struct{}

// WithPriority returns a context whose requests for single objects have a rate limit of
// their own, so that a switch does not queue behind the creation of a thousand StackSets.
func WithPriority(ctx context.Context) context.Context {
	return context.WithValue(ctx, priorityKey{}, priorityKey{})
}

// acceptMetadata asks the API server for metadata alone. It takes "List" for a list, and "" for one object.
const acceptMetadata = "application/json;as=PartialObjectMetadata%s;g=meta.k8s.io;v=v1"

// request points a request at the kind, in a namespace or with "" in all.
func (e *endpoint) request(request *rest.Request, namespace string) *rest.Request {
	namespaced := namespace != "" && !e.ClusterScoped
	request = request.NamespaceIfScoped(namespace, namespaced).Resource(e.Plural)
	if e.Encoding == model.MetadataOnly {
		request = request.SetHeader("Accept", fmt.Sprintf(acceptMetadata, ""))
	}
	return request
}

// send sends a request for one object, once. A silent retry would hide that the first try may have been applied.
func (e *endpoint) send(ctx context.Context, request *rest.Request) (model.Object, error) {
	if ctx.Value(priorityKey{}) != nil {
		request = request.Throttle(e.priorityLimit)
	}
	result := request.MaxRetries(0).Do(ctx)
	if err := errorOf(result); err != nil {
		return nil, err
	}
	if e.Encoding != model.Protobuf {
		raw, _ := result.Raw()
		return e.decode(raw)
	}
	obj := e.New()
	if err := result.Into(obj); err != nil {
		return nil, err
	}
	return Shrink(obj), nil
}

// errorOf returns the error of a reply, with the wait that its Retry-After header asks for.
// Result.Error alone loses the header if the body is a Status that does not repeat it.
func errorOf(result rest.Result) error {
	err := result.Error()
	_, fromHeaders := result.Raw()
	seconds, asked := apierrors.SuggestsClientDelay(fromHeaders)
	if status, is := errors.AsType[*apierrors.StatusError](err); is && asked {
		status.ErrStatus.Details = cmp.Or(status.ErrStatus.Details, &metav1.StatusDetails{})
		status.ErrStatus.Details.RetryAfterSeconds = int32(seconds)
	}
	return err
}

// Get reads one object.
func (c *Client) Get(ctx context.Context, key model.Key) (model.Object, error) {
	e := c.endpoints[key.Kind]
	return e.send(ctx, e.request(e.rest.Get(), key.Namespace).Name(key.Name))
}

// Create makes an object.
func (c *Client) Create(ctx context.Context, obj model.Object) (model.Object, error) {
	e := c.endpoints[model.KindOf(obj)]
	// Encoding writes to the object, which shares its parts with the cache.
	body := obj.DeepCopyObject()
	body.GetObjectKind().SetGroupVersionKind(e.Version.WithKind(cmp.Or(e.APIKind, string(e.Kind))))
	request := e.request(e.rest.Post(), obj.GetNamespace())
	if e.Encoding == model.Protobuf {
		return e.send(ctx, request.Body(body))
	}
	return e.send(ctx, request.SetHeader("Content-Type", runtime.ContentTypeJSON).Body(change.Encode(body)))
}

// Patch sends a JSON merge patch to an object, or to one of its subresources.
func (c *Client) Patch(ctx context.Context, key model.Key, patch []byte, subresource ...string) (model.Object, error) {
	e := c.endpoints[key.Kind]
	return e.send(ctx, e.patchRequest(key, patch).SubResource(subresource...))
}

// Rehearse returns what a patch would make of an object, and stores nothing.
func (c *Client) Rehearse(ctx context.Context, key model.Key, patch []byte) (model.Object, error) {
	e := c.endpoints[key.Kind]
	return e.send(ctx, e.patchRequest(key, patch).Param("dryRun", metav1.DryRunAll))
}

func (e *endpoint) patchRequest(key model.Key, patch []byte) *rest.Request {
	return e.request(e.rest.Patch(types.MergePatchType), key.Namespace).Name(key.Name).Body(patch)
}

// Delete deletes an object if it still has that UID and version. What it owns is left to the garbage collector.
func (c *Client) Delete(ctx context.Context, key model.Key, uid types.UID, version string) error {
	e := c.endpoints[key.Kind]
	options := metav1.DeleteOptions{
		TypeMeta:      metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"},
		Preconditions: &metav1.Preconditions{UID: &uid, ResourceVersion: &version},
		// By default, some kinds would leave what they own behind as orphans.
		PropagationPolicy: new(metav1.DeletePropagationBackground),
	}
	return errorOf(e.request(e.rest.Delete(), key.Namespace).Name(key.Name).
		SetHeader("Content-Type", runtime.ContentTypeJSON).Body(change.Encode(options)).MaxRetries(0).Do(ctx))
}
