package scenarios

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackshift-io/stackshift/core/release"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func TestMonitoringArgoCDReadsRealStatuses(t *testing.T) {
	s, j := newJudgedScenario(t)
	config := only[corev1.ConfigMap](t, kustomize(t, `
configMapGenerator: [{name: argocd-cm, options: {disableNameSuffixHash: true}}]
components: [../stackshift/docs/install/argocd]`), "ConfigMap")
	require.Equal(t, "argocd-cm", config.Name)
	awaitHealth := func(resource schema.GroupVersionResource, name, status, message string) {
		t.Helper()
		s.eventually(func(t *assert.CollectT) {
			object, err := s.cluster.Dynamic.Resource(resource).Namespace(s.namespace).Get(s.t.Context(), name,
				metav1.GetOptions{})
			require.NoError(t, err)
			gotStatus, gotMessage := assess(t,
				config.Data["resource.customizations.health."+resource.Group+"_"+object.GetKind()], object.Object)
			assert.Equal(t, status, gotStatus, name)
			assert.Contains(t, gotMessage, message, name)
		})
	}
	stackSets := zv1.SchemeGroupVersion.WithResource("stacksets")

	a := s.deployReleased(`steps: [{weight: 25, analysis: [{template: verdict}], approve: true}]`)
	awaitHealth(stackSets, "app", "Healthy", "Ready")
	awaitHealth(stacks, "app-v1", "Healthy", "Ready")

	// Ready is still true, but of the spec before.
	require.NoError(t, s.daemon.Stop(patiently(t)))
	a.update(version("v2"))
	s.applyExperiment("passes", `analysis: [{template: verdict}]`)
	s.applyExperiment("fails", `analysis: [{template: watch}], duration: 1h`)
	awaitHealth(stackSets, "app", "Progressing", "not seen this spec")
	awaitHealth(experiments, "passes", "Progressing", "not seen this spec")

	s.start(s.daemon)
	awaitHealth(stackSets, "app", "Progressing", "Analysing")
	awaitHealth(experiments, "passes", "Progressing", "Analysing")

	j.rule(good)
	awaitHealth(stackSets, "app", "Suspended", "AwaitingApproval")
	awaitHealth(experiments, "passes", "Healthy", "Completed")

	a.give(release.Abort, "v2")
	j.rule(bad)
	awaitHealth(stackSets, "app", "Degraded", "AbortedByCommand: ")
	awaitHealth(experiments, "fails", "Degraded", "AnalysisFailed")
}

// assess runs a health check on the interpreter that Argo CD uses, with the base library alone.
func assess(t require.TestingT, script string, object map[string]any) (status, message string) {
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	require.NoError(t, state.CallByParam(lua.P{Fn: state.NewFunction(lua.OpenBase), Protect: true}))
	state.SetGlobal("obj", toLua(state, object))
	require.NoError(t, state.DoString(script))
	health, ok := state.Get(-1).(*lua.LTable)
	require.True(t, ok, "the script returns %v", state.Get(-1))
	return health.RawGetString("status").String(), health.RawGetString("message").String()
}

func toLua(state *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case nil:
		return lua.LNil
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	case string:
		return lua.LString(value)
	case []any:
		table := state.NewTable()
		for _, item := range value {
			table.Append(toLua(state, item))
		}
		return table
	case map[string]any:
		table := state.NewTable()
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
		return table
	}
	panic(fmt.Sprintf("JSON has no %T", value))
}
