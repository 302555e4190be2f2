package forecast

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"

	"github.com/stackshift-io/stackshift/core/change"
	"github.com/stackshift-io/stackshift/core/model"
	"github.com/stackshift-io/stackshift/docs/install"
)

// schemas parses the CRD of a kind when it is first needed.
var schemas = func() map[model.Kind]func() *spec.Schema {
	all := map[model.Kind]func() *spec.Schema{}
	for kind, planned := range plannedKinds {
		all[kind] = sync.OnceValue(func() *spec.Schema { return parseCRD(planned.plural) })
	}
	return all
}()

// parseCRD returns the schema of a CRD that is built into the binary.
func parseCRD(plural string) *spec.Schema {
	var crd struct {
		Spec struct {
			Versions []struct {
				Schema struct{ OpenAPIV3Schema spec.Schema }
			}
		}
	}
	text, err := install.CRDs.ReadFile("crds/" + plural + ".yaml")
	if err == nil {
		err = yaml.Unmarshal(text, &crd)
	}
	if err != nil {
		panic(fmt.Sprintf("the built-in CRD of %s: %v", plural, err))
	}
	return &crd.Spec.Versions[0].Schema.OpenAPIV3Schema
}

// conform does to a value what the API server does, short of CEL rules: it drops nulls, sets defaults, and validates.
func conform(m *manifest, schema *spec.Schema, value any, path string) error {
	problems := normalise(m, schema, value, path)
	var faults []*openapierrors.Validation
	for _, err := range validate.NewSchemaValidator(schema, nil, path, strfmt.Default).Validate(value).Errors {
		if fault, ok := errors.AsType[*openapierrors.Validation](err); ok {
			faults = append(faults, fault)
		} else {
			problems = append(problems, m.Errorf(path, "%v", err))
		}
	}
	slices.SortFunc(faults, func(a, b *openapierrors.Validation) int { return strings.Compare(a.Error(), b.Error()) })
	for _, fault := range faults {
		problems = append(problems, m.Errorf(strings.TrimPrefix(fault.Name, "."), "%s", withoutPlace(fault.Error())))
	}
	return errors.Join(problems...)
}

// withoutPlace drops the path with which the validator begins a message.
func withoutPlace(message string) string {
	if _, rest, ok := strings.Cut(message, " in body "); ok {
		return rest
	}
	return message
}

// normalise sets defaults and drops nulls, in place. It returns the faults that only
// Kubernetes' extensions of OpenAPI define: unknown fields, and repeated items of a list.
func normalise(m *manifest, schema *spec.Schema, value any, path string) []error {
	switch value := value.(type) {
	case map[string]any:
		return normaliseObject(m, schema, value, path)
	case []any:
		return normaliseList(m, schema, value, path)
	}
	return nil
}

func normaliseObject(m *manifest, schema *spec.Schema, fields map[string]any, path string) []error {
	setDefaults(schema, fields)
	keepsUnknown, _ := schema.Extensions.GetBool("x-kubernetes-preserve-unknown-fields")
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		fieldPath := strings.TrimPrefix(path+"."+name, ".")
		property, known := propertyOf(schema, name)
		switch {
		case fieldPath == "metadata", !known && keepsUnknown:
			// The CRD says nothing about what these hold.
		case !known:
			problems = append(problems, m.Errorf(fieldPath, "is not in the CRD's schema: remove it"))
		case fields[name] == nil:
			delete(fields, name)
		default:
			problems = append(problems, normalise(m, &property, fields[name], fieldPath)...)
		}
	}
	return problems
}

// setDefaults gives each field that is missing or null its default, if it has one.
func setDefaults(schema *spec.Schema, fields map[string]any) {
	for name, property := range schema.Properties {
		if fields[name] != nil || property.Default == nil {
			continue
		}
		// The way through JSON copies the default, and makes whole numbers integers.
		var value any
		_ = json.Unmarshal(change.Encode(property.Default), &value)
		fields[name] = value
	}
}

// propertyOf returns the schema of an object's field or of a map's entry. It reports false for an unknown field.
func propertyOf(schema *spec.Schema, name string) (spec.Schema, bool) {
	property, known := schema.Properties[name]
	entries := schema.AdditionalProperties
	if !known && entries != nil && entries.Schema != nil {
		return *entries.Schema, true
	}
	return property, known
}

func normaliseList(m *manifest, schema *spec.Schema, items []any, path string) []error {
	if schema.Items == nil || schema.Items.Schema == nil {
		return nil
	}
	var problems []error
	firstWith := map[string]int{}
	for i, item := range items {
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		problems = append(problems, normalise(m, schema.Items.Schema, item, itemPath)...)
		key := identity(schema, item)
		first, taken := firstWith[key]
		if taken && key != "" {
			problems = append(problems, m.Errorf(itemPath, "repeats %s of item %d: keep one", key, first))
		} else {
			firstWith[key] = i
		}
	}
	return problems
}

// identity returns what no two items of a list may share, or "" if they may be alike.
func identity(list *spec.Schema, item any) string {
	listType, _ := list.Extensions.GetString("x-kubernetes-list-type")
	switch listType {
	case "set":
		return string(change.Encode(item))
	case "map":
		fields, _ := item.(map[string]any)
		keys, _ := list.Extensions.GetStringSlice("x-kubernetes-list-map-keys")
		parts := make([]string, len(keys))
		for i, key := range keys {
			parts[i] = key + " " + string(change.Encode(fields[key]))
		}
		return strings.Join(parts, " and ")
	}
	return ""
}

// checkArms holds the pod templates of a StackSet's arms to the schema of
// StackExperiments. The API server does so only once the step is reached.
func checkArms(m *manifest) error {
	var problems []error
	for i, step := range listAt(m.written.Object, "spec", "release", "steps") {
		for j, arm := range listAt(step, "experiment", "arms") {
			fields, _ := arm.(map[string]any)
			podTemplate := fields["podTemplate"]
			if podTemplate == nil {
				continue
			}
			arms := schemaAt(schemas[model.KindExperiment](), "spec", "arms")
			schema := schemaAt(arms.Items.Schema, "podTemplate")
			path := fmt.Sprintf("spec.release.steps[%d].experiment.arms[%d].podTemplate", i, j)
			problems = append(problems, conform(m, schema, runtime.DeepCopyJSONValue(podTemplate), path))
		}
	}
	return errors.Join(problems...)
}

// schemaAt returns the schema of the field at a path. It is empty if there is no such field.
func schemaAt(schema *spec.Schema, path ...string) *spec.Schema {
	for _, name := range path {
		schema = new(schema.Properties[name])
	}
	return schema
}

// listAt returns the list at a path below a JSON value, or nil if there is none.
func listAt(node any, path ...string) []any {
	fields, _ := node.(map[string]any)
	found, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	list, _ := found.([]any)
	return list
}
