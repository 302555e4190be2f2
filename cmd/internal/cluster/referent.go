package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/dynamic"

	"github.com/stackshift-io/stackshift/core/builtin"
	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/core/quantity"
	"github.com/stackshift-io/stackshift/core/view"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// WithReferent returns a client whose Get and Follow also read the workload that spec.workloadRef names.
func (c *Client) WithReferent() *Client {
	with := *c
	with.readsReferent = true
	return &with
}

func (c *Client) resource(kind model.Kind) dynamic.ResourceInterface {
	info := builtin.Kinds().Info(kind)
	return c.api.Resource(info.Version.WithResource(info.Plural)).Namespace(c.namespace)
}

// readReferent returns nil if there is none to read. It reports a lack of rights in its result, as
// an application's status is still useful without its workload.
func (c *Client) readReferent(ctx context.Context, set *v1.StackSet) (*view.Referent, error) {
	key := model.ReferenceOf(set)
	referable := builtin.Workloads().Referable(key.Kind)
	if !c.readsReferent || referable == nil {
		return nil, nil
	}
	found, err := c.readWorkload(ctx, key, referable.Terms().Needs)
	switch {
	case apierrors.IsNotFound(err):
		return &view.Referent{}, nil
	case apierrors.IsForbidden(err):
		return &view.Referent{Problem: err.Error()}, nil
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w", key, err)
	}
	return found, nil
}

// readWorkload also lists the objects of some kind, if any, that the workload selects.
func (c *Client) readWorkload(ctx context.Context, key model.Key, parts model.Kind) (*view.Referent, error) {
	object, err := c.resource(key.Kind).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	found := &view.Referent{}
	if found.Workload, err = decodeAs(key.Kind, object); err != nil || parts == "" {
		return found, err
	}
	selects, _, _ := unstructured.NestedStringMap(object.Object, "spec", "selector", "matchLabels")
	found.Parts, err = c.listAs(ctx, parts, labels.Set(selects).String())
	return found, err
}

func (c *Client) listAs(ctx context.Context, kind model.Kind, selector string) (objects model.Objects, _ error) {
	var undecoded error
	err := forEach(ctx, c.resource(kind), selector, func(object *unstructured.Unstructured) {
		obj, err := decodeAs(kind, object)
		objects, undecoded = append(objects, obj), errors.Join(undecoded, err)
	})
	if err != nil {
		return nil, err
	}
	return objects, undecoded
}

// decodeAs returns an object in the Go type that the controller has for its kind.
func decodeAs(kind model.Kind, object *unstructured.Unstructured) (model.Object, error) {
	obj, raw := builtin.Kinds().Info(kind).New(), change.Encode(object.Object)
	if err := quantity.Check(raw, reflect.TypeOf(obj)); err != nil {
		return nil, err
	}
	return obj, json.Unmarshal(raw, obj)
}
