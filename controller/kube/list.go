package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/stackshift-io/stackshift/core/model"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const (
	// pageSize bounds how many objects are in memory whole, before they are shrunk.
	pageSize    = 250
	readTimeout = 30 * time.Second
)

// List visits the objects of a kind as they are now, page by page, and returns the version of the list.
func (c *Client) List(
	ctx context.Context, kind model.Kind, namespace string, visit func(model.Object),
) (string, error) {
	options := metav1.ListOptions{Limit: pageSize}
	for {
		page, err := c.endpoints[kind].page(ctx, namespace, &options, visit)
		if err != nil {
			return "", fmt.Errorf("listing %s: %w", c.endpoints[kind].Plural, err)
		}
		options.Continue = page.GetContinue()
		if options.Continue == "" {
			return page.GetResourceVersion(), nil
		}
	}
}

// Version returns the present version of a kind's list, at the cost of one object.
func (c *Client) Version(ctx context.Context, kind model.Kind, namespace string) (string, error) {
	page, err := c.endpoints[kind].page(ctx, namespace, &metav1.ListOptions{Limit: 1}, func(model.Object) {})
	if err != nil {
		return "", fmt.Errorf("listing %s: %w", c.endpoints[kind].Plural, err)
	}
	return page.GetResourceVersion(), nil
}

func (e *endpoint) listRequest(namespace string, options *metav1.ListOptions) *rest.Request {
	options.LabelSelector = e.Selector
	return e.request(e.rest.Get(), namespace).
		SpecificallyVersionedParams(options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// page visits one page of a list, and returns its metadata.
func (e *endpoint) page(
	ctx context.Context, namespace string, options *metav1.ListOptions, visit func(model.Object),
) (metav1.ListInterface, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	request := e.listRequest(namespace, options)
	if e.Encoding == model.MetadataOnly {
		request = request.SetHeader("Accept", fmt.Sprintf(acceptMetadata, "List"))
	}
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	if e.Encoding == model.Protobuf {
		return visitProtobuf(result, visit)
	}
	return e.visitJSON(result, visit)
}

// visitJSON decodes the items of a page one by one, so that one which does not fit its type spoils no other.
func (e *endpoint) visitJSON(result rest.Result, visit func(model.Object)) (metav1.ListInterface, error) {
	var list struct {
		Metadata metav1.ListMeta   `json:"metadata"`
		Items    []json.RawMessage `json:"items"`
	}
	raw, _ := result.Raw()
	if err := json.Unmarshal(raw, &list); err != nil {
		return nil, err
	}
	for _, item := range list.Items {
		obj, err := e.decode(item)
		if err != nil {
			return nil, err
		}
		visit(obj)
	}
	return &list.Metadata, nil
}

func visitProtobuf(result rest.Result, visit func(model.Object)) (metav1.ListInterface, error) {
	list, err := result.Get()
	if err != nil {
		return nil, err
	}
	// Each item gets memory of its own, or one cached object would keep its whole page alive.
	err = meta.EachListItemWithAlloc(list, func(item runtime.Object) error {
		obj, ok := item.(model.Object)
		if !ok {
			return fmt.Errorf("the list holds a %T", item)
		}
		visit(Shrink(obj))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return meta.ListAccessor(list)
}

// Watch streams the changes of a kind. Unlike all else that the client returns, they may still need Shrink.
func (c *Client) Watch(
	ctx context.Context, kind model.Kind, namespace string, options metav1.ListOptions,
) (watch.Interface, error) {
	e := c.endpoints[kind]
	options.Watch = true
	request := e.listRequest(namespace, &options)
	if e.Encoding == model.Protobuf {
		changes, err := request.Watch(ctx)
		if err != nil {
			return nil, fmt.Errorf("watching %s: %w", e.Plural, err)
		}
		return changes, nil
	}
	body, err := request.Stream(ctx)
	if err != nil {
		return nil, fmt.Errorf("watching %s: %w", e.Plural, err)
	}
	reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
	return watch.NewStreamWatcher(&eventDecoder{e, body, json.NewDecoder(body)}, reporter), nil
}

// eventDecoder reads a watch stream with the tolerance of endpoint.decode.
type eventDecoder struct {
	endpoint *endpoint
	body     io.Closer
	stream   *json.Decoder
}

func (d *eventDecoder) Decode() (watch.EventType, runtime.Object, error) {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object json.RawMessage `json:"object"`
	}
	if err := d.stream.Decode(&event); err != nil {
		return "", nil, err
	}
	if event.Type == watch.Error {
		status := &metav1.Status{}
		return event.Type, status, json.Unmarshal(event.Object, status)
	}
	obj, err := d.endpoint.decode(event.Object)
	return event.Type, obj, err
}

func (d *eventDecoder) Close() { _ = d.body.Close() }

// OutdatedCRDs reports whether the published schema of StackSets is known to lack this controller's fields.
func (c *Client) OutdatedCRDs(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	schema, err := c.endpoints[model.KindStackSet].rest.Get().AbsPath("/openapi/v3/apis", v1.APIVersion).Do(ctx).Raw()
	if err != nil {
		return false
	}
	// Every version of the CRD has the first field, so without it the schema is not published and proves nothing.
	published := bytes.Contains(schema, []byte(`"observedStackVersion"`))
	return published && !bytes.Contains(schema, []byte(`"drainSeconds"`))
}
