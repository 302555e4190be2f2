package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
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

// List visits the objects of a kind as they are now, and returns the version of the list.
// Each page is fetched while the one before is visited, so that the API server and this process work side by side.
func (c *Client) List(
	ctx context.Context, kind model.Kind, namespace string, visit func(model.Object),
) (version string, err error) {
	e, pages := c.endpoints[kind], make(chan *page)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(pages)
		for options := (metav1.ListOptions{Limit: pageSize}); ; {
			next, err := e.fetch(ctx, namespace, &options)
			if err != nil {
				return err
			}
			select {
			case pages <- next:
			case <-ctx.Done():
				return ctx.Err()
			}
			if version, options.Continue = next.GetResourceVersion(), next.GetContinue(); options.Continue == "" {
				return nil
			}
		}
	})
	group.Go(func() error {
		for next := range pages {
			if err := next.each(visit); err != nil {
				return err
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return "", fmt.Errorf("listing %s: %w", e.Plural, err)
	}
	return version, nil
}

// Version returns the present version of a kind's list, at the cost of one object.
func (c *Client) Version(ctx context.Context, kind model.Kind, namespace string) (string, error) {
	page, err := c.endpoints[kind].fetch(ctx, namespace, &metav1.ListOptions{Limit: 1})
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

// page is one part of a list.
type page struct {
	metav1.ListInterface
	each func(visit func(model.Object)) error
}

func (e *endpoint) fetch(ctx context.Context, namespace string, options *metav1.ListOptions) (*page, error) {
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
		return protobufPage(result)
	}
	return e.jsonPage(result)
}

// jsonPage decodes the items one by one, so that one which does not fit its type spoils no other.
func (e *endpoint) jsonPage(result rest.Result) (*page, error) {
	var list struct {
		Metadata metav1.ListMeta   `json:"metadata"`
		Items    []json.RawMessage `json:"items"`
	}
	raw, _ := result.Raw()
	if err := json.Unmarshal(raw, &list); err != nil {
		return nil, err
	}
	return &page{&list.Metadata, func(visit func(model.Object)) error {
		for _, item := range list.Items {
			obj, err := e.decode(item)
			if err != nil {
				return err
			}
			visit(obj)
		}
		return nil
	}}, nil
}

func protobufPage(result rest.Result) (*page, error) {
	list, err := result.Get()
	if err != nil {
		return nil, err
	}
	metadata, err := meta.ListAccessor(list)
	return &page{metadata, func(visit func(model.Object)) error {
		// Each item gets memory of its own, or one cached object would keep its whole page alive.
		return meta.EachListItemWithAlloc(list, func(item runtime.Object) error {
			obj, ok := item.(model.Object)
			if !ok {
				return fmt.Errorf("the list holds a %T", item)
			}
			visit(Shrink(obj))
			return nil
		})
	}}, err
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
