package scenarios

import (
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

var (
	stackSetResource    = zv1.SchemeGroupVersion.WithResource("stacksets")
	routeGroupResource  = zv1.SchemeGroupVersion.WithResource("routegroups")
	credentialsResource = zv1.SchemeGroupVersion.WithResource("platformcredentialssets")
	configMapResource   = corev1.SchemeGroupVersion.WithResource("configmaps")
	secretResource      = corev1.SchemeGroupVersion.WithResource("secrets")
)

// patchObject sends a JSON patch if the text is a list, and a merge patch otherwise.
func (s *scenario) patchObject(resource schema.GroupVersionResource, name, text string) {
	s.t.Helper()
	kind := types.MergePatchType
	if text[0] == '[' {
		kind = types.JSONPatchType
	}
	_, err := s.cluster.Dynamic.Resource(resource).Namespace(s.namespace).Patch(s.t.Context(), name, kind, []byte(text),
		metav1.PatchOptions{})
	require.NoError(s.t, err)
}

// awaitNames waits until the namespace has just these objects of a resource.
func (s *scenario) awaitNames(resource schema.GroupVersionResource, names ...string) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) { assert.ElementsMatch(t, names, s.names(t, resource)) })
}

func (s *scenario) awaitLog(text string) {
	s.t.Helper()
	s.eventually(func(t *assert.CollectT) { assert.Contains(t, s.daemon.Log(), text) })
}

// objectWrites returns the daemon's writes other than statuses and events.
func (s *scenario) objectWrites() []apiproxy.Request {
	return slices.DeleteFunc(s.daemon.API.Writes(), func(r apiproxy.Request) bool {
		return r.Subresource == "status" || r.Resource == "events"
	})
}

func annotatedWith(key, value string) edit {
	return func(set *zv1.StackSet) { metav1.SetMetaDataAnnotation(&set.ObjectMeta, key, value) }
}
