package scenarios

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestCLIWatchOutlastsAnOutage(t *testing.T) {
	a := newScenario(t).deploy("app")
	u := a.newCLIUser("watch")
	tree, documents := u.begin("kubectl stackset status app --watch"), u.begin("kubectl stackset status app -w -o json")
	u.awaitOutput(tree, "└─ app-v1")
	u.awaitOutput(documents, `"app-v1"`)

	lift := u.api.Inject(apiproxy.Refuse(http.StatusServiceUnavailable), verbs("get", "list", "watch"))
	u.api.CutWatches(verbs("watch"))
	a.ship("v2")
	u.awaitOutput(tree, "Trying again")
	lift()
	a.switchTo(weights{"v2": 100})
	u.awaitOutput(tree, "└─ app-v2  "+strings.Repeat("█", 20))
	u.awaitOutput(documents, `"app-v2"`)
	assert.NotContains(t, tree.text(), "\x1b", "off a terminal")

	require.NoError(t, tree.cmd.Process.Signal(os.Interrupt))
	tree.expect(0)
	require.NoError(t,
		a.cluster.Zalando.ZalandoV1().StackSets(a.namespace).Delete(t.Context(), "app", metav1.DeleteOptions{}))
	documents.expect(5, "StackSet app was deleted")
}

func TestCLIListShowsWhatTheControllerCannotRead(t *testing.T) {
	t.Parallel()
	// With no daemon there are no invariants to check, and the unreadable StackSet stays out of the shared cluster.
	s := &scenario{t: t, cluster: newCluster(t, sandbox.Options{APIServerOnly: true}), namespace: metav1.NamespaceDefault}
	u := s.newCLIUser()
	u.expect("kubectl stackset list", 0, "found no StackSets in namespace "+s.namespace)
	assert.JSONEq(t, `{"items": []}`, u.expect("kubectl stackset list -o json", 0))

	s.create("plain")
	s.create("odd", func(set *zv1.StackSet) { set.Labels["team"] = "shop" })
	sets := s.cluster.Dynamic.Resource(zv1.SchemeGroupVersion.WithResource("stacksets")).Namespace(s.namespace)
	_, err := sets.Patch(t.Context(), "odd", types.MergePatchType,
		[]byte(`{"spec": {"ingress": {"backendPort": 99999999999}}}`), metav1.PatchOptions{})
	require.NoError(t, err)

	u.expect("kubectl stackset list", 0, "\nplain ", "\nodd ",
		"spec.ingress of StackSet "+s.namespace+"/odd cannot be read")
	u.expect("kubectl stackset status plain", 0, "no controller has reported")
	u.expect("kubectl stackset status absent", 2, "has no StackSet")
	u.expect("kubectl stackset list --as nobody", 1, "forbidden")

	var list struct {
		Items []struct{ Name, Namespace string }
	}
	require.NoError(t,
		json.Unmarshal([]byte(u.expect("kubectl stackset list -n elsewhere -A -o json -l team=shop 2>/dev/null", 0)), &list))
	assert.Equal(t, []struct{ Name, Namespace string }{{"odd", s.namespace}}, list.Items)
}

func TestCLIUnderOldCRDs(t *testing.T) {
	t.Parallel()
	s := newNamespace(t, newCluster(t, sandbox.Options{EditCRDs: func(crds sandbox.CRDs) (_ sandbox.CRDs, err error) {
		for _, kind := range []string{"StackSet", "Stack"} {
			err = errors.Join(err, sandbox.RemoveField(crds, kind, "status", "conditions"),
				sandbox.RemoveField(crds, kind, "status", "observedGeneration"))
		}
		return crds, err
	}}))
	s.start(s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace}))
	u := s.newCLIUser("watch")
	a := s.create("app")
	u.expect("kubectl stackset traffic app --wait", 0)

	a.update(version("v2"))
	u.expect("kubectl stackset traffic app v2 100 --wait", 0)
	assert.Equal(t, weights{"v2": 100}, a.actualWeights(t))

	a.update(version("v3"), podFault(nodes.NeverStart), traffic(weights{"v3": 100}))
	r := u.begin("kubectl stackset status app --watch")
	u.awaitOutput(r, "0 of the 1 pods it needs")
	require.NoError(t, r.cmd.Process.Signal(os.Interrupt))
	r.expect(0, "no traffic moves until app-v3 is ready", "The status has no conditions")
}

func TestCLISaysWhenTheCRDsAreMissing(t *testing.T) {
	t.Parallel()
	none := func(sandbox.CRDs) (sandbox.CRDs, error) { return nil, nil }
	s := &scenario{
		t:         t,
		cluster:   newCluster(t, sandbox.Options{APIServerOnly: true, EditCRDs: none}),
		namespace: metav1.NamespaceDefault,
	}
	u := s.newCLIUser()
	u.expect("kubectl stackset list", 1, "install the CRDs")
	u.expect("kubectl stackset status app", 1, "install the CRDs")
}
