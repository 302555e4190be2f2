package scenarios

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func configuredBy(items ...zv1.ConfigurationResource) edit {
	return func(set *zv1.StackSet) { set.Spec.StackTemplate.Spec.ConfigurationResources = items }
}

func configMapRef(name string) zv1.ConfigurationResource {
	return zv1.ConfigurationResource{ConfigMapRef: &corev1.LocalObjectReference{Name: name}}
}

func inlineCredentials(name string) zv1.ConfigurationResource {
	return zv1.ConfigurationResource{
		PlatformCredentialsSet: &zv1.InlineCredentials{
			Name:   name,
			Tokens: map[string]zv1.Token{"orders": {Privileges: []string{"read"}}},
		},
	}
}

func createConfigMap(s *scenario, name string) *corev1.ConfigMap {
	s.t.Helper()
	created, err := s.cluster.Kube.CoreV1().ConfigMaps(s.namespace).Create(s.t.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"example.org/note": "kept"}},
		Data:       map[string]string{"by": "user"},
	}, metav1.CreateOptions{})
	require.NoError(s.t, err)
	return created
}

func TestConfigMapsLiveAsLongAsTheirStack(t *testing.T) {
	s := newScenarioWithRole(t, fullRole(t), "--enable-configmap-support")
	configMaps := s.cluster.Kube.CoreV1().ConfigMaps(s.namespace)
	inline := func(name string) zv1.ConfigurationResource {
		return zv1.ConfigurationResource{ConfigMap: &zv1.InlineConfigMap{Name: name, Data: map[string]string{"by": "stack"}}}
	}
	users := createConfigMap(s, "app-v1-users")

	a := s.create("app", configuredBy(configMapRef("app-v1-late"), inline("app-v1-inline"), inline("app-v1-users")))

	// A missing one holds back the pods, and nothing else.
	stalled := a.awaitStack("v1", zv1.ConditionStalled)
	assert.EqualValues(t, zv1.ReasonConfigurationMissing, stalled.Reason)
	s.awaitEvent("app-v1", "FailedManageConfigMapRefs", "app-v1-late")
	s.awaitNames(services, "app-v1")
	assert.Empty(t, s.names(t, deployments))

	createConfigMap(s, "app-v1-late")
	a.awaitServing()
	late := get(t.Context(), t, configMaps, "app-v1-late")
	assert.Equal(t, map[string]string{"by": "user"}, late.Data)
	assert.Equal(t, map[string]string{"example.org/note": "kept", zv1.AnnotationStackGeneration: "1"}, late.Annotations)
	assert.Equal(t, s.stack(t, "app-v1").Labels, late.Labels)

	s.patchObject(configMapResource, "app-v1-inline", `{"data": {"by": "drift", "extra": "key"}}`)
	s.eventually(func(t *assert.CollectT) {
		assert.Equal(t, map[string]string{"by": "stack"}, get(s.t.Context(), t, configMaps, "app-v1-inline").Data)
	})
	s.assertRests()

	require.NoError(t,
		s.cluster.Zalando.ZalandoV1().Stacks(s.namespace).Delete(t.Context(), "app-v1", metav1.DeleteOptions{}))
	s.awaitNames(configMapResource, "app-v1-users")
	assert.Equal(t, users, get(t.Context(), t, configMaps, "app-v1-users"))
}

func TestSecretsAreAdoptedUnread(t *testing.T) {
	t.Parallel()
	s := newNamespace(t, shared)
	secrets := s.cluster.Kube.CoreV1().Secrets(s.namespace)
	// Random bytes do not compress, so no reply that is smaller can have held them.
	data := map[string][]byte{"key": make([]byte, 256<<10)}
	rand.Read(data["key"])
	_, err := secrets.Create(t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "app-v1-keys"}, Data: data},
		metav1.CreateOptions{})
	require.NoError(t, err)
	s.startWithRole(fullRole(t), "--enable-secret-support")

	s.deploy("app", configuredBy(zv1.ConfigurationResource{SecretRef: &corev1.LocalObjectReference{Name: "app-v1-keys"}}))

	s.assertRests()
	adopted := get(t.Context(), t, secrets, "app-v1-keys")
	require.Len(t, adopted.OwnerReferences, 1)
	assert.Equal(t, s.stack(t, "app-v1").UID, adopted.OwnerReferences[0].UID)
	assert.Equal(t, data, adopted.Data)
	received := map[string]int64{}
	for _, request := range s.daemon.API.Requests(func(r apiproxy.Request) bool { return r.Resource == "secrets" }) {
		received[request.Verb] += request.Bytes
	}
	for _, verb := range []string{"list", "watch", "patch"} {
		assert.Positive(t, received[verb], verb)
	}
	for verb, size := range received {
		assert.Less(t, size, int64(len(data["key"])/10), verb)
	}
}

