package sandbox_test

import (
	"context"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
)

// proxied reaches the ConfigMaps of one namespace through a proxy, and directly.
type proxied struct {
	*apiproxy.Proxy
	namespace       string
	client          kubernetes.Interface
	through, direct typedcorev1.ConfigMapInterface
}

func newProxied(t *testing.T) proxied {
	t.Helper()
	t.Parallel()
	namespace := newNamespace(t)
	identity, err := cluster.NewIdentity(t.Context(), namespace,
		[]rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"*"}}})
	require.NoError(t, err)
	proxy, err := apiproxy.Start(apiproxy.Options{Upstream: identity, Revision: cluster.Revision})
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	client, err := kubernetes.NewForConfig(proxy.Config())
	require.NoError(t, err)
	return proxied{
		proxy, namespace, client, client.CoreV1().ConfigMaps(namespace), cluster.Kube.CoreV1().ConfigMaps(namespace),
	}
}

func create(ctx context.Context, in typedcorev1.ConfigMapInterface, name string) error {
	_, err := in.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	return err
}

func (p proxied) exists(ctx context.Context, name string) bool {
	_, err := p.direct.Get(ctx, name, metav1.GetOptions{})
	return err == nil
}

func named(name string) apiproxy.Match {
	return func(r apiproxy.Request) bool { return r.Name == name }
}

func everything(apiproxy.Request) bool { return true }

func TestIdentityHasOnlyItsRules(t *testing.T) {
	p := newProxied(t)
	_, err := p.client.CoreV1().Services(p.namespace).List(t.Context(), metav1.ListOptions{})
	assert.True(t, apierrors.IsForbidden(err), "another resource: %v", err)
	_, err = p.client.CoreV1().ConfigMaps("default").List(t.Context(), metav1.ListOptions{})
	assert.True(t, apierrors.IsForbidden(err), "another namespace: %v", err)
}

func TestFaults(t *testing.T) {
	p := newProxied(t)
	remove := p.Inject(apiproxy.Refuse(http.StatusForbidden), named("refused"))
	p.Inject(apiproxy.LoseReply(), named("lost"))

	assert.True(t, apierrors.IsForbidden(create(t.Context(), p.through, "refused")))
	assert.False(t, p.exists(t.Context(), "refused"))
	require.Error(t, create(t.Context(), p.through, "lost"))
	assert.True(t, p.exists(t.Context(), "lost"))
	remove()
	require.NoError(t, create(t.Context(), p.through, "refused"))

	var statuses []int
	for _, write := range p.Writes() {
		statuses = append(statuses, write.Status)
	}
	assert.Equal(t, []int{http.StatusForbidden, 0, http.StatusCreated}, statuses)
}

func TestHeldWriteLandsAfterItsSenderGaveUp(t *testing.T) {
	p := newProxied(t)
	ctx, giveUp := context.WithCancel(t.Context())
	release := make(chan struct{})
	p.Inject(apiproxy.HoldUntil(release), func(apiproxy.Request) bool { giveUp(); return true })

	require.ErrorIs(t, create(ctx, p.through, "late"), context.Canceled)
	assert.False(t, p.exists(t.Context(), "late"))
	close(release)
	eventually(t, func(c *assert.CollectT) { assert.True(c, p.exists(t.Context(), "late")) })
}

func TestWatchesCanBePausedAndCut(t *testing.T) {
	p := newProxied(t)
	watcher, err := p.through.Watch(t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	require.NoError(t, err)
	defer watcher.Stop()

	held := make(chan struct{}, 1)
	resume := p.PauseWatches(func(apiproxy.Request) bool { held <- struct{}{}; return true })
	require.NoError(t, create(t.Context(), p.direct, "first"))
	<-held
	assert.Zero(t, p.Requests(everything)[0].Bytes)
	resume()
	assert.Equal(t, watch.Added, (<-watcher.ResultChan()).Type)

	assert.Equal(t, 1, p.CutWatches(everything))
	for event := range watcher.ResultChan() {
		assert.Equal(t, watch.Error, event.Type)
	}
}

func TestChangesAreTracedToTheirWrites(t *testing.T) {
	p := newProxied(t)
	recorder := cluster.Record(p.namespace)
	defer recorder.Close()
	patch := func(in typedcorev1.ConfigMapInterface, value string) {
		_, err := in.Patch(t.Context(), "map", types.MergePatchType, []byte(`{"data":{"key":"`+value+`"}}`),
			metav1.PatchOptions{})
		require.NoError(t, err)
	}

	require.NoError(t, create(t.Context(), p.through, "map"))
	patch(p.direct, "theirs")
	patch(p.through, "theirs") // Changes nothing, yet returns the version before it.
	patch(p.through, "ours")
	require.NoError(t, p.through.Delete(t.Context(), "map", metav1.DeleteOptions{}))

	changes, err := recorder.Changes(t.Context())
	require.NoError(t, err)
	var ours []bool
	for _, change := range changes {
		if change.Resource == "configmaps" {
			ours = append(ours, slices.ContainsFunc(p.Commits(), change.CausedBy))
		}
	}
	assert.Equal(t, []bool{true, false, true, true}, ours)
}
