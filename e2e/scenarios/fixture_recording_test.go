package scenarios

import (
	"bytes"
	"crypto/sha1"
	"fmt"
	"os"
	"slices"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
)

// recording is a cluster as the reference controller left it.
type recording struct {
	name string
	// flags are those that the reference ran with, less the sandbox's own cluster domain.
	flags []string
}

const syncedAnnotation = "example.org/synced"

var (
	centralRecording = recording{"central", []string{
		"--enable-routegroup-support", "--cluster-domain=cluster.local", "--sync-ingress-annotation=" + syncedAnnotation,
	}}
	segmentsRecording = recording{"segments", slices.Concat(centralRecording.flags, []string{
		"--enable-configmap-support", "--enable-secret-support", "--enable-pcs-support", "--enable-forward-support",
	})}
)

// recorded returns a recording's objects, owners first, as they would be in the scenario's namespace.
func (s *scenario) recorded(r recording) []unstructured.Unstructured {
	s.t.Helper()
	data, err := os.ReadFile("testdata/takeover/" + r.name + ".json")
	require.NoError(s.t, err)
	// A ZMON metric has a hash of its Stack's namespace and name.
	for _, stack := range []string{"metrics-v1", "metrics-v2"} {
		hash := func(namespace string) []byte { return fmt.Appendf(nil, "%x", sha1.Sum([]byte(namespace+"-"+stack))) }
		data = bytes.ReplaceAll(data, hash(metav1.NamespaceDefault), hash(s.namespace))
	}
	var list unstructured.UnstructuredList
	require.NoError(s.t, list.UnmarshalJSON(data))
	for i := range list.Items {
		list.Items[i].SetNamespace(s.namespace)
	}
	return list.Items
}

// restore creates a recording's objects with their statuses. The cluster must
// have no controller manager, which would overwrite those of the Deployments.
func (s *scenario) restore(r recording) {
	s.t.Helper()
	uids := map[types.UID]types.UID{}
	for _, object := range s.recorded(r) {
		owners := object.GetOwnerReferences()
		for i := range owners {
			require.Contains(s.t, uids, owners[i].UID, "the owner of %s", object.GetName())
			owners[i].UID = uids[owners[i].UID]
		}
		object.SetOwnerReferences(owners)
		dropClusterIPs(&object)
		created, err := s.clientFor(&object).Create(s.t.Context(), &object, metav1.CreateOptions{
			FieldValidation: metav1.FieldValidationStrict,
		})
		require.NoError(s.t, err)
		uids[object.GetUID()] = created.GetUID()

		if !slices.Contains([]string{"StackSet", "Stack", "Deployment", "HorizontalPodAutoscaler"}, object.GetKind()) {
			continue
		}
		created.Object["status"] = object.Object["status"]
		if object.GetKind() == "Deployment" {
			require.NoError(s.t,
				unstructured.SetNestedField(created.Object, created.GetGeneration(), "status", "observedGeneration"))
		}
		_, err = s.clientFor(&object).UpdateStatus(s.t.Context(), created, metav1.UpdateOptions{})
		require.NoError(s.t, err)
	}
}

func dropClusterIPs(object *unstructured.Unstructured) {
	unstructured.RemoveNestedField(object.Object, "spec", "clusterIP")
	unstructured.RemoveNestedField(object.Object, "spec", "clusterIPs")
}

func (s *scenario) clientFor(object *unstructured.Unstructured) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return s.cluster.Dynamic.Resource(resource).Namespace(s.namespace)
}
