package scenarios

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/stackshift-io/stackshift/e2e/sandbox/apiproxy"
	"github.com/stackshift-io/stackshift/e2e/sandbox/nodes"
	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

func (s *scenario) newCLIUserOfPods() *cliUser {
	s.t.Helper()
	return s.newCLIUserWith(append(cliRules("watch"), rbacv1.PolicyRule{
		APIGroups: []string{""},
		Resources: []string{"pods"},
		Verbs:     []string{"list", "watch"},
	}))
}

func TestCLIGroupsManual(t *testing.T) {
	s := newGroupScenario(t)
	u, blind := s.newCLIUserOfPods(), s.newCLIUser("watch")
	a := s.deploy("llm", replicas(4), s.grouped("size: 2"))
	watch := u.begin("kubectl stackset status llm --watch")
	u.awaitOutput(watch, "4/4 groups")

	s.directPod("llm-v1-3-1", nodes.FaultAnnotation, nodes.Unready)
	// A worker that does not end holds its group in the restart.
	s.directPod("llm-v1-2-1", nodes.FaultAnnotation, nodes.NeverStop)
	s.deletePod("llm-v1-2")
	u.awaitOutput(watch, "not ready: llm-v1-3-1\n")
	u.awaitOutput(watch, "not ready: llm-v1-2-1\n")
	// Those lines come from the pods, and the Stack's count trails them.
	s.eventually(func(t *assert.CollectT) { assert.EqualValues(t, 2, s.stack(t, "llm-v1").Status.ReadyReplicas) })
	u.runManual(manualOnGroups, a.awaitStatuses)

	type group struct {
		Phase       zv1.GroupPhase
		Members     *struct{ Size, Ready, Missing int }
		Restarts    int
		LastRestart struct{ Cause, NextAttempt string }
	}
	restarting := func(u *cliUser) group {
		var summary struct{ Stacks []struct{ Groups []group } }
		require.NoError(t,
			json.Unmarshal([]byte(u.expect("kubectl stackset status llm -o json", 0, `"unit": "groups"`)), &summary))
		require.Len(t, summary.Stacks[0].Groups, 4)
		return summary.Stacks[0].Groups[2]
	}
	seen := restarting(u)
	assert.Equal(t, &struct{ Size, Ready, Missing int }{2, 0, 1}, seen.Members)
	assert.Equal(t, 1, seen.Restarts)
	assert.NotEmpty(t, seen.LastRestart.NextAttempt)
	seen.Members = nil
	assert.Equal(t, seen, restarting(blind), "all else comes from the Stack")
	blind.expect("kubectl stackset status llm", 0, "pod llm-v1-2 was deleted", "you may not list pods")

	// The group is unready already, so this changes no status but the pod's.
	s.directPod("llm-v1-3", nodes.FaultAnnotation, nodes.Unready)
	u.awaitOutput(watch, "not ready: llm-v1-3, llm-v1-3-1\n")
	require.NoError(t, watch.cmd.Process.Signal(os.Interrupt))
	watch.expect(0)
	s.directPod("llm-v1-2-1", nodes.FaultAnnotation, "")
}

func TestCLIMovesTrafficBetweenGroups(t *testing.T) {
	s := newGroupScenario(t)
	u := s.newCLIUser("watch")
	a := s.deploy("llm", s.grouped("size: 2"))
	a.update(version("v2"))
	u.expect("kubectl stackset traffic llm v2 30 --wait", 0,
		"llm-v1    70.0%              70.0%", "llm-v2    30.0%              30.0%")
	u.expect("traffic llm", 0, "llm-v2    30.0%              30.0%")
	u.expect("kubectl stackset list", 0, "v1=70%,v2=30%")
	u.expect("kubectl stackset handback llm --dry-run", 0, "spec.stackTemplate.spec.group", "spec.group")
	assert.Empty(t, u.api.Requests(func(r apiproxy.Request) bool { return r.Resource == "pods" }),
		"only status reads pods")
}
