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
	problems := complete(m, schema, value, path)
	var faults []*openapierrors.Validation
	for _, err := range validate.NewSchemaValidator(schema, nil, path, strfmt.Default).Validate(value).Errors {
		if fault, is := errors.AsType[*openapierrors.Validation](err); is {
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
	if _, rest, found := strings.Cut(message, " in body "); found {
		return rest
	}
	return message
}

// complete changes the value in place, and finds the faults that only Kubernetes' extensions of OpenAPI define.
func complete(m *manifest, schema *spec.Schema, value any, path string) (problems []error) {
	switch value := value.(type) {
	case map[string]any:
		for name, property := range schema.Properties {
			if value[name] == nil && property.Default != nil {
				var fallback any
				_ = json.Unmarshal(change.Encode(property.Default), &fallback) // This copies it, and makes whole numbers integers.
				value[name] = fallback
			}
		}
		open, _ := schema.Extensions.GetBool("x-kubernetes-preserve-unknown-fields")
		for _, name := range slices.Sorted(maps.Keys(value)) {
			at := strings.TrimPrefix(path+"."+name, ".")
			property, known := schema.Properties[name]
			if more := schema.AdditionalProperties; !known && more != nil && more.Schema != nil {
				property, known = *more.Schema, true
			}
			switch {
			case at == "metadata", !known && open:
			case !known:
				problems = append(problems, m.Errorf(at, "is not in the CRD's schema: remove it"))
			case value[name] == nil:
				delete(value, name)
			default:
				problems = append(problems, complete(m, &property, value[name], at)...)
			}
		}
	case []any:
		if schema.Items == nil || schema.Items.Schema == nil {
			return nil
		}
		seen := map[string]int{}
		for i, item := range value {
			at := fmt.Sprintf("%s[%d]", path, i)
			problems = append(problems, complete(m, schema.Items.Schema, item, at)...)
			key := identity(schema, item)
			if first, taken := seen[key]; taken && key != "" {
				problems = append(problems, m.Errorf(at, "repeats %s of item %d: keep one", key, first))
			} else {
				seen[key] = i
			}
		}
	}
	return problems
}

// identity returns what no two items of a list may share, or "" if they may be alike.
func identity(list *spec.Schema, item any) string {
	switch kind, _ := list.Extensions.GetString("x-kubernetes-list-type"); kind {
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

// checkArms holds the pod templates of a StackSet's arms to the schema of StackExperiments. The API server does so only once the step is reached.
func checkArms(m *manifest) error {
	var problems []error
	for i, step := range listAt(m.written.Object, "spec", "release", "steps") {
		for j, arm := range listAt(step, "experiment", "arms") {
			if fields, _ := arm.(map[string]any); fields["podTemplate"] != nil {
				schema := schemas[model.KindExperiment]().Properties["spec"].Properties["arms"].Items.Schema.Properties["podTemplate"]
				path := fmt.Sprintf("spec.release.steps[%d].experiment.arms[%d].podTemplate", i, j)
				problems = append(problems, conform(m, &schema, runtime.DeepCopyJSONValue(fields["podTemplate"]), path))
			}
		}
	}
	return errors.Join(problems...)
}

func listAt(node any, path ...string) []any {
	fields, _ := node.(map[string]any)
	found, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	list, _ := found.([]any)
	return list
}
