package scenarios

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestReplayGivesTheReferenceObjects(t *testing.T) {
	t.Parallel()
	// With no flag about modes a new StackSet gets segments, where the older release went central.
	central := recording{
		centralRecording.name, append(slices.Clone(centralRecording.flags), "--annotated-traffic-segments"),
	}
	for _, r := range []recording{segmentsRecording, central} {
		t.Run(r.name, func(t *testing.T) {
			s := newScenarioWithRole(t, fullRole(t), r.flags...)
			s.checker.SyncedAnnotations = []string{syncedAnnotation}
			recorded := s.recorded(r)
			sets := createAsUser(s, recorded)

			for _, version := range []string{"v1", "v2", "v3"} {
				due := slices.DeleteFunc(slices.Clone(sets), func(set *unstructured.Unstructured) bool {
					return recordedVersion(set) < version
				})
				for _, set := range due {
					s.patchObject(stackSetResource, set.GetName(),
						fmt.Sprintf(`{"spec":{"stackTemplate":{"spec":{"version":%q}}}}`, version))
				}
				for _, set := range due {
					(&app{scenario: s, name: set.GetName()}).awaitStack(version, zv1.ConditionReady)
				}
			}
			for _, set := range sets {
				weights, _, _ := unstructured.NestedSlice(set.Object, "spec", "traffic")
				text, err := json.Marshal(weights)
				require.NoError(t, err)
				s.patchObject(stackSetResource, set.GetName(), fmt.Sprintf(`{"spec":{"traffic":%s}}`, text))
			}

			// The last thing to happen, as it waits for the drain time.
			(&app{scenario: s, name: "scaled-down"}).awaitReplicas("v1", 0)
			s.eventually(func(t *assert.CollectT) { s.assertAsRecorded(t, recorded) })
			s.assertRests()
		})
	}
}

// createAsUser creates what a user made in a recording, as it was at first, and
// returns the StackSets as they ended.
func createAsUser(s *scenario, recorded []unstructured.Unstructured) (sets []*unstructured.Unstructured) {
	for i := range slices.Backward(recorded) {
		object := recorded[i].DeepCopy()
		switch object.GetKind() {
		case "StackSet":
			sets = append(sets, &recorded[i])
			unstructured.RemoveNestedField(object.Object, "spec", "traffic")
			require.NoError(s.t, unstructured.SetNestedField(object.Object, "v1", "spec", "stackTemplate", "spec", "version"))
		case "ConfigMap", "Secret":
			object.SetOwnerReferences(nil)
			object.SetLabels(nil)
			object.SetAnnotations(nil)
		default:
			continue
		}
		_, err := s.clientFor(object).Create(s.t.Context(), object, metav1.CreateOptions{})
		require.NoError(s.t, err)
	}
	return sets
}

func recordedVersion(set *unstructured.Unstructured) string {
	version, _, _ := unstructured.NestedString(set.Object, "spec", "stackTemplate", "spec", "version")
	return version
}