func TestPlatformCredentialsSetFollowsItsStack(t *testing.T) {
	s := newScenarioWithRole(t, fullRole(t), "--enable-pcs-support")
	credentials := s.cluster.Zalando.ZalandoV1().PlatformCredentialsSets(s.namespace)

	s.deploy("app", configuredBy(inlineCredentials("app-v1-tokens")))

	wanted := zv1.PlatformCredentialsSpec{
		Application:  "app",
		TokenVersion: "v2",
		Tokens:       map[string]zv1.Token{"orders": {Privileges: []string{"read"}}},
	}
	assert.Equal(t, wanted, get(t.Context(), t, credentials, "app-v1-tokens").Spec)

	s.patchObject(stacks, "app-v1",
		`[{"op": "replace", "path": "/spec/configurationResources/0/platformCredentialsSet/tokens", `+
			`"value": {"stock": {"privileges": ["write"]}}}]`)

	wanted.Tokens = map[string]zv1.Token{"stock": {Privileges: []string{"write"}}}
	s.eventually(func(t *assert.CollectT) {
		assert.Equal(t, wanted, get(s.t.Context(), t, credentials, "app-v1-tokens").Spec)
	})
	s.awaitEvent("app-v1", "UpdatedPlatformCredentialsSet", "app-v1-tokens")
}

// The reference adopted with update, so a role made for it may lack patch.
func TestRefusedAdoptionHoldsBackNoPod(t *testing.T) {
	s := newScenarioWithRole(t, referenceRole(), "--enable-configmap-support")
	createConfigMap(s, "app-v1-settings")

	a := s.create("app", configuredBy(configMapRef("app-v1-settings")))

	assert.Contains(t, a.awaitStack("v1", zv1.ConditionStalled).Message, `cannot patch resource "configmaps"`)
	a.awaitReplicas("v1", 1)
}

// Sharing changes the owners of every kind of configuration, which takes the right to delete it. The controller
// never uses that right, so a role without it is enough wherever the API server does not ask for it.
func TestEveryKindOfConfigurationIsSharedWithTheShippedRights(t *testing.T) {
	s := newScenarioWithRole(t, fullRole(t),
		"--enable-configmap-support", "--enable-secret-support", "--enable-pcs-support")
	createConfigMap(s, "app-v1-a")
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "app-v1-keys"}}
	_, err := s.cluster.Kube.CoreV1().Secrets(s.namespace).Create(t.Context(), secret, metav1.CreateOptions{})
	require.NoError(t, err)
	secretRef := zv1.ConfigurationResource{SecretRef: &corev1.LocalObjectReference{Name: secret.Name}}
	a := s.deploy("app", configuredBy(configMapRef("app-v1-a"), secretRef, inlineCredentials("app-v1-tokens")),
		func(set *zv1.StackSet) { set.Spec.StackTemplate.OnChange = zv1.OnChangeNewStack })

	a.update(func(set *zv1.StackSet) { set.Spec.StackTemplate.Spec.PodTemplate.Spec.Containers[0].Image = "next" })

	for name, resource := range map[string]schema.GroupVersionResource{
		"app-v1-a":      configMapResource,
		"app-v1-keys":   secretResource,
		"app-v1-tokens": zv1.SchemeGroupVersion.WithResource("platformcredentialssets"),
	} {
		s.eventually(func(c *assert.CollectT) {
			shared, err := s.cluster.Dynamic.Resource(resource).Namespace(s.namespace).
				Get(t.Context(), name, metav1.GetOptions{})
			require.NoError(c, err)
			assert.Len(c, shared.GetOwnerReferences(), 2, name)
		})
	}
	assert.Empty(t, s.daemon.API.Requests(func(r apiproxy.Request) bool { return r.Verb == "delete" }))
}
