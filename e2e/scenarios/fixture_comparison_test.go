package scenarios

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// assertAsRecorded checks that the namespace has a recording's objects and no others.
func (s *scenario) assertAsRecorded(t require.TestingT, recorded []unstructured.Unstructured) {
	var live []unstructured.Unstructured
	for _, resource := range []schema.GroupVersionResource{
		stackSetResource, stacks, deployments, services, hpas, ingresses, routeGroupResource,
		configMapResource, secretResource, credentialsResource,
	} {
		list, err := s.cluster.Dynamic.Resource(resource).Namespace(s.namespace).List(s.t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		live = append(live, list.Items...)
	}
	want, have := essentials(t, recorded), essentials(t, live)
	require.Equal(t, slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(have)))
	for _, name := range slices.Sorted(maps.Keys(want)) {
		assert.Equal(t, want[name], have[name], name)
	}
}

// essentials returns objects as YAML, by kind and name, less what may differ
// between two controllers that agree.
func essentials(t require.TestingT, objects []unstructured.Unstructured) map[string]string {
	texts := map[string]string{}
	for i := range objects {
		object := objects[i].DeepCopy()
		for _, path := range [][]string{
			// The API server's.
			{"metadata", "resourceVersion"}, {"metadata", "generation"}, {"metadata", "managedFields"},
			// Stackshift's additions.
			{"status", "conditions"}, {"status", "observedGeneration"},
			{"metadata", "annotations", zv1.AnnotationManagedKeys},
			{"metadata", "annotations", zv1.AnnotationTemplateHash},
			{"metadata", "annotations", zv1.AnnotationFrozenHash},
			{"metadata", "annotations", zv1.AnnotationSegmentChanged},
		} {
			unstructured.RemoveNestedField(object.Object, path...)
		}
		dropClusterIPs(object)
		if kind := object.GetKind(); kind != "StackSet" && kind != "Stack" {
			delete(object.Object, "status") // Another controller's.
		}
		text, err := yaml.Marshal(blur(object.Object))
		require.NoError(t, err)
		texts[object.GetKind()+" "+object.GetName()] = string(text)
	}
	return texts
}

var twoDecimalSegment = regexp.MustCompile(`TrafficSegment\((\d\.\d\d), (\d\.\d\d)\)`)

// blur drops nulls and UIDs, makes all times alike, and leaves of a segment only its width.
func blur(node any) any {
	switch node := node.(type) {
	case map[string]any:
		maps.DeleteFunc(node, func(key string, value any) bool { return value == nil || key == "uid" })
		for key, value := range node {
			node[key] = blur(value)
		}
	case []any:
		for i, item := range node {
			node[i] = blur(item)
		}
	case string:
		if _, err := time.Parse(time.RFC3339, node); err == nil {
			return "some time"
		}
		return twoDecimalSegment.ReplaceAllStringFunc(node, func(segment string) string {
			bounds := twoDecimalSegment.FindStringSubmatch(segment)
			lo, _ := strconv.ParseFloat(bounds[1], 64) // The pattern admits only numbers.
			hi, _ := strconv.ParseFloat(bounds[2], 64)
			if hi == 0 {
				return segment
			}
			return fmt.Sprintf("TrafficSegment(%.2f wide)", hi-lo)
		})
	}
	return node
}
