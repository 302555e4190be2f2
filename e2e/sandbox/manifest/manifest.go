// Package manifest reads YAML manifests and applies them to a cluster.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// Read returns the objects in the named files, in order.
func Read(paths ...string) ([]*unstructured.Unstructured, error) {
	var all []*unstructured.Unstructured
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		objects, err := Parse(data)
		if err != nil {
			return nil, fmt.Errorf("parse %s: %w", path, err)
		}
		all = append(all, objects...)
	}
	return all, nil
}

// Parse returns the objects in a stream of YAML or JSON documents.
func Parse(data []byte) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), 4096)
	for {
		var document runtime.RawExtension
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(document.Raw) == 0 {
			continue
		}
		object := new(unstructured.Unstructured)
		if err := object.UnmarshalJSON(document.Raw); err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
}

// OfKind converts the objects of one kind to their Go type.
func OfKind[T any](objects []*unstructured.Unstructured, kind string) ([]*T, error) {
	var typed []*T
	for _, object := range objects {
		if object.GetKind() != kind {
			continue
		}
		out := new(T)
		if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, out, true); err != nil {
			return nil, fmt.Errorf("convert %s %s: %w", kind, object.GetName(), err)
		}
		typed = append(typed, out)
	}
	return typed, nil
}
