package scenarios

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

const applicationTemplate = `
apiVersion: zalando.org/v1
kind: StackSet
metadata: {name: app}
spec:
  stackLifecycle: {}
  stackTemplate:
    spec:
      version: {{ .Values.version }}
      podTemplate:
        metadata:
          annotations: {team: shop{{ with .Values.fault }}, ` + nodes.FaultAnnotation + `: {{ . }}{{ end }} }
        spec:
          containers: [{name: app, image: app, ports: [{containerPort: 8080}]}]
`

func TestHelmWaitsForAStackSet(t *testing.T) {
	t.Parallel()
	s := newNamespace(t, shared)
	h := newHelm(t, shared, s.namespace)
	chart := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(chart, "templates"), 0o700))
	for name, text := range map[string]string{
		"Chart.yaml":         "{apiVersion: v2, name: app, version: 1.0.0}",
		"templates/app.yaml": applicationTemplate,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(chart, name), []byte(text), 0o600))
	}
	a := &app{scenario: s, name: "app"}
	// Helm's timeout may end before it has read the StackSet at all. Only such a run is repeated, with more time.
	waitInVain := func() (err error) {
		for _, timeout := range []string{"5s", "15s", "45s"} {
			_, err = h.try("upgrade", "--install", "app", chart, "--wait", "--timeout="+timeout,
				"--set=version=v1,fault="+nodes.NeverStart)
			if err == nil || !strings.Contains(err.Error(), "status: Unknown") {
				break
			}
		}
		return err
	}

	// With no controller, Helm is sure to look before there is a status.
	require.ErrorContains(t, waitInVain(), "InProgress")

	s.start(s.newDaemon(sandbox.DaemonOptions{Namespace: s.namespace}))
	a.await(zv1.ConditionReconciling)
	require.ErrorContains(t, waitInVain(), "InProgress")

	h.run("upgrade", "app", chart, "--wait", "--set=version=v2")
	set := a.stackSet(t)
	requireCondition(t, set, set.Status.Observation, zv1.ConditionReady)
}

func TestObjectsThatNoControllerHasSeenSaySo(t *testing.T) {
	t.Parallel()
	s := newNamespace(t, shared)
	a := s.create("app")
	s.applyExperiment("trial", armWith("a: b")+", duration: 1s")
	client := shared.Zalando.ZalandoV1()
	stack := &zv1.Stack{ObjectMeta: metav1.ObjectMeta{Name: "lone"}}
	stack.Spec.PodTemplate = a.stackSet(t).Spec.StackTemplate.Spec.PodTemplate
	stack, err := client.Stacks(s.namespace).Create(t.Context(), stack, metav1.CreateOptions{})
	require.NoError(t, err)

	unseen := zv1.Observation{ObservedGeneration: -1}
	assert.Equal(t, unseen, a.stackSet(t).Status.Observation)
	assert.Equal(t, unseen, stack.Status.Observation)
	assert.Equal(t, unseen, get(t.Context(), t, client.StackExperiments(s.namespace), "trial").Status.Observation)

	s.newCLIUser().expect("kubectl stackset status app", 0, "no controller has reported on it yet")
}
