package scenarios

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	zv1 "github.com/stackshift-io/stackshift/pkg/apis/zalando.org/v1"
)

// newKeptApp makes a Deployment and its Service, and a user who may do anything to those and to StackSets.
func newKeptApp(t *testing.T) (releasedApp, *cliUser) {
	t.Helper()
	a := newDeploymentApp(t)
	u := a.newCLIUserWith([]rbacv1.PolicyRule{
		{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get", "list", "watch"}},
		{
			APIGroups: []string{"apps", zv1.GroupName}, Resources: []string{"*"},
			Verbs: []string{"create", "patch", "delete"},
		},
	})
	return a.releasedApp, u
}

func TestImportInPlaceGivesADeploymentACanary(t *testing.T) {
	a, u := newKeptApp(t)
	manifest := u.expect("kubectl stackset import --in-place deployment/app 2>/dev/null", 0,
		"kubectl label deployment app "+zv1.LabelReleasedBy+"=app", "Deployment/app spec.paused")
	_, manifest, _ = strings.Cut(manifest, "---\n")
	plan := func(tag string) string {
		text := manifest + "---" + fmt.Sprintf(keptDeployment, keptOptIn, tag)
		require.NoError(t, os.WriteFile(filepath.Join(u.home, "app.yaml"), []byte(text), 0o600))
		return u.expect("kubectl stackset plan -f app.yaml", 0)
	}
	assert.Contains(t, plan("1"), "+ spec.paused: true")

	a.applyText(manifest)
	u.expect("kubectl stackset wait app", 3, "has not opted in")
	a.applyText(fmt.Sprintf(keptDeployment, keptOptIn, "1"))
	u.expect("kubectl stackset wait app", 0, " is stable")
	first := a.stackSet(t).Status.ObservedStackVersion
	assert.Equal(t, []string{first}, a.printed("Version"))
	u.expect("kubectl stackset list", 0, first+"=100%")
	assert.NotContains(t, plan("1"), "create Stack ")
	assert.Contains(t, plan("2"), "create ReplicaSet app-")

	// With the controller stopped, the status goes on telling of the first template's success.
	require.NoError(t, a.daemon.Stop(patiently(t)))
	a.applyText(fmt.Sprintf(keptDeployment, keptOptIn, "2"))
	waiting := u.begin("kubectl stackset wait app")
	u.awaitOutput(waiting, "has not taken up the pod template of Deployment app")
	u.expect("kubectl stackset status app", 0, "app  Waiting")
	output := dryRun(a.scenario, withWorkloadRef)
	assert.Regexp(t, `(?m)^create ReplicaSet \S+/app-`, output)
	assert.NotContains(t, output, "stackTemplate")

	a.start(a.daemon)
	u.awaitOutput(waiting, "approval of attempt 1, step 1")
	u.expect("kubectl stackset abort app", 0)
	waiting.expect(6, "is aborted")
	u.expect("kubectl stackset history app", 0, first, "Aborted")
}

func TestDetachLosesNoRequest(t *testing.T) {
	a, u := newKeptApp(t)
	a.applyText(fmt.Sprintf(keptDeployment, keptOptIn, "1") + fmt.Sprintf(`---
apiVersion: zalando.org/v1
kind: StackSet
metadata: {name: app}
spec:
  workloadRef: {kind: Deployment, name: app, service: app}
  ingress: {hosts: [%s], backendPort: 8080}
  stackLifecycle: {drainSeconds: %d}
  release: {steps: [{weight: 50, approve: true}]}`, a.host, drainSeconds))
	u.expect("kubectl stackset wait app", 0)
	a.awaitServing()

	var stable string
	a.underLoad(func() {
		a.applyText(fmt.Sprintf(keptDeployment, keptOptIn, "2"))
		a.await(zv1.ConditionPaused)
		u.expect("kubectl stackset detach app", 7, "is under way")
		u.expect("kubectl stackset approve app", 0)
		u.expect("kubectl stackset wait app", 0)
		a.awaitStatus(func(t *assert.CollectT, status *zv1.ReleaseStatus) {
			assert.Equal(t, zv1.PhaseStable, status.Phase)
		})
		stable = a.stackSet(t).Status.Release.Stable
		u.expect("kubectl stackset detach app --dry-run", 0, "would be removed", "service/"+stable)
		require.Contains(t, a.deployment(t, "app").Labels, zv1.LabelReleasedBy)

		require.NoError(t, a.daemon.Stop(patiently(t)))
		interrupted := u.begin("kubectl stackset detach app")
		u.awaitOutput(interrupted, "has not given Deployment app back")
		require.NoError(t, interrupted.cmd.Process.Signal(os.Interrupt))
		interrupted.expect(130)
		a.start(a.daemon)
		u.expect("kubectl stackset detach app", 0,
			"StackSet app is removed", "ingress/"+stable+"-traffic-segment\n", "service/"+stable+"\n")
		a.eventually(func(t *assert.CollectT) {
			assert.Empty(t, a.names(t, zv1.SchemeGroupVersion.WithResource("stacks")))
			assert.ElementsMatch(t, []string{"app", stable}, a.names(t, corev1.SchemeGroupVersion.WithResource("services")))
		})
	})

	assert.Empty(t, a.names(t, zv1.SchemeGroupVersion.WithResource("stacksets")))
	deployment := a.deployment(t, "app")
	assert.False(t, deployment.Spec.Paused)
	assert.Empty(t, deployment.Labels)
	for _, name := range []string{"app", stable} {
		assert.Equal(t, map[string]string{"app": "app"}, a.service(t, name).Spec.Selector, "Service %s", name)
	}
}
