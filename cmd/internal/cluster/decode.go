package cluster

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackshift-io/stackshift/core/quantity"
	v1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// decodeStackSet keeps only the fields of the template that the tools need,
// so that a value in the rest which cannot be read does not hide them.
func (c *Client) decodeStackSet(object *unstructured.Unstructured) *v1.StackSet {
	set := &v1.StackSet{}
	keepOnly(object, []string{"spec", "stackTemplate", "spec"}, "version", "workload", "group", "configurationResources")
	keepOnly(object, []string{"spec", "stackTemplate", "spec", "group"}, "size")
	decodeSection(c, object, &set.ObjectMeta, "metadata")
	decodeSection(c, object, &set.Spec, "spec")
	decodeSection(c, object, &set.Status, "status")
	return set
}

// decodeStack leaves out most of the spec, for the same reason.
func (c *Client) decodeStack(object *unstructured.Unstructured) *v1.Stack {
	stack := &v1.Stack{}
	decodeSection(c, object, &stack.ObjectMeta, "metadata")
	keepOnly(object, []string{"spec"}, "workload", "group")
	keepOnly(object, []string{"spec", "group"}, "size")
	decodeSection(c, object, &stack.Spec, "spec")
	decodeSection(c, object, &stack.Status, "status")
	return stack
}

// decodeExperiment leaves out the pod templates, and all of the status's copies of analysis templates but
// their conditions.
func (c *Client) decodeExperiment(object *unstructured.Unstructured) *v1.StackExperiment {
	experiment := &v1.StackExperiment{}
	keepOnly(object, []string{"spec"}, "candidate")
	for _, analysis := range itemsAt(object, "status", "analyses") {
		for _, metric := range itemsAt(analysis, "metrics") {
			keepOnly(metric, nil, "name", "successCondition", "failureCondition")
		}
	}
	decodeSection(c, object, &experiment.ObjectMeta, "metadata")
	decodeSection(c, object, &experiment.Spec, "spec")
	decodeSection(c, object, &experiment.Status, "status")
	return experiment
}

// decodePod keeps the metadata, which gives the pod's place in its group, and the status that says why it is unready.
func (c *Client) decodePod(object *unstructured.Unstructured) *corev1.Pod {
	pod := &corev1.Pod{}
	object.SetManagedFields(nil)
	keepOnly(object, []string{"status"}, "phase", "reason", "conditions",
		"initContainerStatuses", "containerStatuses")
	pod.Spec.NodeName, _, _ = unstructured.NestedString(object.Object, "spec", "nodeName")
	decodeSection(c, object, &pod.ObjectMeta, "metadata")
	decodeSection(c, object, &pod.Status, "status")
	return pod
}

// itemsAt returns the mappings in the list at a path. They are not copied.
func itemsAt(object *unstructured.Unstructured, path ...string) (items []*unstructured.Unstructured) {
	found, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	list, _ := found.([]any)
	for _, item := range list {
		fields, _ := item.(map[string]any)
		items = append(items, &unstructured.Unstructured{Object: fields})
	}
	return items
}

// keepOnly deletes all but the named fields from the mapping at a path.
func keepOnly(object *unstructured.Unstructured, path []string, kept ...string) {
	section, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	fields, _ := section.(map[string]any)
	maps.DeleteFunc(fields, func(name string, _ any) bool { return !slices.Contains(kept, name) })
}

// decodeSection decodes metadata, spec or status field by field, and warns of each field that fails. So one bad
// value, such as a port beyond 32 bits, does not hide the other fields, such as the weights.
func decodeSection[Section any](c *Client, object *unstructured.Unstructured, into *Section, section string) {
	fields, _ := object.Object[section].(map[string]any)
	for name, value := range fields {
		raw, err := json.Marshal(map[string]any{name: value})
		if err == nil {
			err = quantity.Check(raw, reflect.TypeFor[Section]())
		}
		if err == nil {
			err = json.Unmarshal(raw, into)
		}
		if err != nil {
			c.warn(fmt.Sprintf("%s.%s of %s %s/%s cannot be read: %v",
				section, name, object.GetKind(), object.GetNamespace(), object.GetName(), err))
		}
	}
}
