package scenarios

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func (a *app) awaitNoWarning() {
	a.t.Helper()
	a.eventually(func(t *assert.CollectT) {
		assert.Nil(t, meta.FindStatusCondition(a.stackSet(t).Status.Conditions, zv1.ConditionWarning))
	})
}

// The daemon has to see both namespaces, so it gets an id that no other scenario's StackSets have.
func TestOneNameInTwoNamespacesClashesUntilHostsAreNamespaced(t *testing.T) {
	t.Parallel()
	staging, production := newNamespace(t, shared), newNamespace(t, shared)
	name := "twin" + staging.namespace[strings.LastIndex(staging.namespace, "-"):]
	ours := func(set *zv1.StackSet) { metav1.SetMetaDataAnnotation(&set.ObjectMeta, zv1.AnnotationController, name) }
	start := func(flags ...string) {
		staging.start(staging.newDaemon(sandbox.DaemonOptions{Args: append(flags, "--controller-id="+name)}))
	}
	start()
	apps := []*app{staging.deploy(name, ours), production.deploy(name, ours)}
	for i, a := range apps {
		warning := a.await(zv1.ConditionWarning)
		assert.EqualValues(t, zv1.ReasonHostClash, warning.Reason)
		assert.Contains(t, warning.Message, name+"-v1."+sandbox.ClusterDomain)
		assert.NotContains(t, warning.Message, apps[1-i].namespace)
	}

	apps[1].underLoad(func() {
		require.NoError(t, staging.daemon.Stop(patiently(t)))
		start("--namespaced-stack-hosts")
		for _, a := range apps {
			a.awaitNoWarning()
		}
	})
	for _, a := range apps {
		host := name + "-v1." + a.namespace + "." + sandbox.ClusterDomain
		assert.Equal(t, map[string]int{"v1": 5}, a.sample(t, host, 5).Served)
	}
}
