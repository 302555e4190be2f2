package scenarios

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/manifest"
	"github.com/stackshift-io/stackshift/pkg/client/clientset/versioned"
)

func TestInstallManifestsApply(t *testing.T) {
	t.Parallel()
	cluster := newCluster(t, sandbox.Options{
		APIServerOnly: true,
		EditCRDs:      func(sandbox.CRDs) (sandbox.CRDs, error) { return nil, nil },
	})
	objects := kustomize(t, blockOf(t, "guides/install.md", "resources:"))

	require.NoError(t, cluster.Apply(patiently(t), "", objects...))

	for _, object := range objects {
		body, err := object.MarshalJSON()
		require.NoError(t, err)
		assert.Less(t, len(body), validation.TotalAnnotationSizeLimitB,
			"kubectl apply keeps %s in an annotation", object.GetName())
	}

	// The Deployment's own account can read what the daemon reads first.
	deployment := get(t.Context(), t, cluster.Kube.AppsV1().Deployments(metav1.NamespaceSystem), "stackset-controller")
	assert.Equal(t, "registry.example.org/stackset-controller:v1.0.0", deployment.Spec.Template.Spec.Containers[0].Image)
	assert.Equal(t,
		[]string{"--cluster-domain=apps.example.org", "--enable-configmap-support", "--enable-routegroup-support"},
		deployment.Spec.Template.Spec.Containers[0].Args)
	config, err := cluster.ConfigFor(t.Context(), deployment.Namespace, deployment.Spec.Template.Spec.ServiceAccountName)
	require.NoError(t, err)
	client, err := versioned.NewForConfig(config)
	require.NoError(t, err)
	s := newNamespace(t, cluster)
	s.eventually(func(c *assert.CollectT) {
		_, err := client.ZalandoV1().StackSets(metav1.NamespaceAll).List(t.Context(), metav1.ListOptions{})
		assert.NoError(c, err)
	})

	// Its arguments and these CRDs, with no other, are all that the daemon needs.
	s.start(s.newDaemon(sandbox.DaemonOptions{Args: deployment.Spec.Template.Spec.Containers[0].Args}))
	example, err := manifest.Read(cluster.Path("docs/examples/01-stackset.yaml"))
	require.NoError(t, err)
	require.NoError(t, cluster.Apply(t.Context(), s.namespace, example...))
	s.eventually(func(t *assert.CollectT) { assert.Equal(t, []string{"my-app-v1"}, s.names(t, deployments)) })
}
